//! How the services that use `google.longrunning` show their operations.

use serde_json::{Value, json};

use super::envelope;
use super::name::{Name, operation_name};
use crate::json::{merged, without_nulls};
use crate::store::{Operation, View};

/// `resource` renders the operation's target. `done` is left out while false, as most services do.
pub(super) fn operation(
    target: &Name,
    operation: &Operation,
    view: View<'_>,
    resource: impl FnOnce() -> Value,
) -> Value {
    let in_location = if target.location().is_some() { 4 } else { 0 };
    let length = target
        .api
        .operation_scope(&target.segments)
        .unwrap_or(in_location);
    let scope: String = target
        .segments
        .iter()
        .take(length)
        .map(|it| format!("{it}/"))
        .collect();
    let succeeded = operation.ended.is_some() && operation.error().is_none();
    let response = succeeded.then(|| {
        if operation.deletes() && operation.resource.retention.is_none() {
            return json!({"@type": "type.googleapis.com/google.protobuf.Empty"});
        }
        let message = envelope::capitalised(&target.singular());
        merged(&resource(), &json!({"@type": type_url(target, &message)}))
    });
    without_nulls(&json!({
        "name": format!("{scope}operations/{}", operation_name(operation.id)),
        "metadata": {
            "@type": type_url(target, "OperationMetadata"),
            "target": target.to_string(),
            "createTime": view.date(operation.started),
        },
        "done": operation.ended.map(|_| true),
        "error": operation.error().map(|error| envelope::rpc_status(target, error)),
        "response": response,
    }))
}

fn type_url(name: &Name, message: &str) -> String {
    let service = &name.service;
    let version = name
        .root
        .split('/')
        .find(|it| super::parse::is_version(it))
        .unwrap_or_default();
    format!("type.googleapis.com/google.cloud.{service}.{version}.{message}")
}
