//! Loose access to JSON, whose keys services spell in any case and whose values may be null.

use serde_json::Value;

/// A field that is there and not null.
pub(crate) fn field<'v>(value: &'v Value, name: &str) -> Option<&'v Value> {
    let object = value.as_object()?;
    let found = object.get(name).or_else(|| {
        let mut fields = object.iter();
        let (_, found) = fields.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(found)
    });
    found.filter(|found| !found.is_null())
}

/// A field under a path such as `properties.provisioningState`.
pub(crate) fn at<'v>(value: &'v Value, path: &str) -> Option<&'v Value> {
    path.split('.').try_fold(value, field)
}

/// A field under a path whose names the JSON may have in snake case.
pub(crate) fn at_any_spelling<'v>(value: &'v Value, path: &str) -> Option<&'v Value> {
    path.split('.').try_fold(value, |value, name| {
        let mut fields = value.as_object()?.iter();
        let found = fields.find(|it| super::text::is_same_name(it.0, name) && !it.1.is_null());
        Some(found?.1)
    })
}

/// Every value under a path that may pass through arrays.
pub(crate) fn all_at<'v>(value: &'v Value, path: &str) -> Vec<&'v Value> {
    path.split('.').fold(vec![value], |found, name| {
        found.into_iter().flat_map(|it| items(it, name)).collect()
    })
}

/// A string under a path, unless it is blank.
pub(crate) fn text<'v>(value: &'v Value, path: &str) -> Option<&'v str> {
    let text = at(value, path)?.as_str()?.trim();
    (!text.is_empty()).then_some(text)
}

/// The items of an array under a path; a lone object there counts as one.
pub(crate) fn items<'v>(value: &'v Value, path: &str) -> &'v [Value] {
    match at(value, path) {
        Some(Value::Array(items)) => items,
        Some(lone) => std::slice::from_ref(lone),
        None => &[],
    }
}

/// A string, number or boolean as text.
pub(crate) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Visits every field, at any depth. The parser's own limit of 128 levels bounds the recursion.
pub(crate) fn walk<'v>(value: &'v Value, visit: &mut impl FnMut(&'v str, &'v Value)) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| walk(item, visit)),
        Value::Object(fields) => {
            for (key, value) in fields {
                visit(key, value);
                walk(value, visit);
            }
        }
        _ => {}
    }
}
