//! The configured body against the whole resource, which has fields that others manage.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

pub fn parse(text: &str) -> Result<Value> {
    let fields: Map<_, _> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .context("the body is not a JSON object")?;
    Ok(fields.into())
}

/// The body, with each field that has changed between two reads as it is now.
///
/// Reads are compared with each other, and not with the body, because a cloud hides some values
/// and respells others. Neither is drift.
pub fn with_drift(body: &Value, earlier: &Value, now: &Value) -> Value {
    match (body, now) {
        _ if earlier == now => body.clone(),
        (Value::Object(fields), _) => (fields.iter())
            .map(|(key, it)| (key.clone(), with_drift(it, &earlier[key], &now[key])))
            .collect(),
        (Value::Array(items), Value::Array(others)) if items.len() == others.len() => {
            (items.iter().enumerate())
                .map(|(at, it)| with_drift(it, &earlier[at], &now[at]))
                .collect()
        }
        _ => now.clone(),
    }
}

/// Makes in `resource` the changes that lead from the body `old` to the body `new`.
pub fn edit(resource: &mut Value, old: &Value, new: &Value) {
    if old == new {
        return;
    }
    if !(new.is_object() || (new.is_null() && old.is_object() && resource.is_object())) {
        return resource.clone_from(new);
    }
    let mut fields = resource
        .as_object_mut()
        .map(std::mem::take)
        .unwrap_or_default();
    let objects = [old, new].into_iter().filter_map(Value::as_object);
    for key in objects.flat_map(Map::keys).collect::<BTreeSet<_>>() {
        let field = fields.entry(key).or_insert(Value::Null);
        edit(field, &old[key], &new[key]);
        if field.is_null() {
            fields.remove(key);
        }
    }
    *resource = fields.into();
}

/// Adds the body's fields that reads leave out, such as a password, which a PUT would clear.
pub fn add_hidden(resource: &mut Value, body: &Value) {
    match (resource, body) {
        (Value::Object(fields), Value::Object(wanted)) => {
            for (key, it) in wanted.iter().filter(|(_, it)| !it.is_null()) {
                add_hidden(fields.entry(key).or_insert(Value::Null), it);
            }
        }
        (hidden @ Value::Null, _) => hidden.clone_from(body),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_change_to_a_configured_field_is_drift() {
        let body = json!({"location": "West Europe", "password": "p", "tags": {"a": "1", "b": "2"}, "rules": [{"port": 1}]});
        let earlier = json!({"location": "westeurope", "tags": {"a": "1", "b": "2"}, "rules": [{"port": 1, "etag": "x"}]});
        let now = json!({"location": "westeurope", "tags": {"a": "9", "c": "3"}, "rules": [{"port": 1, "etag": "y"}]});

        let mut expected = body.clone();
        expected["tags"] = json!({"a": "9", "b": null});
        assert_eq!(with_drift(&body, &earlier, &now), expected);
    }

    #[test]
    fn an_edit_keeps_what_others_manage() {
        let mut resource =
            json!({"location": "westeurope", "tags": {"ours": "1", "theirs": "2"}, "size": 1});
        let old =
            json!({"location": "West Europe", "tags": {"ours": "1"}, "size": 1, "password": "p"});
        let new = json!({"location": "West Europe", "size": 2, "password": "p"});

        edit(&mut resource, &old, &new);
        assert_eq!(
            resource,
            json!({"location": "westeurope", "tags": {"theirs": "2"}, "size": 2})
        );
        add_hidden(&mut resource, &new);
        assert_eq!(
            (&resource["password"], &resource["location"]),
            (&json!("p"), &json!("westeurope"))
        );
    }
}
