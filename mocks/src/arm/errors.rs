//! Resource Manager's common errors, and its error envelope.

use std::time::Duration;

use serde_json::{Value, json};

use super::id::{GROUP, Id};
use super::throttle::Bucket;
use crate::call::ErrorKind;
use crate::error::CloudError;
use crate::response;
use crate::wire::Response;

/// Ends the message of an error whose real code is not on record.
pub(super) const MADE_UP: &str = "(This code is made up by cloud-settle-mock.)";

pub(crate) fn refused(error: &CloudError) -> Response {
    let mut response = response::with_json(error.status, &json!({"error": envelope(error)}));
    response::set_retry_after(&mut response, error.retry_after);
    response
}

pub(super) fn envelope(error: &CloudError) -> Value {
    let (code, message) = (&error.code, &error.message);
    match error.inner_code {
        Some(inner) => json!({"code": code, "message": message, "innererror": {"code": inner}}),
        None => json!({"code": code, "message": message, "details": []}),
    }
}

pub(super) fn not_found(id: &Id) -> CloudError {
    let name = id.name();
    if id.is(GROUP) {
        let message = format!("Resource group '{name}' could not be found.");
        CloudError::new(404, "ResourceGroupNotFound", message)
    } else {
        let message = format!("The Resource '{}/{name}' was not found.", id.kind());
        CloudError::new(404, "ResourceNotFound", message)
    }
}

pub(super) fn parent_not_found(parent: &Id) -> CloudError {
    let name = parent.name();
    let error = if parent.is(GROUP) {
        not_found(parent)
    } else {
        let message = format!("The nested resource has no parent: '{name}' was not found.");
        CloudError::new(404, "ParentResourceNotFound", message)
    };
    error.naming(&[name])
}

/// `blocker` is the URL of the operation that is in the way.
pub(super) fn busy(blocker: Option<&str>) -> CloudError {
    const CODE: &str = "AnotherOperationInProgress";
    const MESSAGE: &str = "Another operation on this or dependent resource is in progress.";
    let Some(url) = blocker else {
        return CloudError::new(409, CODE, MESSAGE);
    };
    let message = format!("{MESSAGE} To retrieve status of the operation use uri: {url}.");
    CloudError::new(409, CODE, message).naming(&[url])
}

/// Azure's wording of an injected error. `method` is the request's.
pub(crate) fn injected(kind: ErrorKind, method: &http::Method) -> CloudError {
    match kind {
        ErrorKind::TokenExpired => CloudError::new(
            401,
            "ExpiredAuthenticationToken",
            "The access token has expired.",
        ),
        ErrorKind::Throttled => Bucket::of(method).exhausted(Duration::from_secs(5)),
        ErrorKind::Busy => busy(None),
        ErrorKind::Permanent => CloudError::new(
            409,
            "AllocationFailed",
            "Allocation failed: the region lacks capacity.",
        ),
        ErrorKind::Outage(status) => {
            let code = match status {
                502 => "BadGateway",
                503 => "ServerTimeout",
                504 => "GatewayTimeout",
                _ => "InternalServerError",
            };
            CloudError::new(
                status,
                code,
                "The resource provider gave no usable response.",
            )
        }
    }
}
