//! Turning the pages of a list.

mod items;
mod next;
mod signs;

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};

use http::Method;
use serde_json::Value;

use super::target::{protocol, refused, usage};
use super::{JsonResponse, Request, WorkflowTarget};
use crate::call::Failure;
use crate::clouds::paging::Paging;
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
    paging: Paging,
    seen: SeenPages,
    unreachable: Vec<String>,
}

/// The items of one page.
pub type Page = Vec<Value>;

impl Pages {
    /// A list that begins with the caller's request. `field` is where its items are, if the caller
    /// has said.
    pub fn new(target: &WorkflowTarget<'_>, field: Option<String>) -> Result<Self, Box<Failure>> {
        if !matches!(target.request.method, Method::GET | Method::POST) {
            return Err(usage("a list needs a GET or a POST"));
        }
        let paging = target.conventions.paging(&target.cx).map_err(usage)?;
        let mut first = target.request.clone();
        for (place, value) in &paging.additions {
            place.set(&mut first, &value.as_str().into());
        }
        let mut seen = SeenPages::default();
        seen.insert(&first);
        Ok(Self {
            next: Ok(first),
            field,
            paging,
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

    /// The caller's POST, aimed at a link that has refused a GET.
    pub fn as_post(&self, target: &WorkflowTarget<'_>, failure: &Failure) -> Option<Request> {
        let link = self.next.as_ref().ok()?;
        let status = failure.error.as_ref()?.status()?;
        let is_refused = link.method == Method::GET && matches!(status.as_u16(), 404 | 405);
        // A server must not be able to aim the POST at another action.
        let own = target.request;
        let is_same = own.method == Method::POST && next::is_same_action(link, own);
        (is_refused && is_same).then(|| Request {
            url: link.url.clone(),
            ..target.request.clone()
        })
    }

    /// Reads a page. An error in its link to the next page comes after its items.
    pub fn on_page(
        &mut self,
        target: &WorkflowTarget<'_>,
        response: &Response,
        mut page: JsonResponse,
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
        if page.json["jobComplete"] == false {
            return Err(protocol(
                "the query has not finished, so it has no rows to list yet",
            ));
        }
        let field = self.field.as_deref();
        let items = items::take(&mut page.json, field, &self.paging, last.url.path())?;
        let next = next::request(target, &self.paging, last, response, &page.json);
        let is_full = self.paging.limit.is_some_and(|it| items.len() >= it);
        let is_repeat = self.seen.has_just_given(&items);
        self.next = match next {
            Ok(Some(next)) if self.seen.insert(&next) => Ok(next),
            // The server has ignored the token, and the caller has these items already.
            Ok(Some(_)) if is_repeat => return Err(protocol(next::UNKNOWN_FORM)),
            Ok(Some(_)) => Err(Some(protocol(
                "the list's next page is one that it has given already",
            ))),
            Ok(None) if is_full => Err(Some(protocol(next::UNKNOWN_FORM))),
            Ok(None) => Err(None),
            Err(failure) => Err(Some(failure)),
        };
        Ok(items)
    }

    /// The failure with which the list ends, if any place could not be reached.
    pub fn partial(&self, target: &WorkflowTarget<'_>) -> Option<Box<Failure>> {
        self.unreachable.first()?;
        let why = "the list is incomplete, because the cloud could not reach every location";
        let mut failure = refused(Class::Unavailable, why);
        if let Some(error) = &mut failure.error {
            error.message = Some(target.printable(&self.unreachable.join(", ")));
        }
        failure.unreachable.clone_from(&self.unreachable);
        Some(failure)
    }
}

/// The hashes of the latest requests, and of one older request by which Brent's method finds a
/// cycle that is longer than those.
#[derive(Debug, Default)]
struct SeenPages {
    hasher: RandomState,
    latest: VecDeque<u64>,
    anchor: Option<u64>,
    count: u64,
    last_items: Option<u64>,
}

impl SeenPages {
    /// Says whether these are the items of the page before.
    fn has_just_given(&mut self, items: &[Value]) -> bool {
        let hash = self.hasher.hash_one(items);
        self.last_items.replace(hash) == Some(hash)
    }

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
