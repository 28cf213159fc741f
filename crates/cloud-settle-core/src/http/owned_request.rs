//! A request that the library builds or changes.

use std::fmt;

use bytes::Bytes;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use url::{Url, form_urlencoded};

use super::{Call, Payload, text};

/// A request that owns its parts. `Debug` shows its method and URL, without the query.
#[derive(Clone, derive_more::Debug)]
#[debug("{}", self.call())]
pub struct OwnedRequest {
    /// Its method.
    pub method: Method,
    /// Its absolute URL.
    pub url: Url,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body, which may be empty.
    pub body: Bytes,
}

impl OwnedRequest {
    /// A request without a body, with those of the call's headers that its polls would have.
    pub(crate) fn beside(call: &Call<'_>, method: Method, url: Url) -> Self {
        let mut headers = call.poll_headers();
        // Some servers refuse a POST that does not state its length.
        if !method.is_safe() {
            headers.insert(CONTENT_LENGTH, 0.into());
        }
        Self {
            method,
            url,
            headers,
            body: Bytes::new(),
        }
    }

    /// A GET of the same URL.
    pub fn as_get(&self) -> Self {
        Self::beside(&self.call(), Method::GET, self.url.clone())
    }

    pub(crate) fn call(&self) -> Call<'_> {
        Call {
            method: &self.method,
            url: &self.url,
            headers: &self.headers,
            body: Payload::Bytes(&self.body),
        }
    }

    pub(crate) fn set_json(&mut self, body: &impl fmt::Display) {
        self.body = body.to_string().into();
        self.headers.remove(CONTENT_LENGTH);
        (self.headers.entry(CONTENT_TYPE)).or_insert(HeaderValue::from_static("application/json"));
    }

    /// Replaces the query by these pairs, which are encoded already.
    pub(crate) fn set_query(&mut self, pairs: &[String]) {
        let query = pairs.join("&");
        self.url
            .set_query(Some(&*query).filter(|it| !it.is_empty()));
    }

    /// Removes a parameter in either of its spellings, and leaves the others byte for byte.
    pub(crate) fn remove_parameter(&mut self, name: &str) {
        let is_named = |pair: &str| {
            form_urlencoded::parse(pair.as_bytes()).any(|it| text::is_same_name(&it.0, name))
        };
        let kept = self.call().pairs().filter(|pair| !is_named(pair));
        self.set_query(&kept.map(str::to_owned).collect::<Vec<_>>());
    }

    pub(crate) fn set_parameter(&mut self, name: &str, value: &str) {
        self.remove_parameter(name);
        self.url.query_pairs_mut().append_pair(name, value);
    }
}
