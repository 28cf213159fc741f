//! What a client may do although the scenario does not mention it.
//!
//! These allowances keep a stored scenario passing when a client learns to add an idempotency key,
//! or to read a resource before it repeats a write.

use http::Method;
use serde_json::Value;
use url::Url;

use super::format::ScriptedCall;
use super::script::{Address, IDEMPOTENCY_KEY};
use super::transcript::parse;
use crate::timeline::Exchange;

/// How many requests without a route a client may try in one call.
pub(super) const MAX_UNROUTED: usize = 12;

/// Whether a client may try this request without a route. It gets 501, and must do without.
pub(super) fn may_lack_route(
    call: &ScriptedCall,
    exchange: &Exchange,
    after_trouble: bool,
) -> bool {
    let Ok(address) = Url::parse(exchange.url()).map(|url| Address::of(&url)) else {
        return false;
    };
    let path = String::from_utf8_lossy(&address.path);
    let is_wait =
        path.contains("/operations/") && (path.ends_with("/wait") || path.ends_with(":wait"));
    address.origin == call.url.address.origin
        && match *exchange.method() {
            Method::POST => is_wait,
            Method::GET => after_trouble || path.to_lowercase().contains("/deleted"),
            _ => false,
        }
}

/// Whether the response is missing, is an error, or speaks of one.
pub(super) fn is_trouble(exchange: &Exchange) -> bool {
    exchange.response().is_none_or(|response| {
        let text = String::from_utf8_lossy(response.body()).to_lowercase();
        response.status().as_u16() >= 400
            || ["error", "fail", "cancel"]
                .iter()
                .any(|word| text.contains(word))
    })
}

/// A request's idempotency key, and its body without a key that the client added.
pub(super) fn split_key(
    call_body: Option<&Value>,
    exchange: &Exchange,
) -> (Option<Value>, Option<Value>) {
    let mut body = (!exchange.body().is_empty()).then(|| parse(exchange.body()));
    if call_body.is_none_or(|body| body.get(IDEMPOTENCY_KEY).is_none())
        && let Some(Value::Object(fields)) = &mut body
        && let Some(key) = fields.remove(IDEMPOTENCY_KEY)
    {
        let held_only_the_key = fields.is_empty() && call_body.is_none();
        return (Some(key), body.filter(|_| !held_only_the_key));
    }
    let key = Url::parse(exchange.url()).ok().and_then(|url| {
        let (_, key) = url
            .query_pairs()
            .find(|(name, _)| name == IDEMPOTENCY_KEY)?;
        Some(key.into())
    });
    (key, body)
}
