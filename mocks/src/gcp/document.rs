//! Turns a resource's JSON into what the store keeps, and back.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::name::{Family, Name};
use super::references;
use crate::json;
use crate::store::{Change, Document, Leftover, Resource, Step, Steps, View};

/// The change that gives one resource this JSON.
pub(super) fn put_step(name: &Name, json: Value, view: View<'_>) -> Step {
    let leftover = match name.family {
        Family::Compute => Leftover::Nothing,
        _ => Leftover::Broken,
    };
    let exists = name.kind().is_implicit || view.get(&name.key()).is_some();
    name.step(Change::put(document(name, json), exists, leftover))
}

/// The changes that give a resource this JSON. A cluster's `nodePools` become its children.
pub(crate) fn put_steps(name: &Name, mut json: Value, view: View<'_>) -> Steps {
    let listed = name
        .is_cluster()
        .then(|| json::take(&mut json, &["nodePools"]))
        .flatten();
    let mut children = Vec::new();
    if let Some(listed) = listed {
        let named = |pool| {
            Some((
                json::get(pool, &["name"])
                    .as_str()
                    .filter(|it| !it.is_empty())?,
                pool,
            ))
        };
        let listed: BTreeMap<_, _> = json::items(&listed).iter().filter_map(named).collect();
        let pool = |id| name.child("nodePools").child(id);
        let dropped = node_pools(name, view).filter(|it| !listed.contains_key(it.short_name()));
        children
            .extend(dropped.map(|it| pool(it.short_name()).step(Change::Delete { retain: None })));
        for (id, json) in listed {
            let (pool, json) = (pool(id), json.clone());
            if view.get(&pool.key()).is_none_or(|old| *old.json() != json) {
                children.push(put_step(&pool, json, view));
            }
        }
    }
    let target = put_step(name, json, view);
    Steps { target, children }
}

fn document(name: &Name, json: Value) -> Document {
    let kind = name.kind();
    let mut json = if json.is_object() { json } else { json!({}) };
    // A client that writes back what it has read sends these, to no effect.
    let is_kept = |field: &str| matches!(field, "expireTime" | "projectNumber");
    let mut added: Vec<_> = kind
        .shows
        .iter()
        .copied()
        .filter(|it| !is_kept(it))
        .collect();
    added.extend((!kind.kind.is_empty()).then_some("kind"));
    if name.family == Family::Compute {
        added.extend(["metadata.fingerprint", "tags.fingerprint"]);
    }
    let state = json::at(&json, kind.state).as_str();
    if state.is_some_and(|it| kind.words.contains(it)) {
        added.push(kind.state);
    }
    for field in added {
        json::set_at(&mut json, field, Value::Null);
    }
    let cluster = (name.family == Family::Gke)
        .then(|| name.ancestors().next())
        .flatten();
    Document {
        references: references::find(name, &json),
        inline_in: cluster.map(|cluster| cluster.key()),
        retained_for: None,
        json,
    }
}

/// The node pools that a cluster shows inline. Any other resource has none.
pub(super) fn node_pools<'a>(
    cluster: &Name,
    view: View<'a>,
) -> impl Iterator<Item = &'a Resource> + use<'a> {
    let members = view.members(&format!("{}/nodePools", cluster.key()), "");
    members
        .map(|(_, pool)| pool)
        .filter(|it| it.document.inline_in.is_some())
}

/// A resource's stored JSON, with that of a cluster's node pools.
pub(crate) fn stored_json(name: &Name, view: View<'_>) -> Option<Value> {
    let mut json = view.get(&name.key())?.json().clone();
    let named = |pool: &Resource| json::merged(pool.json(), &json!({"name": pool.short_name()}));
    let pools: Vec<_> = node_pools(name, view).map(named).collect();
    if !pools.is_empty() {
        json::set(&mut json, &["nodePools"], pools.into());
    }
    Some(json)
}
