//! The body of the write, in each of the forms that APIs take.

use std::mem::discriminant;

use serde_json::{Map, Value, json};

use super::fields::{self, are_objects, changed};
use super::{mask, policy};
use crate::call::Failure;
use crate::clouds::editing::{Body, Setter};
use crate::workflows::target::usage;

/// What a write sends of the resource.
pub(super) fn of(shape: Body, before: &Value, after: &Value) -> Result<Value, Box<Failure>> {
    Ok(match shape {
        Body::Whole => after.clone(),
        Body::MergePatch => {
            let mut patch = merge_patch(before, after);
            // Compute takes labels only with their own fingerprint.
            if let (Some(_), Some(guard)) = (patch.get("labels"), before.get("labelFingerprint")) {
                fields::set(&mut patch, "labelFingerprint", guard.clone());
            }
            patch
        }
        Body::ChangedFields => changed_fields(before, after).into(),
        Body::ChangedProperties => {
            let mut fields = changed_fields(before, after);
            if let Some(Value::Object(properties)) = fields.remove("properties") {
                fields.extend(properties);
            }
            fields.into()
        }
        Body::Setter(setter) => {
            if !mask::is_within(&[setter.field], "", before, after) {
                return Err(usage(
                    "the edit changes a field that this action does not set",
                ));
            }
            let value = fields::get(after, setter.field).cloned();
            let name = setter.field.rsplit('.').next().unwrap_or_default();
            json!({name: value.unwrap_or_else(|| empty(setter))})
        }
        Body::Policy => policy::body(before, after),
    })
}

/// The value of a setter's field when the resource has none.
pub(super) fn empty(setter: &Setter) -> Value {
    if setter.is_list { json!([]) } else { json!({}) }
}

fn merge_patch(before: &Value, after: &Value) -> Value {
    if !before.is_object() || !after.is_object() {
        return after.clone();
    }
    let patch = |name: &str| (name.to_owned(), merge_patch(&before[name], &after[name]));
    changed(before, after)
        .map(patch)
        .collect::<Map<_, _>>()
        .into()
}

fn changed_fields(before: &Value, after: &Value) -> Map<String, Value> {
    let field = |name: &str| {
        let (before, after) = (&before[name], &after[name]);
        let value = match name {
            "properties" if are_objects(before, after) => changed_fields(before, after).into(),
            // A PATCH replaces all of the tags, and leaves them alone if they are null.
            "tags" if before.is_object() && after.is_null() => json!({}),
            "tags" => after.clone(),
            _ => with_nulls(before, after),
        };
        (name.to_owned(), value)
    };
    // Table storage takes a value for a string unless its type comes with it.
    let annotation = |name: &str| {
        let annotation = format!("{name}@odata.type");
        let is_same_kind = discriminant(&before[name]) == discriminant(&after[name]);
        let kind = after.get(&annotation).filter(|_| is_same_kind)?;
        Some((annotation, kind.clone()))
    };
    let annotations = changed(before, after).filter_map(annotation);
    changed(before, after)
        .map(field)
        .chain(annotations)
        .collect()
}

/// `after`, with a null for each field that it has lost. That means the same to a service that
/// merges it and to one that replaces it.
fn with_nulls(before: &Value, after: &Value) -> Value {
    let Some(fields) = after.as_object().filter(|_| before.is_object()) else {
        return after.clone();
    };
    let mut fields = fields.clone();
    for name in changed(before, after) {
        fields.insert(name.to_owned(), with_nulls(&before[name], &after[name]));
    }
    fields.into()
}
