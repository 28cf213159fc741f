//! How Compute Engine shows its operations.

use serde_json::{Value, json};

use super::name::{Name, operation_name};
use super::request::GcpRequest;
use super::table::Role;
use super::{envelope, render};
use crate::json::without_nulls;
use crate::store::{Operation, View};

pub(super) fn operation_type(request: &GcpRequest<'_>) -> String {
    let word = match request.role() {
        Role::Create => "insert",
        Role::Delete => "delete",
        Role::Update if request.http.method == "PUT" => "update",
        _ => request.name.verb.as_deref().unwrap_or("patch"),
    };
    word.to_owned()
}

pub(super) fn operation(
    request: &GcpRequest<'_>,
    target: &Name,
    operation: &Operation,
    view: View<'_>,
) -> Value {
    let (name, error) = (operation_name(operation.id), operation.error());
    let scope = match target.api.operation_scope(&target.segments) {
        Some(length) => target.segments[..length].join("/"),
        None => format!("projects/{}/global", target.project()),
    };
    let link = |name: &str| render::link(request, name);
    let scope_if = |word| (scope.split('/').nth(2) == Some(word)).then(|| link(&scope));
    let errors = error.map(|error| {
        let code = envelope::upper_snake_case(&error.code);
        json!({"errors": [{"code": code, "message": error.message}]})
    });
    without_nulls(&json!({
        "kind": "compute#operation",
        "name": name,
        "operationType": operation.plan.label,
        "status": if operation.ended.is_some() { "DONE" } else { "RUNNING" },
        "progress": if operation.ended.is_some() { 100 } else { 0 },
        "zone": scope_if("zones"),
        "region": scope_if("regions"),
        "selfLink": link(&format!("{scope}/operations/{name}")),
        "targetLink": link(&operation.target().name),
        "targetId": render::unique_number(&operation.resource).to_string(),
        "insertTime": view.date(operation.started),
        "endTime": operation.ended.map(|at| view.date(at)),
        "httpErrorStatusCode": error.map(|error| error.status.as_u16()),
        "httpErrorMessage": error.and_then(|it| it.status.canonical_reason()).map(str::to_uppercase),
        "error": errors,
    }))
}
