//! The children that a parent holds inline, such as a network's subnets.
//!
//! A PUT of the parent replaces them all. So a PUT that has waited for another operation could drop
//! the child that it added, or bring back the one that it removed.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{ResourceId, Target};
use crate::http::json;
use crate::model::Status;
use crate::readiness::words::{WordKind, word_kind};

/// The lists that a PUT empties by leaving them out. Any other counts only if the PUT has it.
#[rustfmt::skip]
const REPLACED: [&str; 6] = [
    "accessPolicies", "backendAddressPools", "inboundNatRules", "routes", "securityRules", "subnets",
];
/// Beyond this many, a PUT's intended changes are not told from another writer's.
const MAX_CHANGES: usize = 256;

/// A child that a PUT would add or drop.
pub(crate) struct Child {
    /// Its list and its name, as in `subnets/a`.
    pub(crate) path: String,
    /// An operation is adding what the PUT would drop, or removing what the PUT would keep.
    pub(crate) is_contested: bool,
}

impl Child {
    /// Tokens store this, so it must stay the same from one release to the next.
    pub(crate) fn digest(&self) -> u32 {
        let bytes = self.path.bytes().map(|it| it.to_ascii_lowercase());
        bytes.fold(0, |sum: u32, it| {
            sum.wrapping_mul(16_777_619) ^ u32::from(it)
        })
    }
}

/// The children that a PUT of `written` would change, given a `read` of the parent.
pub(crate) fn changed_by(written: &Value, read: &Value) -> Vec<Child> {
    let (written, mut changed) = (&written["properties"], Vec::new());
    for (list, present) in read["properties"].as_object().into_iter().flatten() {
        if !written[list].is_array() && !REPLACED.contains(&&**list) {
            continue;
        }
        let mut wanted: BTreeSet<_> = named(&written[list]).map(|it| it.0).collect();
        let mut add = |name, is_contested| {
            let path = format!("{list}/{name}");
            changed.push(Child { path, is_contested });
        };
        for (name, child) in named(present) {
            let state = json::text(child, "properties.provisioningState");
            let state = state.or(json::text(child, "provisioningState"));
            match (wanted.remove(&name), Status::word(state).is_deleting()) {
                (true, false) => {}
                (true, true) => add(name, true),
                (false, true) => add(name, false),
                (false, false) => add(name, state.map(word_kind) == Some(WordKind::InProgress)),
            }
        }
        wanted.into_iter().for_each(|name| add(name, false));
    }
    changed.sort_by_key(|it| !it.is_contested);
    changed.truncate(MAX_CHANGES);
    changed
}

/// Whether a PUT of `body` to `parent` would drop the child that another write has made, or bring
/// back the one that it has removed.
pub(super) fn would_undo(parent: &ResourceId<'_>, body: &Value, write: &Target) -> bool {
    let written = &body["properties"];
    let lists = written.as_object().into_iter().flatten();
    let lists = lists
        .filter(|(_, it)| it.is_array())
        .map(|(name, _)| &**name);
    let mut lists = lists.chain(REPLACED);
    let Some(list) = lists.find(|it| write.collection == Some(parent.key_below(&[it]))) else {
        return false;
    };
    let mut kept = named(&written[list]);
    write.removes == kept.any(|(name, _)| write.id == Some(parent.key_below(&[list, &name])))
}

fn named(list: &Value) -> impl Iterator<Item = (String, &Value)> {
    list.as_array().into_iter().flatten().filter_map(|child| {
        let id = json::text(child, "id").and_then(|it| it.rsplit('/').next());
        let name = json::text(child, "name")
            .or(json::text(child, "objectId"))
            .or(id)?;
        Some((name.to_lowercase(), child))
    })
}
