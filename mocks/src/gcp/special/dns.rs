//! Cloud DNS: the records that a zone starts with, changes to records, and operations.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::error::CloudError;
use crate::gcp::name::{Name, operation_name};
use crate::gcp::{document, errors};
use crate::json;
use crate::store::{Change, Operation, Step, View};

const NAME_SERVERS: [&str; 2] = [
    "ns-cloud-a1.googledomains.com.",
    "ns-cloud-a2.googledomains.com.",
];

/// The name of a record set, which has two ids: its own name and its type.
pub(super) fn record_name(zone: &Name, record: &Value) -> Option<Name> {
    let id = |field| json::at(record, field).as_str().filter(|it| !it.is_empty());
    Some(zone.child("rrsets").child(id("name")?).child(id("type")?))
}

/// Whether a key is of a record of the types that a zone has when it is empty.
pub(in crate::gcp) fn is_zone_record(key: &str) -> bool {
    key.starts_with("dns:") && (key.ends_with("/NS") || key.ends_with("/SOA"))
}

/// A public zone shows no private settings, although Terraform's provider sends empty ones.
pub(super) fn zone_fields(zone: &Value) -> Value {
    match zone["visibility"].as_str() {
        Some("private") => json!({"nameServers": NAME_SERVERS}),
        _ => {
            json!({"nameServers": NAME_SERVERS, "visibility": "public", "privateVisibilityConfig": null})
        }
    }
}

pub(super) fn zone_records(zone: &Name, json: &Value, view: View<'_>) -> Vec<Step> {
    let authority = format!(
        "{} cloud-dns-hostmaster.google.com. 1 21600 3600 259200 300",
        NAME_SERVERS[0]
    );
    let records = [("NS", json!(NAME_SERVERS)), ("SOA", json!([authority]))]
        .map(|(kind, data)| json!({"name": json["dnsName"], "type": kind, "ttl": 21600, "rrdatas": data}));
    let step = |record: Value| {
        Some(document::put_step(
            &record_name(zone, &record)?,
            record,
            view,
        ))
    };
    records.into_iter().filter_map(step).collect()
}

/// What a change does to the zone's records. One that is both deleted and added is replaced.
pub(super) fn apply_change(
    change: &Name,
    json: &Value,
    view: View<'_>,
) -> Result<Vec<Step>, CloudError> {
    let zone = change.parent().parent();
    let name = |record| {
        record_name(&zone, record)
            .ok_or_else(|| errors::invalid("A record set needs a name and a type."))
    };
    let mut steps = BTreeMap::new();
    for record in json::items(&json["deletions"]) {
        let name = name(record)?;
        view.get(&name.key())
            .ok_or_else(|| errors::not_found(&name))?;
        steps.insert(name.key(), name.step(Change::Delete { retain: None }));
    }
    for record in json::items(&json["additions"]) {
        let name = name(record)?;
        let step = document::put_step(&name, record.clone(), view);
        if steps.insert(name.key(), step).is_none() && view.get(&name.key()).is_some() {
            return Err(errors::already_exists(&name));
        }
    }
    Ok(steps.into_values().collect())
}

pub(in crate::gcp) fn operation(operation: &Operation, view: View<'_>) -> Value {
    json!({
        "kind": "dns#operation",
        "id": operation_name(operation.id),
        "type": "UPDATE",
        "status": if operation.ended.is_some() { "done" } else { "pending" },
        "startTime": view.date(operation.started),
    })
}
