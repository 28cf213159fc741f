//! A response, and what its body turns out to be.

use std::sync::OnceLock;
use std::time::SystemTime;

use bytes::Bytes;
use http::header::{ACCEPT_RANGES, AsHeaderName, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use http::response::Parts;
use http::{HeaderMap, StatusCode};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{ProtocolError, outline};

/// A response's head, and as much of its body as the driver read.
#[derive(derive_more::Debug)]
#[debug("Response({}, {content:?})", head.status)]
pub struct Response {
    /// The status, headers and extensions.
    pub head: Parts,
    /// The bytes that were read.
    pub bytes: Bytes,
    /// How much of the body they are.
    pub content: Content,
    document: OnceLock<Document>,
}

/// How much of a body was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// All of it.
    Whole,
    /// None: it streams through to the caller.
    Unread,
    /// Its start: the rest lies past the cap, and streams through.
    Oversized,
    /// Its start: the rest was lost.
    CutOff,
}

/// Which 2xx bodies the driver reads into memory. Any other streams through to the caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Buffering {
    /// None.
    Never,
    /// JSON of a stated length. Without a length it may be a watch, which never ends.
    SizedJson,
    /// Any that may be JSON.
    Json,
    /// All of them.
    Always,
}

impl Buffering {
    /// Whether to read the body under this head. An error's body is always read.
    pub fn applies_to(self, head: &Parts) -> bool {
        let headers = &head.headers;
        !head.status.is_success()
            || match self {
                Self::Never => false,
                Self::SizedJson => may_be_json(headers) && headers.contains_key(CONTENT_LENGTH),
                Self::Json => may_be_json(headers),
                Self::Always => true,
            }
    }
}

/// What a body turned out to be.
#[derive(Debug)]
pub(crate) enum Document {
    Empty,
    Json(Value),
    /// Starts as a JSON object and does not parse, or was cut off.
    Broken,
    /// HTML. No control plane sends that, so it is from a proxy or a portal.
    Html,
    /// May be a JSON object, but is past the cap or still compressed.
    Opaque,
    /// Anything else, which holds no state.
    Other,
}

impl Response {
    /// Joins a head and a body. It is boxed because it is large and is moved often.
    pub fn new(head: Parts, bytes: Bytes, content: Content) -> Box<Self> {
        let document = OnceLock::new();
        Box::new(Self {
            head,
            bytes,
            content,
            document,
        })
    }

    pub(crate) fn empty(status: StatusCode) -> Box<Self> {
        let (mut head, ()) = http::Response::new(()).into_parts();
        head.status = status;
        Self::new(head, Bytes::new(), Content::Whole)
    }

    /// Whether the status is a timeout, a rate limit or a server error.
    pub(crate) fn is_outage(&self) -> bool {
        matches!(self.status().as_u16(), 408 | 429 | 500..)
    }

    pub(crate) fn status(&self) -> StatusCode {
        self.head.status
    }

