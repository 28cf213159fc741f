//! Secrets that a read shows without their values. Writing one back would destroy it.

use std::collections::HashSet;

use serde_json::Value;

use super::mask;
use crate::http::{is_secret, json};

/// Whether a field stands for a secret whose value was withheld.
pub(super) fn is_withheld(name: &str, value: &Value) -> bool {
    const STARS: &str = "****";
    let is_bare = |item: &Value| {
        let mut fields = item.as_object().into_iter().flatten();
        item["name"].is_string() && fields.all(|(name, it)| name == "name" || it.is_null())
    };
    match value {
        Value::String(text) if is_secret(name) => {
            let word = text.trim_matches(['<', '>', '[', ']']);
            text.contains(STARS) || text == "***" || word.eq_ignore_ascii_case("redacted")
        }
        Value::String(text) => text.starts_with(STARS) && text.bytes().all(|it| it == b'*'),
        // Container Apps lists its secrets by name alone.
        Value::Array(items) => name == "secrets" && items.iter().any(is_bare),
        _ => false,
    }
}

/// Whether a write of `body` would send back a secret that `read` withheld.
pub(super) fn would_be_written(read: &Value, body: &Value) -> bool {
    let mut withheld = HashSet::new();
    json::walk(read, &mut |name, value| {
        withheld.extend(is_withheld(name, value).then_some(name));
    });
    let mut is_found = false;
    json::walk(body, &mut |name, value| {
        is_found |= withheld.contains(name) && is_withheld(name, value);
    });
    is_found
}

/// Removes the withheld secrets that lie outside a mask, where leaving them out changes nothing.
pub(super) fn remove_outside(paths: &[String], path: &str, value: &mut Value) {
    match value {
        _ if mask::names(paths, path) => {}
        Value::Object(fields) => fields.retain(|name, value| {
            let path = mask::join(path, name);
            remove_outside(paths, &path, value);
            mask::names(paths, &path) || !is_withheld(name, value)
        }),
        Value::Array(items) => (items.iter_mut()).for_each(|it| remove_outside(paths, path, it)),
        _ => {}
    }
}
