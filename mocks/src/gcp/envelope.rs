//! Puts an error in GCP's envelopes.

use serde_json::{Value, json};

use super::name::{Family, Name};
use crate::error::CloudError;
use crate::json::without_nulls;
use crate::response;
use crate::wire::Response;

/// `google.rpc.Code`: the number, the name, and the HTTP status that implies it, if one does.
const CODES: [(u8, &str, Option<u16>); 16] = [
    (2, "UNKNOWN", None),
    (1, "CANCELLED", Some(499)),
    (3, "INVALID_ARGUMENT", None),
    (4, "DEADLINE_EXCEEDED", Some(504)),
    (5, "NOT_FOUND", Some(404)),
    (6, "ALREADY_EXISTS", None),
    (7, "PERMISSION_DENIED", Some(403)),
    (8, "RESOURCE_EXHAUSTED", Some(429)),
    (9, "FAILED_PRECONDITION", Some(400)),
    (10, "ABORTED", Some(409)),
    (11, "OUT_OF_RANGE", None),
    (12, "UNIMPLEMENTED", Some(501)),
    (13, "INTERNAL", Some(500)),
    (14, "UNAVAILABLE", Some(503)),
    (15, "DATA_LOSS", None),
    (16, "UNAUTHENTICATED", Some(401)),
];

fn canonical(error: &CloudError) -> (u8, &'static str) {
    let code = match &*error.code {
        _ if error.is_scrambled() => "UNKNOWN",
        // The store cancels the operation of a deleted resource with Azure's spelling.
        "Canceled" => "CANCELLED",
        code => code,
    };
    let named = CODES.iter().find(|(_, name, _)| *name == code);
    let usual = || {
        CODES
            .iter()
            .find(|(.., status)| *status == Some(error.status.as_u16()))
    };
    let (number, name, _) = named.or_else(usual).unwrap_or(&CODES[0]);
    (*number, name)
}

fn details(name: &Name, error: &CloudError) -> Option<Value> {
    (canonical(error).1 != error.code).then(|| {
        json!([{
            "@type": "type.googleapis.com/google.rpc.ErrorInfo",
            "reason": upper_snake_case(&error.code),
            "domain": format!("{}.googleapis.com", name.service),
        }])
    })
}

/// The error of a GKE or `google.longrunning` operation.
pub(super) fn rpc_status(name: &Name, error: &CloudError) -> Value {
    json!({"code": canonical(error).0, "message": error.message, "details": details(name, error)})
}

/// Compute, Cloud SQL, DNS and Storage send only the older `errors`, GKE and BigQuery both that and `status`,
/// and the other services only `status`.
pub(super) fn refused(name: &Name, error: &CloudError) -> Response {
    let older = name.family != Family::Longrunning;
    let newer = !matches!(
        name.family,
        Family::Compute | Family::Sql | Family::Dns | Family::Storage
    );
    let status = canonical(error).1;
    let reason = if status == error.code || (name.family == Family::Gke && !error.is_scrambled()) {
        camel_case(&status.to_lowercase())
    } else {
        error.code.clone()
    };
    let fields = json!({"error": {
        "code": error.status.as_u16(),
        "message": error.message,
        "errors": older.then(|| json!([{"message": error.message, "domain": "global", "reason": reason}])),
        "status": newer.then_some(status),
        "details": details(name, error).filter(|_| newer),
    }});
    let mut response = response::with_json(error.status, &without_nulls(&fields));
    response::set_retry_after(&mut response, error.retry_after);
    response
}

/// `resourceNotReady` as `RESOURCE_NOT_READY`.
pub(super) fn upper_snake_case(code: &str) -> String {
    let mut result = String::new();
    let mut after_lower = false;
    for letter in code.chars() {
        if after_lower && letter.is_uppercase() {
            result.push('_');
        }
        after_lower = letter.is_lowercase();
        result.extend(letter.to_uppercase());
    }
    result
}

/// `failed_precondition` as `failedPrecondition`.
pub(super) fn camel_case(snake_case: &str) -> String {
    let mut words = snake_case.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    [first].into_iter().chain(words.map(capitalised)).collect()
}

pub(super) fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    let initial = letters.next().map(|it| it.to_ascii_uppercase());
    initial.into_iter().chain(letters).collect()
}
