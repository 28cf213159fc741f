//! `google.longrunning` operations, and the resources of the services that use them.

use serde_json::{Value, json};

use super::name::{Name, operation_name};
use super::{envelope, soft_delete};
use crate::cloud::State;
use crate::cloud::json::merged;
use crate::cloud::store::{Operation, Resource, Store};

pub(super) fn resource(asked: &Name, resource: &Resource, store: &Store) -> Value {
    let state = match resource.state {
        State::Creating => "CREATING",
        State::Updating => "UPDATING",
        State::Deleting => "DELETING",
        State::Broken => "FAILED",
        _ => "ACTIVE",
    };
    let marks = soft_delete::marks(asked, resource, state, store);
    merged(
        &merged(&resource.json, &json!({"name": *resource.name})),
        &marks,
    )
}

/// `done` is left out while it is false, as most services do.
pub(super) fn operation(asked: &Name, operation: &Operation, store: &Store) -> Value {
    let segments: Vec<_> = operation.plan.name.split('/').map(str::to_owned).collect();
    let scope = match &segments[..] {
        [_, _, word, _, _, ..] if word == "locations" => format!("{}/", segments[..4].join("/")),
        _ => String::new(),
    };
    let target = Name {
        segments,
        ..asked.clone()
    };
    let succeeded = operation.ended.is_some() && operation.error().is_none();
    let fields = json!({
        "name": format!("{scope}operations/{}", operation_name(operation.id)),
        "metadata": {
            "@type": type_url(&target, "OperationMetadata"),
            "target": *operation.plan.name,
            "createTime": store.date(operation.started),
        },
        "done": operation.ended.map(|_| true),
        "error": operation.error().map(|error| envelope::rpc_status(asked, error)),
        "response": succeeded.then(|| response(&target, operation, store)),
    });
    merged(&Value::Null, &fields)
}

fn response(target: &Name, operation: &Operation, store: &Store) -> Value {
    if operation.deletes() && operation.resource.retention.is_none() {
        return json!({"@type": "type.googleapis.com/google.protobuf.Empty"});
    }
    let mut letters = target.collection().trim_end_matches('s').chars();
    let message: String = letters
        .next()
        .map(|first| first.to_ascii_uppercase())
        .into_iter()
        .chain(letters)
        .collect();
    merged(
        &resource(target, &operation.resource, store),
        &json!({"@type": type_url(target, &message)}),
    )
}

fn type_url(name: &Name, message: &str) -> String {
    format!(
        "type.googleapis.com/google.cloud.{}.{}.{message}",
        name.service, name.version
    )
}
