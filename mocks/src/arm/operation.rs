//! The responses that accept a write and report on its operation.

use http::StatusCode;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Value, json};
use url::{Position, form_urlencoded};

use super::render::Renderer;
use super::request::{ArmRequest, OPERATION_PREFIX, PollUrl, Route};
use super::table::SdkPath;
use super::{backup, errors, machines};
use crate::json::without_nulls;
use crate::response::{self, set_header, set_retry_after};
use crate::store::{Change, Operation, OperationId, View};
use crate::timing::Protocol;
use crate::wire::Response;

/// The characters of an id that a URL's path cannot hold as they are.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'%').add(b'?');

fn name(id: OperationId) -> String {
    format!("{OPERATION_PREFIX}{id:012x}")
}

pub(super) fn url(request: &ArmRequest<'_>, which: PollUrl, operation: OperationId) -> String {
    let id = &request.id;
    let (base, monitor, result) = if !id.is(backup::ITEM) {
        let scope = id.subscription().map(|id| format!("/subscriptions/{id}"));
        let (scope, provider) = (scope.unwrap_or_default(), id.namespace());
        let base = format!("{scope}/providers/{provider}/locations/westeurope");
        (base, "operations", "operationResults")
    } else if request.route == Route::Put {
        (id.to_string(), "operationsStatus", "operationResults")
    } else {
        (
            id.top().to_string(),
            "backupOperations",
            "backupOperationResults",
        )
    };
    let word = if which == PollUrl::Monitor {
        monitor
    } else {
        result
    };
    let version: String = form_urlencoded::byte_serialize(request.api_version.as_bytes()).collect();
    let (origin, base) = (request.http.origin(), utf8_percent_encode(&base, ESCAPED));
    format!(
        "{origin}{base}/{word}/{}?api-version={version}",
        name(operation)
    )
}

pub(super) fn accepted(
    request: &ArmRequest<'_>,
    operation: &Operation,
    renderer: Renderer<'_>,
) -> Response {
    let protocol = operation.plan.timing.protocol.unwrap_or_default();
    let (change, resource) = (&operation.target().change, &operation.resource);
    let shows_resource =
        change.document().is_some() && request.id.tail().is_none() && !request.id.is(backup::ITEM);
    let mut response = match protocol {
        Protocol::Synchronous => result(operation, renderer),
        Protocol::Location => response::empty(StatusCode::ACCEPTED),
        _ if shows_resource => renderer.response(resource, &renderer.pending(resource)),
        _ => response::empty(StatusCode::ACCEPTED),
    };
    if response.status() == StatusCode::OK && matches!(change, Change::Create { .. }) {
        *response.status_mut() = match protocol {
            _ if SdkPath::of(&request.id).is_none_or(|row| row.has("201")) => StatusCode::CREATED,
            Protocol::Synchronous | Protocol::ProvisioningState => StatusCode::OK,
            _ => StatusCode::ACCEPTED,
        };
    }
    let headers: &[_] = match protocol {
        Protocol::Synchronous => return response,
        Protocol::AsyncOperation if response.status() == StatusCode::ACCEPTED => &[
            ("azure-asyncoperation", PollUrl::Monitor),
            ("location", PollUrl::Result),
        ],
        Protocol::AsyncOperation => &[("azure-asyncoperation", PollUrl::Monitor)],
        Protocol::OperationLocation => &[("operation-location", PollUrl::Monitor)],
        Protocol::Location => &[("location", PollUrl::Result)],
        Protocol::ProvisioningState => &[],
    };
    for (header, which) in headers {
        set_header(&mut response, header, url(request, *which, operation.id));
    }
    set_retry_after(&mut response, operation.plan.timing.retry_after);
    response
}

pub(super) fn poll(
    request: &ArmRequest<'_>,
    which: PollUrl,
    operation: &Operation,
    renderer: Renderer<'_>,
) -> Response {
    let mut response = match (which, operation.ended) {
        (PollUrl::Monitor, _) => response::ok(&monitor(operation, renderer.view)),
        (PollUrl::Result, Some(_)) => result(operation, renderer),
        (PollUrl::Result, None) => {
            let mut response = response::empty(StatusCode::ACCEPTED);
            let (origin, target) = (
                request.http.origin(),
                &request.http.url[Position::BeforePath..],
            );
            set_header(&mut response, "location", format!("{origin}{target}"));
            response
        }
    };
    if operation.ended.is_none() {
        set_retry_after(&mut response, operation.plan.timing.retry_after);
    }
    response
}

fn monitor(operation: &Operation, view: View<'_>) -> Value {
    let status = match (operation.ended, operation.error()) {
        (None, _) => "InProgress",
        (_, None) => "Succeeded",
        (_, Some(error)) if error.code == "Canceled" => "Canceled",
        (_, Some(_)) => "Failed",
    };
    without_nulls(&json!({
        "name": name(operation.id),
        "status": status,
        "startTime": view.date(operation.started),
        "endTime": operation.ended.map(|at| view.date(at)),
        "properties": (status == "Succeeded").then(|| machines::command_output(operation)).flatten().map(|it| json!({"output": it})),
        "error": operation.error().map(errors::envelope),
    }))
}

/// What a finished operation's write would have returned if it were synchronous.
fn result(operation: &Operation, renderer: Renderer<'_>) -> Response {
    let resource = &operation.resource;
    match (operation.error(), operation.target().change.document()) {
        (Some(error), _) => errors::refused(error),
        (None, Some(_)) if operation.plan.label.is_empty() => {
            renderer.response(resource, &renderer.resource(resource))
        }
        (None, _) => machines::command_output(operation)
            .map_or_else(|| response::empty(StatusCode::OK), |it| response::ok(&it)),
    }
}
