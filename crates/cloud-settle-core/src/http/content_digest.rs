//! The digest of those of a call's headers that say what is written, such as a blob's tier.
//!
//! A header that is wrongly left out hides an edit. One that is wrongly counted, such as a trace
//! id, makes every step a new call. Slots store this digest, so a change here resends their writes.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use http::{HeaderValue, Method};
use sha2::{Digest as _, Sha256};

use super::{Call, without_credentials};

/// A header with one of these words in its name is about the caller or about one delivery.
/// Preconditions are among them, since a controller reads a new etag after its own write.
const OF_A_DELIVERY: &str = "accept activity agent apikey attempt auth authorization b3 baggage \
    client connection cookie correlation credential expect forwarded host idempotency if nonce \
    prefer referer repeatability request retry session signature span token trace traceparent \
    tracestate transfer useragent";
/// Outside the clouds' own headers, these words are too.
const OF_A_DELIVERY_ELSEWHERE: &str =
    "context date id key secret time timeout timestamp ts version";
const IGNORED: &str = "content-length x-goog-api-key x-goog-date x-goog-user-project x-ms-date \
    x-ms-lease-id x-ms-version";

pub(crate) fn content_digest(call: &Call<'_>) -> String {
    let headers = call.headers.iter();
    let mut lines: Vec<_> = headers
        .filter(|(name, value)| !value.is_sensitive() && is_content(name.as_str(), call.method))
        .map(|(name, value)| format!("{name}: {}\n", unsigned(value)))
        .collect();
    lines.sort();
    BASE64.encode(&Sha256::digest(lines.concat())[..9])
}

fn is_content(name: &str, method: &Method) -> bool {
    let has_word =
        |words: &str| (name.split('-')).any(|it| words.split(' ').any(|word| word == it));
    let starts_with = |prefixes: &[&str]| prefixes.iter().any(|it| name.starts_with(it));
    if starts_with(&["x-ms-meta-", "x-goog-meta-"]) {
        true
    } else if has_word(OF_A_DELIVERY) || IGNORED.split(' ').any(|it| it == name) {
        false
    } else if starts_with(&["x-ms-", "x-goog-", "content-"]) || name == "brokerproperties" {
        true
    } else {
        // An unknown header may differ in every request, which must not repeat a POST.
        method.is_idempotent() && !has_word(OF_A_DELIVERY_ELSEWHERE)
    }
}

/// The source of a copy is a URL, which may be signed anew for each step.
fn unsigned(value: &HeaderValue) -> String {
    let text = String::from_utf8_lossy(value.as_bytes());
    match text.parse() {
        Ok(url) if text.starts_with("http") => without_credentials(&url).into(),
        _ => text.into_owned(),
    }
}
