//! Google's error envelope, at once and inside an operation.

use serde_json::Value;

use crate::http::{CloudError, Response, json, seconds};
use crate::readiness::main_condition;

/// `google.rpc.Code`, by number.
const CODE_NAMES: [&str; 17] = [
    "",
    "CANCELLED",
    "UNKNOWN",
    "INVALID_ARGUMENT",
    "DEADLINE_EXCEEDED",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "FAILED_PRECONDITION",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
    "UNAUTHENTICATED",
];

pub(crate) fn parse_error(response: &Response) -> CloudError {
    let mut error = CloudError::of(response);
    // Streaming methods wrap the envelope in an array.
    let body = response.json().get(0).unwrap_or(response.json());
    let envelope = &body["error"];
    error.add_code(envelope.as_str().unwrap_or_default());
    gather(envelope, &mut error);
    for item in json::items(envelope, "errors") {
        gather(item, &mut error);
        for detail in json::items(item, "errorDetails") {
            gather(&detail["errorInfo"], &mut error);
            gather_detail(&detail["help"], &mut error);
            gather_detail(&detail["localizedMessage"], &mut error);
        }
    }
    for detail in json::items(envelope, "details") {
        gather_detail(detail, &mut error);
    }
    error.own_codes = error.codes.len();
    for conditions in ["clusterConditions", "nodepoolConditions"] {
        for condition in json::items(body, conditions) {
            gather(condition, &mut error);
        }
    }
    // A job or a resource that has failed says why in one of these.
    let reasons = ["status.errorResult", "terminalCondition"].iter();
    for reason in reasons
        .filter_map(|it| json::at(body, it))
        .chain(main_condition(body))
    {
        error.add_code(json::text(reason, "reason").unwrap_or_default());
        error.add_message(json::text(reason, "message").unwrap_or_default());
    }
    for field in [
        "statusMessage",
        "httpErrorMessage",
        "stateMessage",
        "status.details",
    ] {
        error.add_message(json::text(body, field).unwrap_or_default());
    }
    error
}

fn gather(entry: &Value, error: &mut CloudError) {
    for field in ["status", "code", "canonicalCode", "reason"] {
        // A number above these is the HTTP status again.
        let by_number = |number| CODE_NAMES.get(usize::try_from(number).ok()?).copied();
        let code = &entry[field];
        let code = code.as_str().or_else(|| by_number(code.as_u64()?));
        error.add_code(code.unwrap_or_default());
    }
    error.add_message(json::text(entry, "message").unwrap_or_default());
}

fn gather_detail(detail: &Value, error: &mut CloudError) {
    error.add_code(json::text(detail, "reason").unwrap_or_default());
    if let Some(delay) = json::text(detail, "retryDelay") {
        let delay = delay.strip_suffix('s').and_then(seconds);
        error.retry_delay = error.retry_delay.max(Some(delay.unwrap_or_default()));
    }
    let text = |entry, field| json::text(entry, field).unwrap_or_default();
    let violations = json::items(detail, "violations").iter();
    for violation in json::items(detail, "fieldViolations") {
        let description = json::text(violation, "description").unwrap_or("invalid");
        let line = error.add_detail(text(violation, "field"), description);
        error.cause = error.cause.take().or(line);
    }
    for violation in violations.clone() {
        // A `PreconditionFailure` has a code here, or else only the name of a domain.
        let kind = json::text(violation, "type").filter(|it| !it.contains(['.', '/']));
        error.add_code(kind.unwrap_or_default());
        let description = text(violation, "description");
        if !error.messages.iter().any(|it| it.contains(description)) {
            error.add_detail(text(violation, "subject"), description);
        }
    }
    for link in json::items(detail, "links") {
        let label = json::text(link, "description").unwrap_or("Help");
        error.add_detail(label, text(link, "url"));
    }
    error.add_detail("", text(detail, "message"));
    error.add_detail("Request ID", text(detail, "requestId"));
    // Which quota it was may be told only here.
    for source in violations.chain([&detail["metadata"]]) {
        for field in ["quotaId", "quota_limit", "quota_unit"] {
            if let Some(value) = json::text(source, field) {
                error.add_message(&format!("{field}={value}"));
            }
        }
    }
}
