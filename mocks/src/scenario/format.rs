//! The file format. Each value is checked as it is read, so that a mistake names its own key.

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderName, HeaderValue, Method, Response, StatusCode, Uri};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;
use url::Url;

use super::script::Address;
use super::{JSON, Outcome, Until};
use crate::wire::{Fault, Reply};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a scenario object")]
pub(super) struct ScenarioFile {
    pub(super) name: String,
    pub(super) about: Option<String>,
    #[serde(rename = "source")]
    _source: Option<String>,
    pub(super) call: ScriptedCall,
    pub(super) routes: Vec<ScriptedRoute>,
    pub(super) expect: Option<Expect>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a call object")]
pub(super) struct ScriptedCall {
    pub(super) method: HttpMethod,
    pub(super) url: Link,
    pub(super) deadline_s: Seconds,
    #[serde(default)]
    pub(super) headers: Headers,
    pub(super) body: Option<Json>,
    pub(super) until: Option<Until>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a route object")]
pub(super) struct ScriptedRoute {
    pub(super) method: HttpMethod,
    #[serde(deserialize_with = "one_or_more")]
    pub(super) url: Vec<Link>,
    #[serde(deserialize_with = "some_replies")]
    pub(super) replies: Vec<ScriptedReply>,
    pub(super) min_calls: Option<usize>,
    pub(super) max_calls: Option<usize>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an expect object")]
pub(super) struct Expect {
    #[serde(deserialize_with = "one_or_more")]
    pub(super) outcome: Vec<Outcome>,
    pub(super) status: Option<Status>,
    pub(super) body: Option<Value>,
    pub(super) code: Option<String>,
    pub(super) min_elapsed_s: Option<Seconds>,
    pub(super) max_elapsed_s: Option<Seconds>,
    pub(super) resumable: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "ReplyKeys")]
pub(super) struct ScriptedReply {
    pub(super) reply: Reply,
    pub(super) span: Span,
}

/// How long a reply is served before the next takes over.
#[derive(Clone, Copy, Debug)]
pub(super) enum Span {
    Times(u64),
    Until(Duration),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a reply object")]
struct ReplyKeys {
    status: Option<Status>,
    #[serde(default)]
    headers: Headers,
    body: Option<Json>,
    text: Option<String>,
    fault: Option<Fault>,
    times: Option<u64>,
    until_s: Option<Seconds>,
}

impl TryFrom<ReplyKeys> for ScriptedReply {
    type Error = &'static str;

    fn try_from(keys: ReplyKeys) -> Result<Self, Self::Error> {
        let span = match (keys.times, &keys.until_s) {
            (Some(_), Some(_)) => return Err("a reply has `times` or `until_s`, not both"),
            (None, Some(until)) => Span::Until(until.0),
            (times, None) => Span::Times(times.unwrap_or(1)),
        };
        let has_content = keys.body.is_some() || keys.text.is_some() || !keys.headers.is_empty();
        let reply = match (keys.status, keys.fault) {
            (Some(status), None) => Reply::Response(keys.response(status)?),
            (None, Some(_)) if has_content => {
                return Err("a `fault` has no `headers`, `body` or `text`");
            }
            (None, Some(fault)) => Reply::Fault(fault),
            _ => return Err("a reply has either a `status` or a `fault`"),
        };
        Ok(Self { reply, span })
    }
}

impl ReplyKeys {
    fn response(self, status: Status) -> Result<Response<Bytes>, &'static str> {
        let mut headers = header_map(&self.headers);
        let mut response = Response::new(match (self.body, self.text) {
            (Some(_), Some(_)) => return Err("a reply has a `body` or a `text`, not both"),
            (Some(json), None) => {
                headers.entry(CONTENT_TYPE).or_insert(JSON);
                json.bytes()
            }
            (None, text) => text.unwrap_or_default().into(),
        });
        *response.status_mut() = status.0;
        *response.headers_mut() = headers;
        Ok(response)
    }
}

/// JSON as it was written, since a client may be sensitive to the order of keys.
#[derive(Debug, Deserialize)]
pub(super) struct Json(Box<RawValue>);

impl Json {
    pub(super) fn bytes(&self) -> Bytes {
        Bytes::copy_from_slice(self.0.get().as_bytes())
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct HttpMethod(pub(super) Method);

impl TryFrom<String> for HttpMethod {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        const METHODS: [&str; 7] = ["GET", "HEAD", "PUT", "PATCH", "POST", "DELETE", "OPTIONS"];
        match word.parse() {
            Ok(method) if METHODS.contains(&word.as_str()) => Ok(Self(method)),
            _ => Err(format!("{word:?} is not one of {}", METHODS.join(", "))),
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Link {
    pub(super) uri: Uri,
    pub(super) address: Address,
}

impl TryFrom<String> for Link {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let bad = |why: &dyn std::fmt::Display| format!("{text:?} is not an HTTP URL: {why}");
        let url = Url::parse(&text).map_err(|error| bad(&error))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(bad(&"it starts with neither http:// nor https://"));
        }
        let uri = url.as_str().parse().map_err(|error| bad(&error))?;
        Ok(Self {
            uri,
            address: Address::of(&url),
        })
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "u16")]
pub(super) struct Status(pub(super) StatusCode);

impl TryFrom<u16> for Status {
    type Error = String;

    fn try_from(number: u16) -> Result<Self, String> {
        match StatusCode::from_u16(number) {
            Ok(status) if (200..600).contains(&number) => Ok(Self(status)),
            _ => Err(format!("{number} is not a status from 200 to 599")),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Seconds(pub(super) Duration);

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        Duration::try_from_secs_f64(seconds)
            .map(Self)
            .map_err(|_| format!("{seconds} is negative or too large for a time in seconds"))
    }
}

pub(super) type Headers = BTreeMap<FieldName, Field>;

pub(super) fn header_map(headers: &Headers) -> HeaderMap {
    headers
        .iter()
        .map(|(name, value)| (name.parsed.clone(), value.0.clone()))
        .collect()
}

#[derive(Debug, Deserialize, PartialEq, Eq)]
#[serde(try_from = "String")]
pub(super) struct FieldName {
    parsed: HeaderName,
}

impl Ord for FieldName {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.parsed.as_str().cmp(other.parsed.as_str())
    }
}

impl PartialOrd for FieldName {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl TryFrom<String> for FieldName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let parsed = name
            .parse()
            .map_err(|_| format!("{name:?} is not a header's name"))?;
        Ok(Self { parsed })
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Field(HeaderValue);

impl TryFrom<String> for Field {
    type Error = String;

    fn try_from(value: String) -> Result<Self, String> {
        value
            .parse()
            .map(Self)
            .map_err(|_| format!("{value:?} is not a header's value"))
    }
}

/// Reads one value or a list. An untagged enum would do that too, but hide why a value is wrong.
fn one_or_more<'de, D, T>(deserializer: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned,
{
    let values = match Value::deserialize(deserializer)? {
        Value::Array(values) if values.is_empty() => {
            return Err(D::Error::custom("the list is empty"));
        }
        Value::Array(values) => values,
        value => vec![value],
    };
    values
        .into_iter()
        .map(|value| T::deserialize(value).map_err(D::Error::custom))
        .collect()
}

fn some_replies<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<ScriptedReply>, D::Error> {
    let replies = Vec::deserialize(deserializer)?;
    if replies.is_empty() {
        return Err(D::Error::custom("a route needs at least one reply"));
    }
    Ok(replies)
}
