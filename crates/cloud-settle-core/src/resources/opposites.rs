//! Pairs of actions that undo each other, such as `start` and `stop`.

use http::Method;
use serde_json::{Map, Value};
use url::Url;

use super::Change;
use super::target::access_policy_action;
use crate::clouds;
use crate::model::Scope;
use crate::protocols::Context;
use crate::readiness::compare::is_default;

/// How the names of actions begin: each one that turns something on, with one that turns it off.
#[rustfmt::skip]
const OPPOSITES: [(&str, &str); 10] = [
    ("start", "stop"), ("start", "deallocate"), ("start", "poweroff"), ("resume", "pause"),
    ("resume", "suspend"), ("enable", "disable"), ("activate", "deactivate"), ("register", "unregister"),
    ("add", "remove"), ("attach", "detach"),
];

/// If the call is one of such a pair: a URL that stands for both, and what the call does.
pub(super) fn of(cx: &Context<'_>) -> Option<(Url, Change)> {
    let call = &cx.call;
    let action = access_policy_action(call).unwrap_or(call.action());
    let name = action.to_ascii_lowercase();
    let (on, rest) = OPPOSITES
        .into_iter()
        .find_map(|(on, off)| Some((on, name.strip_prefix(on).or(name.strip_prefix(off))?)))?;
    // A collection such as `addresses` only looks like an action.
    let is_create =
        call.method == Method::POST && clouds::conventions(cx.cloud).new_resource(cx).is_some();
    if is_create || cx.options.follows {
        return None;
    }
    let (acted_on, mut url) = (call.url.path().strip_suffix(action)?, call.url.clone());
    url.set_path(&format!("{acted_on}{on}{rest}"));

    // Two actions are opposites only if their bodies name the same things. Flags, defaults and the etag
    // name nothing, so they are left out.
    let is_subject =
        |(name, it): &(String, Value)| !it.is_boolean() && !is_default(it) && name != "etag";
    let subject = match call.json() {
        Some(Value::Object(fields)) => {
            Scope::hashed(Map::from_iter(fields.into_iter().filter(is_subject)))
        }
        _ if call.bytes().is_empty() => Scope::hashed(Map::new()),
        _ => Scope::hashed(call.bytes()),
    };
    Some(match name.starts_with(on) {
        true => (url, Change::TurnOn(subject)),
        false => (url, Change::TurnOff(subject)),
    })
}
