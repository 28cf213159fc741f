//! GCP's common errors, as each family of services words them.

use super::name::{Family, Name};
use super::quota;
use crate::call::ErrorKind;
use crate::error::CloudError;

pub(super) fn not_found(name: &Name) -> CloudError {
    let code = match name.family {
        Family::Sql if name.collection() == "instances" => "instanceDoesNotExist",
        Family::Gke | Family::Longrunning => "NOT_FOUND",
        _ => "notFound",
    };
    CloudError::new(404, code, format!("The resource '{name}' was not found"))
}

pub(super) fn already_exists(name: &Name) -> CloudError {
    let code = match name.family {
        Family::Sql if name.collection() == "instances" => "instanceAlreadyExists",
        Family::Compute | Family::Sql | Family::Dns => "alreadyExists",
        Family::Storage => "conflict",
        Family::BigQuery => "duplicate",
        Family::Gke | Family::Longrunning => "ALREADY_EXISTS",
    };
    CloudError::new(409, code, format!("The resource '{name}' already exists"))
}

pub(super) fn invalid(message: impl Into<String>) -> CloudError {
    CloudError::new(400, "INVALID_ARGUMENT", message)
}

pub(super) fn marked_for_deletion(name: &Name) -> CloudError {
    let message = format!("The resource '{name}' has been marked for deletion.");
    CloudError::new(400, "FAILED_PRECONDITION", message)
}

pub(super) fn not_ready(name: &str) -> CloudError {
    let message = format!("The resource '{name}' is not ready");
    CloudError::new(400, "resourceNotReady", message).naming(&[name])
}

/// The refusal of a write to a resource that has an operation running, which it does not name.
pub(super) fn busy(name: &Name) -> CloudError {
    let (status, code, message) = match name.family {
        Family::Compute => return not_ready(&name.to_string()),
        Family::Gke => (
            400,
            "FAILED_PRECONDITION",
            "Cluster is currently being created, deleted, updated or repaired and cannot be updated.",
        ),
        Family::Sql => (
            409,
            "operationInProgress",
            "Operation failed because another operation was already in progress.",
        ),
        Family::BigQuery => (
            403,
            "rateLimitExceeded",
            "Exceeded rate limits: too many concurrent queries for this project.",
        ),
        _ => (409, "ABORTED", "unable to queue the operation"),
    };
    CloudError::new(status, code, message).naming(&[])
}

/// GCP's wording of an injected error.
pub(super) fn injected(kind: ErrorKind, name: &Name, is_write: bool) -> CloudError {
    let (status, code, message) = match kind {
        ErrorKind::Throttled => return quota::exceeded(name, is_write),
        ErrorKind::Busy => return busy(name).with_fixed_wording(),
        ErrorKind::TokenExpired => (
            401,
            "UNAUTHENTICATED",
            "Request had invalid authentication credentials.",
        ),
        ErrorKind::Permanent if name.family == Family::Compute => (
            503,
            "ZONE_RESOURCE_POOL_EXHAUSTED",
            "The zone does not have enough resources available to fulfill the request.",
        ),
        ErrorKind::Permanent => (
            400,
            "INVALID_ARGUMENT",
            "The configuration is not supported.",
        ),
        ErrorKind::Outage(status) => (status, "backendError", "The service encountered an error."),
    };
    CloudError::new(status, code, message)
}
