//! Kubernetes Engine's operations and links, and the update of a cluster.

use serde_json::{Value, json};

use super::name::{Name, is_zone, operation_name, project_number};
use super::request::GcpRequest;
use super::table::Role;
use super::{actions, envelope};
use crate::error::CloudError;
use crate::json::{self, without_nulls};
use crate::store::{Key, Operation, Resource, View};

/// Returns the cluster's key, if a cluster that runs `limit` operations has room for one on `name`.
pub(super) fn admit(name: &Name, limit: usize, view: View<'_>) -> Result<Key, CloudError> {
    let cluster = name.top();
    let (key, scope) = (name.key(), cluster.key());
    let running: Vec<_> = view.running_in(&scope).collect();
    let clashes = |other: &Operation| {
        let other = &other.target().key;
        key == scope || *other == scope || *other == key
    };
    match (running.first(), running.iter().find(|other| clashes(other))) {
        (Some(blocker), _) if limit == 1 => Err(blocked(blocker, cluster.id())),
        (_, Some(blocker)) => {
            let blocker = operation_name(blocker.id);
            let message = format!("Cluster is running incompatible operation {blocker}.");
            Err(CloudError::new(400, "CLUSTER_ALREADY_HAS_OPERATION", message).naming(&[&blocker]))
        }
        _ if running.len() >= limit => {
            let cluster = cluster.id();
            let message = format!(
                "Too many operations: cluster \"{cluster}\" hits the concurrent operations quota \
                 {limit}, please try again later."
            );
            Err(CloudError::new(429, "RESOURCE_EXHAUSTED", message).naming(&[cluster]))
        }
        _ => Ok(scope),
    }
}

fn blocked(blocker: &Operation, cluster: &str) -> CloudError {
    let doing = match blocker.plan.label.as_str() {
        "CREATE_NODE_POOL" => "creating a node pool for",
        "DELETE_NODE_POOL" => "deleting a node pool for",
        "UPGRADE_NODES" => "upgrading",
        _ => "operating on",
    };
    let blocker = operation_name(blocker.id);
    let message = format!(
        "Operation {blocker} is currently {doing} cluster {cluster}. Please wait and try again \
         once it is done."
    );
    CloudError::new(400, "FAILED_PRECONDITION", message).naming(&[&blocker, cluster])
}

pub(super) fn operation_type(request: &GcpRequest<'_>) -> String {
    let name = &request.name;
    let word = match (request.role(), name.verb.as_deref(), name.is_cluster()) {
        (Role::Create, _, true) => "CREATE_CLUSTER",
        (Role::Create, _, false) => "CREATE_NODE_POOL",
        (Role::Delete, _, true) => "DELETE_CLUSTER",
        (Role::Delete, _, false) => "DELETE_NODE_POOL",
        (_, Some("setSize"), _) => "SET_NODE_POOL_SIZE",
        (_, Some("setManagement"), _) => "SET_NODE_POOL_MANAGEMENT",
        (_, _, true) => "UPDATE_CLUSTER",
        (_, _, false) => "UPGRADE_NODES",
    };
    word.to_owned()
}

/// A link to the resource `name`, or to `rest` in that resource's location.
///
/// GKE's links have the project's number, and `zones` for a zonal cluster.
pub(super) fn link(request: &GcpRequest<'_>, name: &str, rest: Option<&str>) -> String {
    let mut parts = name.splitn(5, '/').skip(1);
    let mut next = || parts.next().unwrap_or_default();
    let (project, _, location, own_rest) = (next(), next(), next(), next());
    let word = if is_zone(location) {
        "zones"
    } else {
        "locations"
    };
    format!(
        "{}/{}/projects/{}/{word}/{location}/{}",
        request.origin_or("https://container.googleapis.com"),
        request.name.root,
        project_number(project),
        rest.unwrap_or(own_rest)
    )
}

/// What a cluster shows beside the fields in the table, as a merge patch.
pub(super) fn cluster_fields(name: &Name, cluster: &Resource) -> Value {
    let (project, region) = (name.project(), name.region().unwrap_or_default());
    // However the create spelt them, these are shown as relative names.
    let named = |field: &str, collection: &str| {
        let mut references = cluster.document.references.iter();
        let own = references.find(|it| it.source.strip_prefix("resource.") == Some(field));
        own.map_or_else(
            || format!("projects/{project}/{collection}/default"),
            |it| it.name.clone(),
        )
    };
    json!({
        "location": name.location(),
        "zone": name.location(),
        "networkConfig": {
            "network": named("network", "global/networks"),
            "subnetwork": named("subnetwork", &format!("regions/{region}/subnetworks")),
        },
    })
}

/// Applies a `ClusterUpdate`, in which `desiredFoo` sets the cluster's `foo`.
///
/// # Errors
///
/// If it is not one.
pub(super) fn updated_cluster(old: &Value, update: &Value) -> Result<Value, String> {
    const WRONG_SHAPE: &str = "a cluster's update is {\"update\": {\"desired…\": …}}";
    let mut cluster = old.clone();
    for (field, value) in actions::changes(update.is_object().then_some(update).ok_or(WRONG_SHAPE)?)
    {
        let wanted = field.strip_prefix("desired").ok_or(WRONG_SHAPE)?;
        let name = match wanted.split_at_checked(1).ok_or(WRONG_SHAPE)? {
            _ if matches!(wanted, "MasterVersion" | "NodeVersion") => format!("current{wanted}"),
            (initial, rest) => initial.to_lowercase() + rest,
        };
        json::set(&mut cluster, &[&name], value.clone());
    }
    Ok(cluster)
}

pub(super) fn operation(request: &GcpRequest<'_>, operation: &Operation, view: View<'_>) -> Value {
    let (name, target) = (operation_name(operation.id), &operation.target().name);
    without_nulls(&json!({
        "name": name,
        "operationType": operation.plan.label,
        "status": if operation.ended.is_some() { "DONE" } else { "RUNNING" },
        "zone": target.split('/').nth(3),
        "selfLink": link(request, target, Some(&format!("operations/{name}"))),
        "targetLink": link(request, target, None),
        "startTime": view.date(operation.started),
        "endTime": operation.ended.map(|at| view.date(at)),
        "statusMessage": operation.error().map(|error| &error.message),
        "error": operation.error().map(|error| envelope::rpc_status(&request.name, error)),
    }))
}