    /// A header's trimmed value. One that is not UTF-8 reads as blank.
    pub(crate) fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        let value = self.head.headers.get(name)?;
        Some(str::from_utf8(value.as_bytes()).unwrap_or_default().trim())
    }

    /// The time in a header such as `Last-Modified`.
    pub(crate) fn time(&self, name: impl AsHeaderName) -> Option<SystemTime> {
        httpdate::parse_http_date(self.header(name)?).ok()
    }

    /// The body without a byte order mark or surrounding space.
    pub(crate) fn text(&self) -> &[u8] {
        start_of(&self.bytes).trim_ascii_end()
    }

    pub(crate) fn document(&self) -> &Document {
        self.document.get_or_init(|| self.parse())
    }

    /// The body as JSON, or null if it is anything else. Of a large one this is only the outline.
    pub(crate) fn json(&self) -> &Value {
        match self.document() {
            Document::Json(value) => value,
            _ => &Value::Null,
        }
    }

    /// Why this body cannot be trusted to show a state, if it is damaged or cannot be read.
    pub(crate) fn damage(&self) -> Option<ProtocolError> {
        match self.document() {
            Document::Broken | Document::Html => Some(ProtocolError::BrokenBody),
            Document::Opaque => Some(ProtocolError::OpaqueBody),
            _ => None,
        }
    }

    /// Whether the body stops in the middle of a JSON document, although all that was announced has
    /// come.
    pub(crate) fn is_truncated_json(&self) -> bool {
        let text = self.text();
        (self.status(), self.content) == (StatusCode::OK, Content::Whole)
            && matches!(text.first(), Some(b'{' | b'['))
            && !is_closed(text)
            && !self.is_stored_file()
            && serde_json::from_slice::<IgnoredAny>(text).is_err_and(|it| it.is_eof())
    }

    /// Whether this is a 200 with HTML, and not a stored file.
    pub(crate) fn is_web_page(&self) -> bool {
        let label = self.head.headers.get(CONTENT_TYPE);
        let is_labelled = label.is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
        self.status() == StatusCode::OK
            && (is_labelled || is_html(&self.bytes))
            && !self.is_stored_file()
    }

    /// A stored file offers ranges, and may hold anything.
    fn is_stored_file(&self) -> bool {
        self.head.headers.contains_key(ACCEPT_RANGES)
    }

    /// The whole body as JSON, however large it is.
    pub(crate) fn whole_json(&self) -> Option<Value> {
        serde_json::from_slice(self.text()).ok()
    }

    /// Turns this into a 200 with another JSON body.
    pub(crate) fn with_json(mut self, json: Bytes) -> Box<Self> {
        self.head.status = StatusCode::OK;
        self.with_body(json)
    }

    pub(crate) fn with_body(mut self, json: Bytes) -> Box<Self> {
        self.head.headers.remove(http::header::TRANSFER_ENCODING);
        self.head.headers.insert(CONTENT_LENGTH, json.len().into());
        Self::new(self.head, json, Content::Whole)
    }

    fn parse(&self) -> Document {
        let text = self.text();
        let encoded = self
            .header(CONTENT_ENCODING)
            .is_some_and(|coding| !coding.is_empty() && !coding.eq_ignore_ascii_case("identity"));
        match (self.content, text.first()) {
            (Content::Unread, _) => Document::Other,
            (Content::CutOff, _) => Document::Broken,
            (Content::Whole, None) => Document::Empty,
            _ if is_html(text) => Document::Html,
            (Content::Whole, first) => match outline(text) {
                Ok(value) => Document::Json(value),
                Err(_) if encoded => Document::Opaque,
                Err(_) if first == Some(&b'{') => Document::Broken,
                Err(_) => Document::Other,
            },
            (Content::Oversized, Some(first)) if *first != b'{' && !encoded => Document::Other,
            (Content::Oversized, _) => Document::Opaque,
        }
    }
}

/// Whether JSON ends with a bracket, and closes as many as it opens. That is cheaper than a parse.
fn is_closed(text: &[u8]) -> bool {
    let depth = text.iter().fold(0_u8, |depth, byte| {
        let (opens, closes) = (matches!(byte, b'{' | b'['), matches!(byte, b'}' | b']'));
        depth.wrapping_add(opens.into()).wrapping_sub(closes.into())
    });
    depth == 0 && matches!(text.last(), Some(b'}' | b']'))
}

/// A body without the byte order mark or the space that it may begin with.
fn start_of(body: &[u8]) -> &[u8] {
    body.strip_prefix(b"\xEF\xBB\xBF")
        .unwrap_or(body)
        .trim_ascii_start()
}

fn is_html(body: &[u8]) -> bool {
    let text = start_of(body);
    let tags = [
        &b"<!doctype html"[..],
        b"<html",
        b"<head",
        b"<body",
        b"<title",
        b"<h1",
    ];
    text.starts_with(b"<")
        && tags.iter().any(|tag| {
            text.get(..tag.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(tag))
        })
}

/// Whether a body could be one JSON document. Services label theirs as text, or not at all.
fn may_be_json(headers: &HeaderMap) -> bool {
    let Some(label) = headers.get(CONTENT_TYPE) else {
        return true;
    };
    let essence = label
        .as_bytes()
        .split(|it| *it == b';')
        .next()
        .unwrap_or_default()
        .trim_ascii();
    let has_ending = |it: &str| {
        essence[essence.len().saturating_sub(it.len())..].eq_ignore_ascii_case(it.as_bytes())
    };
    essence.is_empty()
        || ["/json", "+json", "text/plain", "text/html"]
            .into_iter()
            .any(has_ending)
}
