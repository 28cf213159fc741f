//! The caller's request.

use std::fmt;

use http::{HeaderMap, HeaderName, Method};
use serde_json::Value;
use url::{Position, Url};

use super::outline::{outline, visit_strings};
use super::{ResourcePath, text};

/// The request that the caller made, as the front holds it.
#[derive(Clone, Copy, derive_more::Debug)]
#[debug("{self}")]
pub struct Call<'a> {
    /// Its method.
    pub method: &'a Method,
    /// Its absolute URL.
    pub url: &'a Url,
    /// Its headers.
    pub headers: &'a HeaderMap,
    /// Its body.
    pub body: Payload<'a>,
}

/// A request's body.
#[derive(Clone, Copy, derive_more::Debug)]
pub enum Payload<'a> {
    /// Held in memory, so it can be sent again. Empty for a request without one.
    Bytes(#[debug(skip)] &'a [u8]),
    /// A stream, which can be sent once.
    Stream,
}

impl<'a> Call<'a> {
    /// Whether the method only reads.
    pub(crate) fn is_read(&self) -> bool {
        self.method.is_safe()
    }

    pub(crate) fn is_delete(&self) -> bool {
        self.method == Method::DELETE
    }

    /// Whether this is a PUT or a PATCH, whose URL names the resource that it writes.
    pub(crate) fn is_upsert(&self) -> bool {
        self.method == Method::PUT || self.method == Method::PATCH
    }

    /// Whether the URL names something other than a resource that the call writes or deletes.
    pub(crate) fn is_action(&self) -> bool {
        !self.is_upsert() && !self.is_delete()
    }

    pub(crate) fn host(&self) -> &'a str {
        self.url.host_str().unwrap_or_default()
    }

    /// The path's segments, still percent-encoded, without empty ones.
    pub(crate) fn segments(&self) -> impl DoubleEndedIterator<Item = &'a str> + Clone + use<'a> {
        self.url.path().split('/').filter(|part| !part.is_empty())
    }

    /// The query's `name=value` pairs, byte for byte.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.url.query().unwrap_or_default().split_terminator('&')
    }

    /// Some services leave the `api-version` out of their links, and then refuse a request without one.
    pub(crate) fn add_api_version_to(&self, link: &mut Url) {
        let is_version = |pair: &&str| pair.to_ascii_lowercase().starts_with("api-version=");
        let query = link.query().unwrap_or_default();
        if !query.split('&').any(|pair| is_version(&pair))
            && let Some(version) = self.pairs().find(is_version)
        {
            let and = if query.is_empty() { "" } else { "&" };
            link.set_query(Some(&format!("{query}{and}{version}")));
        }
    }

    /// The value of a query parameter, whose name is compared without case.
    pub(crate) fn parameter(&self, name: &str) -> Option<&'a str> {
        self.pairs()
            .filter_map(|pair| pair.split_once('='))
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
    }

    pub(crate) fn has_header(&self, name: &str) -> bool {
        self.headers.get(name).is_some_and(|it| !it.is_empty())
    }

    /// Those of the call's headers that belong on its polls too.
    pub(crate) fn poll_headers(&self) -> HeaderMap {
        let kept = self.headers.iter().filter(|(name, _)| is_poll_header(name));
        kept.map(|(name, value)| (name.clone(), value.clone()))
            .collect()
    }

    pub(crate) fn resource_path(&self) -> ResourcePath<'a> {
        let (host, path) = (self.host(), self.url.path());
        ResourcePath { host, path }
    }

    /// The first word of a POST's action in lower case, as `start` for `…/vm:startWithKey`.
    pub(crate) fn action_verb(&self) -> String {
        let verb = text::words(self.action()).next();
        verb.unwrap_or_default().to_lowercase()
    }

    /// A POST's last segment, or what follows a colon in it.
    pub(crate) fn action(&self) -> &str {
        let last = self.segments().next_back();
        let last = last.filter(|_| self.method == Method::POST);
        last.and_then(|it| it.rsplit(':').next())
            .unwrap_or_default()
    }

    /// The body, if it is JSON. Of a large one this is only the [`outline`].
    pub(crate) fn json(&self) -> Option<Value> {
        outline(self.bytes()).ok()
    }

    /// Visits every string in a JSON body, with the name of its field.
    pub(crate) fn visit_strings(&self, mut visit: impl FnMut(&str, &str)) {
        visit_strings(self.bytes(), &mut visit);
    }

    /// The body, unless it is a stream.
    pub(crate) fn bytes(&self) -> &'a [u8] {
        match self.body {
            Payload::Bytes(bytes) => bytes,
            Payload::Stream => &[],
        }
    }
}

/// The method and URL, without the user info and the query, which may hold credentials.
impl fmt::Display for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = &self.url[Position::BeforeHost..Position::AfterPath];
        write!(f, "{} {}://{place}", self.method, self.url.scheme())
    }
}

/// This lists the headers to drop rather than those to keep, because an API key can have any name.
fn is_poll_header(name: &HeaderName) -> bool {
    const PREFIXES: [&str; 9] = [
        "content-",
        "if-",
        "repeatability-",
        "x-goog-if-",
        "x-http-method",
        "x-ms-if-",
        "x-ms-copy-",
        "x-ms-meta-",
        "x-ms-source-",
    ];
    const NAMES: [&str; 11] = [
        // We must be able to read the response. A client that decompresses adds its own.
        "accept-encoding",
        "expect",
        "host",
        "idempotency-key",
        "operation-id",
        "range",
        "transfer-encoding",
        "x-goog-fieldmask",
        "x-goog-request-params",
        "x-method-override",
        "x-ms-range",
    ];
    let name = name.as_str();
    !NAMES.contains(&name) && !PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// The name in a query's `name=value`.
pub(crate) fn name_of(pair: &str) -> &str {
    pair.split('=').next().unwrap_or(pair)
}
