//! Turns a resource's JSON into what the store keeps, and back.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::name::{Family, Name};
use super::{guards, references};
use crate::json;
use crate::settings::Settings;
use crate::store::{Change, Document, Leftover, Resource, Steps, View};

/// The changes that give a resource this JSON. A cluster's `nodePools` become its children.
pub(crate) fn put_steps(
    name: &Name,
    mut json: Value,
    settings: &Settings,
    view: View<'_>,
) -> Steps {
    let exists = |name: &Name| view.get(&name.key()).is_some();
    let step = |name: &Name, document| {
        let leftover = if name.family == Family::Compute {
            Leftover::Nothing
        } else {
            Leftover::Broken
        };
        name.step(Change::put(document, exists(name), leftover))
    };
    if !settings.strict {
        return step(name, json.into()).into();
    }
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
                children.push(step(&pool, strict_document(&pool, json)));
            }
        }
    }
    let target = step(name, strict_document(name, json));
    Steps { target, children }
}

fn strict_document(name: &Name, mut json: Value) -> Document {
    // A client that writes back what it has read sends these, to no effect.
    let added_by_reads: &[&str] = match name.family {
        Family::Compute | Family::Gke => &[
            "kind",
            "selfLink",
            "status",
            "creationTimestamp",
            "createTime",
        ],
        Family::Sql => &["kind", "selfLink", "state", "createTime"],
        Family::Longrunning => &["state", "createTime"],
        Family::BigQuery => &[],
    };
    for path in added_by_reads.chunks(1).chain(guards::PATHS) {
        json::take(&mut json, path);
    }
    let cluster = name.ancestors().next().filter(Name::is_cluster);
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
    let members = view.members(&cluster.child("nodePools").key(), "");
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
