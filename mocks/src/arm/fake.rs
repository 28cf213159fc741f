//! Resource Manager's settings, and what it keeps outside the store.

use std::collections::HashSet;

use serde_json::Value;

use super::id::Id;
use super::key_vault::{self, SoftDelete, VaultNames};
use super::throttle::Throttle;
use super::{inline, references, table};
use crate::json;
use crate::store::{Change, Document, Leftover, Steps, View};
use crate::timing::Timings;

/// What a read adds. A client that writes back what it has read sends these, to no effect.
const READ_ONLY: [&[&str]; 6] = [
    &["id"],
    &["name"],
    &["type"],
    &["etag"],
    &["systemData"],
    &["properties", "provisioningState"],
];

#[derive(Debug, Default)]
pub(crate) struct ArmFake {
    pub(crate) timings: Timings,
    pub(crate) throttle: Throttle,
    /// Resource types, in lower case.
    pub(crate) types_without_etags: HashSet<String>,
    /// Resource types, in lower case.
    pub(crate) repeatable_types: HashSet<String>,
    pub(super) vault_names: VaultNames,
}

impl ArmFake {
    pub(super) fn has_etag(&self, id: &Id) -> bool {
        !self.types_without_etags.contains(&id.kind().to_lowercase())
    }

    /// The soft-delete settings of the key vault with this name, or the defaults if there is none.
    pub(crate) fn soft_delete_of_vault(&self, name: &str, view: View<'_>) -> SoftDelete {
        let vault = self.vault_names.find(name, view);
        SoftDelete::of(vault.map_or(&Value::Null, |vault| vault.json()))
    }

    /// The changes that give a resource this JSON, and its inline children theirs.
    pub(crate) fn put_steps(&mut self, id: &Id, mut json: Value, view: View<'_>) -> Steps {
        let exists = |id: &Id| view.get(&id.key()).is_some() || table::is_singleton(id);
        if id.is(key_vault::VAULT) {
            self.vault_names.note(id);
        }
        let listed = inline::take_children(id, &mut json, view);
        let dropped = (listed.dropped.iter()).map(|id| id.step(Change::Delete { retain: None }));
        let changed = listed.children.into_iter().filter_map(|(id, json)| {
            let document = document_of(&id, json);
            let is_same = view
                .get(&id.key())
                .is_some_and(|old| *old.json() == document.json);
            (!is_same).then(|| id.step(Change::put(document, exists(&id), Leftover::Nothing)))
        });
        Steps {
            target: id.step(Change::put(
                document_of(id, json),
                exists(id),
                Leftover::Broken,
            )),
            children: dropped.chain(changed).collect(),
        }
    }
}

fn document_of(id: &Id, mut json: Value) -> Document {
    for path in READ_ONLY {
        json::take(&mut json, path);
    }
    let is_vault = id.is(key_vault::VAULT);
    Document {
        references: references::find(id, &json),
        inline_in: inline::parent(id).map(|parent| parent.key()),
        retained_for: is_vault.then(|| SoftDelete::of(&json).retention).flatten(),
        json,
    }
}
