//! What the custom methods that the table describes do to a resource's JSON.

use serde_json::{Value, json};

use super::request::GcpRequest;
use super::table::Role;
use super::{errors, guards};
use crate::error::CloudError;
use crate::json::{self, merged};
use crate::store::Resource;

/// The fields of a request that identify or guard its target, and change nothing.
#[rustfmt::skip]
const IDENTIFIERS: [&str; 9] = [
    "name", "projectId", "zone", "clusterId", "nodePoolId", "etag", "desiredNodePoolId",
    "updateMask", "requestId",
];

/// The most items that one request may add or remove. Each is looked for among all the others.
const MAX_ITEMS: usize = 256;

/// Applies a method such as `setLabels` or `disable`. A field that the request omits is cleared.
pub(super) fn set(request: &GcpRequest<'_>, old: &Resource) -> Result<Value, CloudError> {
    if let Some((place, shown_at)) = request.method.guard {
        guards::check_fingerprint(&request.name, old, shown_at, &request.value_at(place))?;
    }
    let mut json = old.json().clone();
    for (place, field) in &request.method.set {
        let value = match place.strip_prefix('=') {
            Some(constant) => serde_json::from_str(constant).unwrap_or_default(),
            None if place.starts_with('?') => number_or_text(request.value_at(place)),
            None => request.value_at(place),
        };
        json::set_at(&mut json, field, value);
    }
    Ok(json)
}

fn number_or_text(value: Value) -> Value {
    let number = value.as_str().and_then(|text| text.parse::<i64>().ok());
    number.map_or(value, Value::from)
}

/// Applies an update whose request is not the resource. A field that it omits stays as it is.
///
/// # Errors
///
/// Which of the request's fields is not modelled.
pub(super) fn update(request: &GcpRequest<'_>, old: &Value) -> Result<Value, String> {
    let mut json = old.clone();
    for (field, _) in changes(&request.body) {
        let mut pairs = request.method.set.iter();
        let (place, to) = (pairs.find(|(place, _)| place.split('.').next() == Some(field)))
            .ok_or_else(|| format!("{field:?} is not a modelled field of this update"))?;
        json::set_at(&mut json, to, request.value_at(place));
    }
    Ok(json)
}

/// The fields of a request that ask for a change.
pub(super) fn changes(request: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let fields = request.as_object().into_iter().flatten();
    let fields = fields.map(|(field, value)| (field.as_str(), value));
    fields.filter(|(field, value)| !IDENTIFIERS.contains(field) && !value.is_null())
}

/// What tells an item from the others in its list, as a query parameter would spell it.
fn identity(request: &GcpRequest<'_>, item: &Value) -> String {
    json::text(json::at(item, request.method.key))
}

/// Serves a method such as `getRule`.
pub(super) fn get_item(request: &GcpRequest<'_>, resource: &Value) -> Result<Value, CloudError> {
    let wanted = request.query(request.method.key).unwrap_or_default();
    let mut items = json::items(&resource[request.method.items]).iter();
    let found = items.find(|it| identity(request, it) == wanted);
    found.cloned().ok_or_else(|| no_such_item(request, &wanted))
}

/// Applies a method such as `addRule`, `patchRule` or `removeRule`.
pub(super) fn edit_items(request: &GcpRequest<'_>, old: &Value) -> Result<Value, CloudError> {
    let method = request.method;
    let mut items = json::items(&old[method.items]).to_vec();
    let sent = request.sent_resource();
    if json::items(sent).len() > MAX_ITEMS {
        return Err(errors::invalid(format!(
            "The request has over {MAX_ITEMS} items."
        )));
    }
    for item in sent
        .as_array()
        .map_or(std::slice::from_ref(sent), Vec::as_slice)
    {
        let wanted = request
            .query(method.key)
            .unwrap_or_else(|| identity(request, item));
        match (
            method.role,
            items.iter().position(|it| identity(request, it) == wanted),
        ) {
            (Role::AddItem, Some(_)) => {
                let message = format!("The resource's {} already have '{wanted}'.", method.items);
                return Err(errors::invalid(message));
            }
            (Role::RemoveItem, Some(index)) => drop(items.remove(index)),
            (Role::RemoveItem, None) => return Err(no_such_item(request, &wanted)),
            (_, Some(index)) => items[index] = merged(&items[index], item),
            // A patch may be of a default rule, which the real service adds and the fake does not.
            (_, None) => items.push(item.clone()),
        }
    }
    Ok(merged(
        old,
        &json!({method.items: (!items.is_empty()).then_some(items)}),
    ))
}

fn no_such_item(request: &GcpRequest<'_>, wanted: &str) -> CloudError {
    errors::invalid(format!(
        "The resource's {} do not have '{wanted}'.",
        request.method.items
    ))
}
