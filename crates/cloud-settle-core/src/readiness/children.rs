//! The children that a parent holds inline, such as a network's subnets.
//!
//! A PUT of the parent replaces them all. So a PUT that is sent again could drop the child that
//! another write has added, or bring back the one that it has removed.

use std::collections::BTreeMap;

use serde_json::Value;

use super::compare::{Shown, shows_value};
use super::words::{WordKind, word_kind};
use crate::http::json;
use crate::model::Status;

/// The lists that a PUT empties by leaving them out. Any other counts only if the PUT has it.
#[rustfmt::skip]
const REPLACED: [&str; 6] = [
    "accessPolicies", "backendAddressPools", "inboundNatRules", "routes", "securityRules", "subnets",
];
/// Beyond this many, a PUT's intended changes are not told from another writer's.
const MAX_CHANGES: usize = 256;

/// A child that a PUT would change.
pub(crate) struct Child {
    /// Its list and its name, as in `subnets/a`.
    pub(crate) path: String,
    /// Another write is making or has made a change to it, which the PUT would undo.
    pub(crate) is_contested: bool,
}

impl Child {
    pub(crate) fn digest(&self) -> u32 {
        digest(&self.path)
    }
}

/// A write of one child, by another call of the same client.
#[derive(Clone, Copy, Debug)]
pub struct ChildWrite {
    digest: u32,
    removes: bool,
}

impl ChildWrite {
    pub(crate) fn new(list: &str, name: &str, removes: bool) -> Self {
        let digest = digest(&format!("{list}/{name}"));
        Self { digest, removes }
    }
}

/// The digest of a child's path. Tokens store it, so it must stay the same from one release to the next.
fn digest(path: &str) -> u32 {
    let bytes = path.bytes().map(|it| it.to_ascii_lowercase());
    bytes.fold(0, |sum: u32, it| {
        sum.wrapping_mul(16_777_619) ^ u32::from(it)
    })
}

/// The children that a PUT of `written` would add or drop, given a `read` of the parent. Of those that
/// the client's `own` writes have changed, it also gives the ones whose content it would change.
pub(crate) fn changed_by(written: &Value, read: &Value, own: &[ChildWrite]) -> Vec<Child> {
    let (written, mut changed) = (&written["properties"], Vec::new());
    for (list, present) in read["properties"].as_object().into_iter().flatten() {
        let is_written = written[list].is_array();
        if !is_written && !REPLACED.contains(&&**list) {
            continue;
        }
        let path = |name: &str| format!("{list}/{name}");
        let own_writes = |name: &str| {
            let digest = digest(&path(name));
            own.iter().filter(move |it| it.digest == digest)
        };
        let mut add = |name: &str, is_contested| {
            changed.push(Child {
                path: path(name),
                is_contested,
            })
        };
        let mut wanted: BTreeMap<_, _> = named(&written[list]).collect();
        // A list of bare ids is read-only, so a PUT that leaves it out drops nothing. A security group's
        // `subnets` is such a list: it shows which subnets use the group.
        let is_reference = |child: &Value| child.as_object().is_some_and(|it| it.keys().eq(["id"]));
        for (name, child) in named(present).filter(|it| is_written || !is_reference(it.1)) {
            let state = json::text(child, "properties.provisioningState");
            let state = state.or(json::text(child, "provisioningState"));
            let is_at_work = state.map(word_kind) == Some(WordKind::InProgress);
            match (wanted.remove(&name), Status::word(state).is_deleting()) {
                (Some(_), true) => add(&name, true),
                (Some(wanted), false) => {
                    if own_writes(&name).next().is_some()
                        && shows_value(wanted, child) == Shown::Differs
                    {
                        add(&name, true);
                    }
                }
                (None, true) => add(&name, false),
                (None, false) => add(&name, is_at_work || own_writes(&name).any(|it| !it.removes)),
            }
        }
        for name in wanted.keys() {
            add(name, own_writes(name).any(|it| it.removes));
        }
    }
    changed.sort_by_key(|it| !it.is_contested);
    changed.truncate(MAX_CHANGES);
    changed
}

/// The children in a list, each with its name in lower case.
pub(crate) fn named(list: &Value) -> impl Iterator<Item = (String, &Value)> {
    list.as_array().into_iter().flatten().filter_map(|child| {
        let id = json::text(child, "id").and_then(|it| it.rsplit('/').next());
        let name = json::text(child, "name")
            .or(json::text(child, "objectId"))
            .or(id)?;
        Some((name.to_lowercase(), child))
    })
}
