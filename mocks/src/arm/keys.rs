//! Access keys: `listKeys` and `regenerateKey`.
//!
//! A key is made from its resource, its name and how often it has been regenerated. Only that count
//! is stored.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::id::Id;
use crate::json;
use crate::store::{Change, Key, Resource, Step, View};

fn store_key(resource: &Resource) -> Key {
    format!(
        "arm-keys:{}:{}",
        resource.name.to_lowercase(),
        resource.incarnation
    )
}

fn counts(resource: &Resource, view: View<'_>) -> Value {
    view.get(&store_key(resource))
        .map_or(Value::Null, |it| it.json().clone())
}

/// The keys, in the shape of the resource's provider.
pub(super) fn list(id: &Id, resource: &Resource, view: View<'_>) -> Value {
    let counts = counts(resource, view);
    let [first, second] = ["first", "second"].map(|which| {
        STANDARD.encode(format!(
            "made-up {which} key {} of {}",
            counts[which].as_u64().unwrap_or(0),
            resource.incarnation
        ))
    });
    let connection = |key: &str| {
        format!(
            "Endpoint=sb://{}.invalid/;SharedAccessKeyName={};SharedAccessKey={key}",
            id.top().name(),
            id.name()
        )
    };
    match &*id.namespace().to_lowercase() {
        "microsoft.storage" => json!({"keys": [
            {"keyName": "key1", "value": first, "permissions": "FULL"},
            {"keyName": "key2", "value": second, "permissions": "FULL"},
        ]}),
        "microsoft.cognitiveservices" => json!({"key1": first, "key2": second}),
        "microsoft.documentdb" => json!({"primaryMasterKey": first, "secondaryMasterKey": second}),
        "microsoft.operationalinsights" => {
            json!({"primarySharedKey": first, "secondarySharedKey": second})
        }
        _ if id.kind().to_lowercase().ends_with("/authorizationrules") => json!({
            "keyName": id.name(),
            "primaryConnectionString": connection(&first),
            "secondaryConnectionString": connection(&second),
            "primaryKey": first,
            "secondaryKey": second,
        }),
        _ => json!({"primaryKey": first, "secondaryKey": second}),
    }
}

/// The change that replaces the key which `body` names, as `keyName`, `keyType` or `keyKind`.
pub(super) fn regenerate(resource: &Resource, body: &Value, view: View<'_>) -> Step {
    let named = ["keyName", "keyType", "keyKind"]
        .iter()
        .find_map(|it| body[it].as_str());
    let named = named.unwrap_or_default().to_lowercase();
    let which = if named.starts_with("secondary") || named == "key2" {
        "second"
    } else {
        "first"
    };
    let mut counts = counts(resource, view);
    let count = counts[which].as_u64().unwrap_or(0) + 1;
    json::set(&mut counts, &[which], count.into());
    Step {
        key: store_key(resource),
        name: resource.name.clone(),
        change: Change::update(counts),
    }
}
