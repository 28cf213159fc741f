//! Signs that a list goes on, in a form that cannot be followed.

use serde_json::Value;

use crate::http::{Response, text};

const SIGNS: [&str; 7] = [
    "continuation",
    "continuationtoken",
    "continue",
    "incomplete",
    "next",
    "skiptoken",
    "truncated",
];
/// With these a name is about something else. A sync token is for the next list.
const OTHER_SUBJECTS: [&str; 7] = ["at", "date", "error", "hop", "sync", "time", "version"];

/// Whether a header, or a field at any depth of a page without its items, tells of more.
pub(super) fn tells_of_more(response: &Response, rest: &Value) -> bool {
    let mut headers = response.head.headers.iter();
    has_sign(rest)
        || headers
            .any(|(name, value)| is_sign(name.as_str(), &value.to_str().unwrap_or("?").into()))
}

fn has_sign(value: &Value) -> bool {
    let mut fields = value.as_object().into_iter().flatten();
    fields.any(|(name, it)| is_sign(name, it) || has_sign(it))
}

fn is_sign(name: &str, value: &Value) -> bool {
    let is_set = match value {
        Value::Bool(it) => *it,
        Value::Number(it) => it.as_f64().is_some_and(|it| it > 0.0),
        Value::String(it) => !matches!(it.trim(), "" | "0" | "false" | "False" | "null"),
        Value::Object(fields) => fields.values().any(|it| !it.is_null()),
        Value::Null | Value::Array(_) => false,
    };
    let words: Vec<_> = text::words(name).map(str::to_lowercase).collect();
    let has = |list: &[&str]| words.iter().any(|it| list.contains(&&**it));
    let is_named = match &*words.concat() {
        "cursor" | "pagetoken" | "skiptoken" => true,
        _ if has(&["more"]) => *value == true || value == "true" || value == "NOT_FINISHED",
        _ => has(&SIGNS) && !has(&OTHER_SUBJECTS),
    };
    is_set && is_named
}
