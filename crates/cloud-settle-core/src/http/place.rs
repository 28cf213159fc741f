//! A place for one value in a request.

use std::borrow::Cow;
use std::collections::BTreeMap;

use http::{HeaderName, HeaderValue};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::{Call, OwnedRequest, json, text};

/// Where a request has a value such as a key, a mask or an etag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Query(&'static str),
    /// A path in a JSON body, such as `settings.settingsVersion`.
    Body(Cow<'static, str>),
    Header(HeaderName),
}

impl Place {
    /// Reads `?name` as a parameter, and anything else as a path in the body.
    pub(crate) fn parse(text: &'static str) -> Self {
        text.strip_prefix('?')
            .map_or(Self::Body(text.into()), Self::Query)
    }

    /// The call's value, unless it is empty. A name may be in snake case or in camel case.
    pub(crate) fn get(&self, call: &Call<'_>) -> Option<String> {
        let found = match self {
            Self::Query(name) => {
                let mut pairs = call.url.query_pairs();
                let pair = pairs.find(|it| text::is_same_name(&it.0, name) && !it.1.is_empty());
                pair.map(|it| it.1.into_owned())
            }
            Self::Body(path) => json::scalar(json::at_any_spelling(&call.json()?, path)?),
            Self::Header(name) => Some(call.headers.get(name)?.to_str().ok()?.to_owned()),
        };
        found.filter(|it| !it.is_empty())
    }

    /// Puts a value here, and leaves the rest of the request as it is. Gives `None` if the body is
    /// no JSON object, or if a header cannot hold the value.
    pub(crate) fn set(&self, request: &mut OwnedRequest, value: &Value) -> Option<()> {
        match self {
            Self::Query(name) => request.set_parameter(name, &json::scalar(value)?),
            Self::Body(path) => {
                let body = with_field(str::from_utf8(&request.body).ok()?, path, value)?;
                request.set_json(&body);
            }
            Self::Header(name) => {
                let value = HeaderValue::try_from(json::scalar(value)?).ok()?;
                request.headers.insert(name, value);
            }
        }
        Some(())
    }
}

/// The other fields are not parsed, so that their numbers keep every digit.
fn with_field(object: &str, path: &str, value: &Value) -> Option<Box<RawValue>> {
    let mut fields: BTreeMap<String, Box<RawValue>> = match object.trim() {
        "" | "null" => BTreeMap::new(),
        object => serde_json::from_str(object).ok()?,
    };
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    let own = fields.keys().find(|it| text::is_same_name(it, name));
    let name = own.map_or(name, String::as_str).to_owned();
    let new = match rest {
        "" => to_raw_value(value).ok()?,
        rest => with_field(fields.get(&name).map_or("", |it| it.get()), rest, value)?,
    };
    fields.insert(name, new);
    to_raw_value(&fields).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_field_is_set_in_the_callers_spelling_and_the_others_keep_their_digits() {
        let body = r#"{"n": 12345678901234567890123, "a": {"request_id": ""}}"#;
        let body = with_field(body, "a.requestId", &json!("k")).unwrap();
        assert_eq!(
            body.get(),
            r#"{"a":{"request_id":"k"},"n":12345678901234567890123}"#
        );
        assert!(with_field("[1]", "requestId", &json!("k")).is_none());
    }
}
