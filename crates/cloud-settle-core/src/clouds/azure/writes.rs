//! Which of Azure's calls write, and which make a resource.

use http::Method;

use super::id::ArmPath;
use super::{Azure, adds_or_takes_one};
use crate::clouds::writes::NewResource;
use crate::http::{Call, Link, text};
use crate::protocols::Context;
use crate::protocols::azure::is_graph;

/// Where resources have the time at which they were made.
pub(super) const CREATION_TIMES: [&str; 11] = [
    "systemData.createdAt",
    "properties.timeCreated",
    "properties.creationTime",
    "properties.creationDate",
    "properties.createdAt",
    "properties.createdOn",
    "properties.createdTime",
    "properties.createdDate",
    "createdTime",
    "createdDateTime",
    "attributes.created",
];

/// Whether a POST changes nothing, by the first word of its action.
pub(super) fn only_reads(azure: Azure, call: &Call<'_>) -> bool {
    let is_arm = azure == Azure::ResourceManager;
    let path = ArmPath::of(call);
    let action = match azure {
        Azure::ResourceManager => path.action(),
        // Elsewhere on the data plane, the last segment may be a name that a user chose.
        Azure::DataPlane => call
            .segments()
            .next_back()
            .filter(|_| is_graph(call.host())),
    };
    let words = text::words(action.unwrap_or_default());
    let words: Vec<_> = words.map(str::to_ascii_lowercase).collect();
    let is_in = |name: &str| (path.namespace()).is_some_and(|it| it.eq_ignore_ascii_case(name));
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [_, "or" | "and", ..] | ["check", "in" | "ins" | "out" | "outs", ..] => false,
        ["get" | "check", _, ..] => true,
        ["get" | "check" | "list" | "query", ..] => is_arm,
        ["resources"] => is_in("Microsoft.ResourceGraph"),
        // Actions are spelt in any case, as `listkeys`. Then only their first letters tell.
        [word] if is_arm => {
            let starts_with_any = |starts: &[&str]| starts.iter().any(|it| word.starts_with(it));
            starts_with_any(&["get", "list", "check", "query"])
                && !starts_with_any(&["getor", "listen", "checkin", "checkout", "checkpoint"])
        }
        _ => false,
    }
}

pub(super) fn new_resource(azure: Azure, cx: &Context<'_>) -> Option<NewResource> {
    let call = &cx.call;
    match *call.method {
        // With `comp`, a PUT to Storage writes a part of something that exists.
        Method::PUT if adds_or_takes_one(call) || call.parameter("comp").is_some() => None,
        Method::PUT => Some(NewResource::Named(Link::to_call(call))),
        // Graph's collections are plurals, and its actions begin with a verb such as `add`.
        Method::POST if azure == Azure::DataPlane && is_graph(call.host()) => {
            let verbs = ["add", "assign", "check", "get", "remove", "revoke", "set"];
            let is_collection =
                call.action().ends_with('s') && !verbs.contains(&&*call.action_verb());
            is_collection.then_some(NewResource::Unnamed)
        }
        _ => None,
    }
}
