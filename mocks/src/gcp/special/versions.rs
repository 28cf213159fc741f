//! The numbered versions of secrets and of keys.

use serde_json::{Value, json};

use crate::error::CloudError;
use crate::gcp::name::Name;
use crate::gcp::render;
use crate::gcp::request::GcpRequest;
use crate::store::{Resource, View};

/// The highest number in a collection, or 0 if it is empty.
pub(super) fn last(collection: &Name, view: View<'_>) -> u64 {
    let members = view.members(&collection.key(), "");
    let numbers = members.filter_map(|(_, it)| it.short_name().parse::<u32>().ok());
    numbers.max().unwrap_or_default().into()
}

/// The version of a secret that `latest` stands for.
pub(super) fn resolve(name: &Name, view: View<'_>) -> Option<Name> {
    let versions =
        (name.collection() == "versions" && name.id() == "latest").then(|| name.parent())?;
    Some(versions.child(&last(&versions, view).to_string()))
}

pub(in crate::gcp) fn access(name: &Name, version: &Resource) -> Result<Value, CloudError> {
    match version.json()["state"].as_str() {
        None => Ok(json!({"name": name.to_string(), "payload": version.json()["payload"]})),
        Some(state) => {
            let message = format!("Secret Version [{name}] is in {state} state.");
            Err(CloudError::new(400, "FAILED_PRECONDITION", message))
        }
    }
}

/// The field in which a symmetric key shows its primary version. That is its first, unless changed.
pub(super) fn primary(request: &GcpRequest<'_>, key: &Name, json: &Value, view: View<'_>) -> Value {
    let chosen = json["primary"]["name"]
        .as_str()
        .and_then(|it| it.rsplit('/').next());
    let name = key.child("cryptoKeyVersions").child(chosen.unwrap_or("1"));
    let version = view
        .get(&name.key())
        .filter(|_| json["purpose"] == "ENCRYPT_DECRYPT");
    json!({"primary": version.map(|it| render::resource(request, it, view))})
}
