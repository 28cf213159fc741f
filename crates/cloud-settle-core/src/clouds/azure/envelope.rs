//! Azure's error envelopes, of which there is one for every few services.

use serde_json::Value;

use crate::http::{CloudError, Document, Response, json, text::clip};

/// Counts both the nesting of details and of JSON inside strings. Deployments reach about 8.
const MAX_DEPTH: usize = 24;
/// Each level of JSON inside a string is parsed again, so this bounds the work.
const MAX_QUOTING: usize = 4;
const MAX_XML: usize = 64 * 1024;

const CODES: [&str; 5] = [
    "code",
    "errorCode",
    "subcode",
    "internalErrorCode",
    "extendedCode",
];
const NESTED: [&str; 9] = [
    "error",
    "odata.error",
    "properties",
    "details",
    "errors",
    "innererror",
    "errorEntity",
    "failureReason",
    "moreDetails",
];

pub(crate) fn parse_error(response: &Response) -> CloudError {
    let mut error = CloudError::of(response);
    match response.document() {
        Document::Json(envelope) => gather(envelope, &mut error, 0, 0),
        Document::Other => gather_xml(&String::from_utf8_lossy(response.text()), &mut error),
        _ => {}
    }
    error.add_code(response.header("x-ms-error-code").unwrap_or_default());
    error.own_codes = 1;
    error
}

fn gather(entry: &Value, error: &mut CloudError, depth: usize, quoting: usize) {
    if depth > MAX_DEPTH {
        return;
    }
    for code in CODES.iter().filter_map(|key| json::field(entry, key)) {
        error.add_code(&json::scalar(code).unwrap_or_default());
    }
    let message = [
        "message",
        "message.value",
        "resultMessage",
        "error_description",
    ]
    .iter()
    .find_map(|field| json::text(entry, field));
    let mut own_message = None;
    if let Some(message) = message.or_else(|| entry.as_str().filter(|_| depth > 0)) {
        // Deployments and group deletes quote the real error whole, as text.
        let is_quote = quoting < MAX_QUOTING && message.starts_with('{');
        match is_quote.then(|| serde_json::from_str::<Value>(message)) {
            Some(Ok(quoted)) => gather(&quoted, error, depth + 1, quoting + 1),
            _ if error.messages.is_empty() => error.add_message(message),
            _ => {
                error.add_labelled_message(&label(entry), message);
                own_message = Some(message);
            }
        }
    }
    for key in NESTED {
        // Of a failed resource's properties, only its error is one.
        let nested = match key {
            "properties" => json::at(entry, "properties.error"),
            _ => json::field(entry, key),
        };
        match nested {
            Some(Value::Array(items)) => {
                for item in items {
                    gather(item, error, depth + 1, quoting);
                }
            }
            Some(item) => gather(item, error, depth + 1, quoting),
            None => {}
        }
    }
    // Nested entries come first, so the cause is the innermost message of the first branch.
    if error.cause.is_none() {
        error.cause = own_message.map(str::to_owned);
    }
}

/// A nested entry's code, and the field or resource that it is about.
fn label(entry: &Value) -> String {
    let parts = ["code", "target"].map(|it| json::text(entry, it));
    parts.into_iter().flatten().collect::<Vec<_>>().join(" at ")
}

/// Storage's errors are flat, so two tags are all that there is to find.
fn gather_xml(text: &str, error: &mut CloudError) {
    let text = clip(text, MAX_XML);
    let between = |open, close| Some(text.split_once(open)?.1.split_once(close)?.0);
    error.add_code(between("<Code>", "</Code>").unwrap_or_default());
    error.add_message(between("<Message>", "</Message>").unwrap_or_default());
}
