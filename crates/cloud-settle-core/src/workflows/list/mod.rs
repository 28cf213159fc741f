//! Turning the pages of a list.

mod items;
mod next;

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};

use http::Method;
use serde_json::Value;

use super::target::{protocol, refused, usage};
use super::{Document, Request, Target};
use crate::call::Failure;
use crate::http::Response;
use crate::model::Class;

/// How many of the latest pages are remembered, to catch a link that repeats.
const REMEMBERED: usize = 1024;
const MAX_UNREACHABLE: usize = 256;

/// One list, between its pages. Its size does not grow with theirs.
#[derive(Debug)]
pub struct Pages {
    /// The request for the next page, or else how the list ends.
    next: Result<Request, Option<Box<Failure>>>,
    field: Option<String>,
    seen: Seen,
    unreachable: Vec<String>,
}

/// The items of one page.
pub type Page = Vec<Value>;

impl Pages {
    /// A list that begins with the caller's request. `field` is where its items are, if the caller
    /// has said.
    pub fn new(target: &Target<'_>, field: Option<String>) -> Result<Self, Box<Failure>> {
        if !matches!(target.request.method, Method::GET | Method::POST) {
            return Err(usage("a list needs a GET or a POST"));
        }
        let first = target.request.clone();
        let mut seen = Seen::default();
        seen.insert(&first);
        Ok(Self {
            next: Ok(first),
            field,
            seen,
            unreachable: Vec::new(),
        })
    }

    /// The request for the next page. There is none after the last page, or after an error.
    pub fn request(&mut self) -> Result<Option<Request>, Box<Failure>> {
        match &mut self.next {
            Ok(request) => Ok(Some(request.clone())),
            Err(failure) => failure.take().map_or(Ok(None), Err),
        }
    }

    /// Reads a page. An error in its link to the next page comes after its items.
    pub fn on_page(
        &mut self,
        target: &Target<'_>,
        response: &Response,
        mut page: Document,
    ) -> Result<Page, Box<Failure>> {
        let Ok(last) = &self.next else {
            return Ok(Page::new());
        };
        if page.json.is_null() && response.status() != http::StatusCode::NO_CONTENT {
            return Err(protocol("the response is empty, and not a page of a list"));
        }
        for name in items::unreachable(&page.json) {
            let name = target.printable(&name).into();
            if self.unreachable.len() < MAX_UNREACHABLE && !self.unreachable.contains(&name) {
                self.unreachable.push(name);
            }
        }
        let next = next::request(target, last, response, &page.json);
        let items = items::take(&mut page.json, self.field.as_deref(), last.url.path())?;
        self.next = match next {
            Ok(Some(next)) if self.seen.insert(&next) => Ok(next),
            Ok(Some(_)) => Err(Some(protocol(
                "the list's next page is one that it has given already",
            ))),
            Ok(None) => Err(None),
            Err(failure) => Err(Some(failure)),
        };
        Ok(items)
    }

    /// The places that the cloud could not reach, as the pages so far have named them.
    pub fn unreachable(&self) -> &[String] {
        &self.unreachable
    }

    /// The failure with which the list ends, if any place could not be reached.
    pub fn partial(&self, target: &Target<'_>) -> Option<Box<Failure>> {
        self.unreachable.first()?;
        let why = "the list is incomplete, because the cloud could not reach every location";
        let mut failure = refused(Class::Unavailable, why);
        if let Some(error) = &mut failure.error {
            error.message = Some(target.printable(&self.unreachable.join(", ")));
        }
        Some(failure)
    }
}

/// The hashes of the latest requests, and of one older request by which Brent's method finds a
/// cycle that is longer than those.
#[derive(Debug, Default)]
struct Seen {
    hasher: RandomState,
    latest: VecDeque<u64>,
    anchor: Option<u64>,
    count: u64,
}

impl Seen {
    /// Says whether the request is new.
    fn insert(&mut self, request: &Request) -> bool {
        let hash = self.hasher.hash_one((&request.url, &request.body));
        let is_new = self.anchor != Some(hash) && !self.latest.contains(&hash);
        self.count += 1;
        if self.count.is_power_of_two() {
            self.anchor = Some(hash);
        }
        self.latest.truncate(REMEMBERED - 1);
        self.latest.push_front(hash);
        is_new
    }
}
