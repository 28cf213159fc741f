//! How Cloud SQL shows its operations.

use serde_json::{Value, json};

use super::envelope;
use super::name::{Name, operation_name};
use super::render::link;
use super::request::GcpRequest;
use super::table::Role;
use crate::json::without_nulls;
use crate::store::{Operation, View};

pub(super) fn operation_type(request: &GcpRequest<'_>) -> String {
    let name = &request.name;
    let word = match request.role() {
        Role::Create => "CREATE",
        Role::Delete => "DELETE",
        _ => name.verb.as_deref().unwrap_or("UPDATE"),
    };
    match name.collection() {
        "instances" => envelope::upper_snake_case(word),
        _ => format!("{word}_{}", name.singular().to_uppercase()),
    }
}

pub(super) fn operation(
    request: &GcpRequest<'_>,
    target: &Name,
    operation: &Operation,
    view: View<'_>,
) -> Value {
    let name = operation_name(operation.id);
    let instance = target.top();
    // The link of a user's operation is to the instance.
    let linked = if target.collection() == "users" {
        &instance
    } else {
        target
    };
    let errors = operation.error().map(|error| {
        let code = envelope::upper_snake_case(&error.code);
        let one = json!({"kind": "sql#operationError", "code": code, "message": error.message});
        json!({"kind": "sql#operationErrors", "errors": [one]})
    });
    without_nulls(&json!({
        "kind": "sql#operation",
        "name": name,
        "operationType": operation.plan.label,
        "status": if operation.ended.is_some() { "DONE" } else { "RUNNING" },
        "selfLink": link(request, &format!("projects/{}/operations/{name}", target.project())),
        "targetLink": link(request, &linked.to_string()),
        "targetId": instance.id(),
        "targetProject": target.project(),
        "insertTime": view.date(operation.started),
        "endTime": operation.ended.map(|at| view.date(at)),
        "error": errors,
    }))
}
