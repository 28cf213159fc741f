//! Google's error envelope, at once and inside an operation.

use serde_json::Value;

use crate::wire::{Answer, Complaint, json, seconds};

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

pub(super) fn complaint(answer: &Answer) -> Complaint {
    let mut complaint = Complaint::of(answer);
    // Streaming methods wrap the envelope in an array.
    let body = answer.json().get(0).unwrap_or(answer.json());
    let error = &body["error"];
    complaint.add_code(error.as_str().unwrap_or_default());
    gather(error, &mut complaint);
    for item in json::items(error, "errors") {
        gather(item, &mut complaint);
        for detail in json::items(item, "errorDetails") {
            gather(&detail["errorInfo"], &mut complaint);
        }
    }
    for detail in json::items(error, "details") {
        gather_detail(detail, &mut complaint);
    }
    for conditions in ["clusterConditions", "nodepoolConditions"] {
        for condition in json::items(body, conditions) {
            gather(condition, &mut complaint);
        }
    }
    for field in ["statusMessage", "httpErrorMessage"] {
        complaint.add_message(json::text(body, field).unwrap_or_default());
    }
    complaint
}

fn gather(error: &Value, complaint: &mut Complaint) {
    for field in ["status", "code", "canonicalCode", "reason"] {
        // A number above these is the HTTP status again.
        let by_number = |number| CODE_NAMES.get(usize::try_from(number).ok()?).copied();
        let code = &error[field];
        let code = code.as_str().or_else(|| by_number(code.as_u64()?));
        complaint.add_code(code.unwrap_or_default());
    }
    complaint.add_message(json::text(error, "message").unwrap_or_default());
}

fn gather_detail(detail: &Value, complaint: &mut Complaint) {
    complaint.add_code(json::text(detail, "reason").unwrap_or_default());
    if let Some(delay) = json::text(detail, "retryDelay") {
        let delay = delay.strip_suffix('s').and_then(seconds);
        complaint.retry_delay = complaint.retry_delay.max(Some(delay.unwrap_or_default()));
    }
    // Which quota it was may be told only here.
    let violations = json::items(detail, "violations").iter();
    for source in violations.chain([&detail["metadata"]]) {
        for field in ["quotaId", "quota_limit", "quota_unit"] {
            if let Some(value) = json::text(source, field) {
                complaint.add_message(&format!("{field}={value}"));
            }
        }
    }
}
