//! Reads and changes JSON of any shape. Unlike assigning to an index, nothing here can panic.

use serde_json::{Map, Value};

/// Parses a request's body. An empty body counts as an empty object.
pub(crate) fn object(body: &[u8]) -> Result<Value, String> {
    if body.is_empty() {
        return Ok(Map::new().into());
    }
    serde_json::from_slice::<Map<_, _>>(body)
        .map(Value::Object)
        .map_err(|error| format!("its body is not a JSON object: {error}"))
}

/// Applies a JSON Merge Patch (RFC 7396).
pub(crate) fn merged(base: &Value, patch: &Value) -> Value {
    let Value::Object(patch) = patch else {
        return patch.clone();
    };
    let mut result = base.as_object().cloned().unwrap_or_default();
    for (key, change) in patch {
        let old = result.remove(key).unwrap_or_default();
        if !change.is_null() {
            result.insert(key.clone(), merged(&old, change));
        }
    }
    result.into()
}

/// Drops the null fields of an object and of the objects in it.
pub(crate) fn without_nulls(value: &Value) -> Value {
    merged(&Value::Null, value)
}

/// The value at a path of field names, or null.
pub(crate) fn get<'a>(value: &'a Value, path: &[&str]) -> &'a Value {
    path.iter().fold(value, |value, field| &value[field])
}

/// Replaces the value at a path, and makes the objects on the way. Null removes the field.
pub(crate) fn set(target: &mut Value, path: &[&str], value: Value) {
    let Some((field, rest)) = path.split_first() else {
        *target = value;
        return;
    };
    if value.is_null() {
        take(target, path);
        return;
    }
    if !target.is_object() {
        *target = Map::new().into();
    }
    set(&mut target[*field], rest, value);
}

/// Removes and returns the value at a path.
pub(crate) fn take(target: &mut Value, path: &[&str]) -> Option<Value> {
    let (last, parents) = path.split_last()?;
    let parent = (parents.iter()).try_fold(target, |value, field| value.get_mut(field))?;
    parent.as_object_mut()?.remove(*last)
}

/// The items of an array. Anything else has none.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The value at a dotted path, or null. The empty path is the value itself.
pub(crate) fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split_terminator('.')
        .fold(value, |value, field| &value[field])
}

/// Like [`set`], for a dotted path.
pub(crate) fn set_at(target: &mut Value, path: &str, value: Value) {
    set(target, &Vec::from_iter(path.split('.')), value);
}

/// A string's text, or any other value as JSON.
pub(crate) fn text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}
