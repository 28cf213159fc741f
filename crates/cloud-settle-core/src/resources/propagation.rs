//! Changes that take minutes to spread: an API that is switched on, and a role that is granted.
//!
//! Such a write is recorded under the keys that a refusal which it could explain will look for.

use std::time::Duration;

use http::Method;
use serde_json::Value;

use super::mentions::{Mention, words};
use super::resource_id::ResourceId;
use crate::model::{Cloud, Scope, times};
use crate::protocols::Context;

const SWITCHES: [&str; 3] = ["register", "enable", "batchEnable"];
/// The collections whose members grant something, in lower case.
#[rustfmt::skip]
const GRANTS: [&str; 7] = [
    "accesspolicies", "approleassignedto", "approleassignments", "roleassignments", "roledefinitions",
    "roles", "sqlroleassignments",
];
/// The most services that one request is taken to switch on.
const MAX_SERVICES: usize = 20;

/// The keys under which a write is recorded, if it switches something on or grants something.
pub(super) fn keys(cx: &Context<'_>, own: &ResourceId<'_>) -> Vec<Scope> {
    let call = &cx.call;
    if SWITCHES.contains(&call.action()) {
        let body = call.json().unwrap_or_default();
        let listed = body["serviceIds"].as_array().into_iter().flatten();
        let names = listed.filter_map(Value::as_str).take(MAX_SERVICES);
        return (names.chain([own.name()]).map(|it| switch(own, it))).collect();
    }
    let is_grant = call.action() == "setIamPolicy"
        || (call.method == Method::PUT && call.segments().next_back() == Some("iam"))
        || (call.segments().rev().take(2)).any(|it| GRANTS.contains(&&*it.to_ascii_lowercase()));
    match own.account() {
        _ if !is_grant || cx.deletes() => Vec::new(),
        None => vec![above_accounts(cx)],
        // A grant on one of a project's resources, such as a service account, serves its others.
        Some(project) if cx.cloud == Cloud::Gcp => vec![grant(project), anywhere(cx)],
        Some(_) => vec![grant(own.parent_key()), anywhere(cx)],
    }
}

/// The writes that could have switched on what an error says is off.
pub(super) fn switches(
    cx: &Context<'_>,
    own: &ResourceId<'_>,
    messages: &[String],
) -> Vec<(Scope, Duration)> {
    let named = words(messages).flat_map(|it| it.split('/'));
    let names = named.chain(cx.call.segments()).chain([cx.call.host()]);
    (names.map(|it| (switch(own, it), times::SWITCH_SPREAD))).collect()
}

/// The writes that could have granted what a call was denied: on its own resource, on one that it
/// or its error names, or on anything above those.
pub(super) fn grants(
    cx: &Context<'_>,
    own: &ResourceId<'_>,
    named: &[Mention],
) -> Vec<(Scope, Duration)> {
    let scopes = own
        .lineage()
        .chain(named.iter().flat_map(|it| it.keys.iter().copied()));
    // The URL of a data plane does not show which subscription or project it belongs to.
    let unplaced = own.account().is_none().then(|| anywhere(cx));
    let near = scopes.map(grant).chain(unplaced);
    let above = match cx.cloud {
        Cloud::Gcp => times::GRANT_SPREAD,
        _ => times::MANAGEMENT_GROUP_SPREAD,
    };
    (near
        .map(|it| (it, times::GRANT_SPREAD))
        .chain([(above_accounts(cx), above)]))
    .collect()
}

/// Google checks the project that pays for a call, which need not be the one in its URL.
fn switch(own: &ResourceId<'_>, name: &str) -> Scope {
    Scope::of(["switch", own.subscription().unwrap_or_default(), name])
}

fn grant(scope: Scope) -> Scope {
    Scope::hashed(("grant", scope))
}

/// A grant on a management group, a folder or the like. No URL shows what lies below it.
fn above_accounts(cx: &Context<'_>) -> Scope {
    Scope::hashed(("grant above", cx.cloud == Cloud::Gcp))
}

fn anywhere(cx: &Context<'_>) -> Scope {
    Scope::hashed(("any grant", cx.cloud == Cloud::Gcp))
}
