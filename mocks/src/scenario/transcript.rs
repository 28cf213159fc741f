//! What came of playing a scenario.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use http::StatusCode;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use crate::timeline::{Exchange, Timeline};

/// How a call ended, in a scenario's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// The call, and any operation that it started, finished well. A call that only starts a job
    /// counts too.
    Succeeded,
    /// The resource is not there.
    Gone,
    /// The resource is deleted but retained.
    SoftDeleted,
    /// The cloud said no or was never reached, and trying again will not help.
    Failed,
    /// The deadline came first.
    TimedOut,
    /// A write may have taken effect, and it is not safe to send it again.
    Unknown,
    /// The cloud's answer cannot be followed, or not safely.
    ProtocolError,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What the client under test handed to its caller.
#[derive(Clone, Debug)]
#[must_use = "pass it to `Player::transcript`"]
pub struct Ending {
    pub(super) outcome: Outcome,
    pub(super) status: Option<StatusCode>,
    pub(super) codes: Vec<String>,
    pub(super) body: Value,
    pub(super) resumable: bool,
}

impl Ending {
    /// An ending with no status, codes, body or resume token.
    pub fn new(outcome: Outcome) -> Self {
        Self {
            outcome,
            status: None,
            codes: Vec::new(),
            body: Value::Null,
            resumable: false,
        }
    }

    /// The status that the caller was handed.
    pub fn status(mut self, status: impl Into<Option<StatusCode>>) -> Self {
        self.status = status.into();
        self
    }

    /// The cloud's error codes that the caller can read.
    pub fn codes(mut self, codes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.codes = codes.into_iter().map(Into::into).collect();
        self
    }

    /// The body that the caller was handed. One that is not JSON counts as none.
    pub fn body(mut self, body: impl AsRef<[u8]>) -> Self {
        self.body = parse(body.as_ref());
        self
    }

    /// Whether the caller was given a resume token.
    pub fn resumable(mut self, resumable: bool) -> Self {
        self.resumable = resumable;
        self
    }
}

/// An [`Ending`], with the requests that led to it and the time that it took.
///
/// It serialises to one JSON object, and `Display` writes that object on one line.
#[derive(Clone, Debug)]
pub struct Transcript {
    pub(super) name: String,
    pub(super) ending: Ending,
    pub(super) elapsed: Duration,
    pub(super) timeline: Timeline,
}

impl Transcript {
    /// How the call ended.
    pub fn outcome(&self) -> Outcome {
        self.ending.outcome
    }

    /// How long the call took.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// The exchanges of the call.
    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    fn to_json(&self) -> Value {
        json!({
            "name": self.name,
            "outcome": self.ending.outcome,
            "status": self.ending.status.map(|status| status.as_u16()),
            "codes": self.ending.codes,
            "body": self.ending.body,
            "elapsed_s": self.elapsed.as_secs_f64(),
            "resumable": self.ending.resumable,
            "requests": self.timeline.iter().map(request_json).collect::<Vec<_>>(),
        })
    }
}

impl Serialize for Transcript {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_json().serialize(serializer)
    }
}

impl fmt::Display for Transcript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.to_json())
    }
}

fn request_json(exchange: &Exchange) -> Value {
    let headers: BTreeMap<_, _> = exchange
        .headers()
        .iter()
        .map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes())))
        .collect();
    json!({
        "at_s": exchange.at().as_secs_f64(),
        "method": exchange.method().as_str(),
        "url": exchange.url(),
        "headers": headers,
        "body": parse(exchange.body()),
    })
}

pub(super) fn parse(body: &[u8]) -> Value {
    serde_json::from_slice(body.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(body)).unwrap_or_default()
}
