//! References from one resource to another, and the writes that they forbid.

use serde_json::Value;

use super::errors::MADE_UP;
use super::id::{GROUP, Id};
use super::inline;
use crate::error::CloudError;
use crate::store::{Reference, Resource, State, View};

/// The Compute types that count as targets. Every Network type does.
const COMPUTE_TARGETS: [&str; 2] = [
    "Microsoft.Compute/disks",
    "Microsoft.Compute/availabilitySets",
];

/// Properties whose ids do not keep their target from being deleted. Most are the read-only
/// reverse of a reference, which a client may write back.
const IGNORED: [&str; 8] = [
    "backendIPConfigurations",
    "creationData",
    "ipConfiguration",
    "osDisk",
    "remoteVirtualNetwork",
    "subnets",
    "tags",
    "virtualNetworkPeerings",
];

/// Finds the ids of other resources under `properties`, in fields such as `id` or `subnetId`.
pub(super) fn find(id: &Id, json: &Value) -> Vec<Reference> {
    let mut search = Search {
        own: id,
        found: Vec::new(),
    };
    for (property, value) in json["properties"].as_object().into_iter().flatten() {
        for item in value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
        {
            if is_reverse_reference(id, property, item) {
                continue;
            }
            // Azure names the sub-resource that has the reference, such as an IP configuration.
            let name = item["name"].as_str().filter(|_| value.is_array());
            let source = name.and_then(|name| id.child(property, name));
            search.visit(source.as_ref().unwrap_or(id), property, item);
        }
    }
    search.found
}

/// Whether `item` is from a Network resource's read-only list of what uses it.
///
/// A subnet's `ipConfigurations` is such a list. A NIC's is not, and its items have `properties`.
fn is_reverse_reference(id: &Id, property: &str, item: &Value) -> bool {
    id.is_in("Microsoft.Network")
        && matches!(property, "ipConfigurations" | "networkInterfaces")
        && item["properties"].is_null()
}

struct Search<'a> {
    own: &'a Id,
    found: Vec<Reference>,
}

impl Search<'_> {
    fn visit(&mut self, source: &Id, field: &str, value: &Value) {
        match value {
            _ if IGNORED.contains(&field) => {}
            Value::Object(fields) => {
                for (field, value) in fields {
                    self.visit(source, field, value);
                }
            }
            Value::Array(items) => items.iter().for_each(|it| self.visit(source, field, it)),
            Value::String(text)
                if field == "id" || field.ends_with("Id") || field.ends_with("ID") =>
            {
                self.found.extend(reference(self.own, source, text));
            }
            _ => {}
        }
    }
}

fn reference(own: &Id, source: &Id, text: &str) -> Option<Reference> {
    let id = Id::named(text).ok()?;
    let is_target = id.is_in("Microsoft.Network") || COMPUTE_TARGETS.iter().any(|it| id.is(it));
    if !is_target || id.top().key() == own.top().key() {
        return None;
    }
    // Other sub-resources, such as a load balancer's probes, are only JSON in their parent.
    let target = if inline::parent(&id).is_some() {
        id.key()
    } else {
        id.top().key()
    };
    Some(Reference {
        target,
        name: id.to_string(),
        source: source.to_string(),
    })
}

/// Refuses a write whose reference names a resource that is missing or not in a succeeded state.
pub(super) fn check_target(
    writer: &Id,
    reference: &Reference,
    view: View<'_>,
) -> Result<(), CloudError> {
    let Reference { name, source, .. } = reference;
    let state = match view.get(&reference.target) {
        None if writer.is_in("Microsoft.Compute") => {
            let message = format!("Resource {name} not found.");
            return Err(CloudError::new(404, "NotFound", message).naming(&[name]));
        }
        None => {
            let message = format!(
                "Resource {name} referenced by resource {source} was not found. Please make sure \
                 that the referenced resource exists, and that both resources are in the same region."
            );
            let error = CloudError::new(400, "InvalidResourceReference", message);
            return Err(error.naming(&[name, source]));
        }
        Some(target) if target.state == State::Deleting => "Deleting",
        Some(target) if target.running.is_some() => "Updating",
        Some(target) if target.failure.is_some() => "Failed",
        Some(_) => return Ok(()),
    };
    let message = format!(
        "Cannot proceed with operation because resource {name} used by resource {source} is not in \
         Succeeded state. Resource is in {state} state."
    );
    Err(CloudError::new(400, "ReferencedResourceNotProvisioned", message).naming(&[name, source]))
}

/// Refuses to delete a resource that another refers to, directly or through one of its children.
pub(super) fn check_unused(key: &str, view: View<'_>) -> Result<(), CloudError> {
    let Some((user, reference)) = view.users_of(key).next() else {
        return Ok(());
    };
    let target = view
        .get(&reference.target)
        .map(|target| Id::parse(&target.name));
    match target.unwrap_or_else(|| Id::parse(&reference.name)) {
        Ok(target) => Err(in_use(&target, user, reference)),
        Err(_) => Ok(()),
    }
}

/// The error that a group's delete ends with if something outside it uses something inside it.
pub(super) fn group_failure(group: &Id, view: View<'_>) -> Option<CloudError> {
    let (user, reference) = group
        .is(GROUP)
        .then(|| view.users_of(&group.key()).next())??;
    let (name, used, user) = (group.name(), &reference.name, &*user.name);
    let message = format!(
        "Deletion of resource group '{name}' failed as resources with identifiers '{used}' could \
         not be deleted. It is in use by {user}."
    );
    Some(CloudError::new(409, "ResourceGroupDeletionBlocked", message).naming(&[name, used, user]))
}

pub(super) fn in_use(target: &Id, user: &Resource, reference: &Reference) -> CloudError {
    let (id, name) = (&*target.to_string(), target.name());
    let (user, source) = (&*user.name, &*reference.source);
    let word = target.kind().rsplit('/').next().unwrap_or_default();
    let (status, code, message, names) = match &*word.to_lowercase() {
        "networkinterfaces" => {
            let message = format!("Network Interface {id} is used by existing resource {user}.");
            (400, "NicInUse", message, [id, user])
        }
        "subnets" => {
            let message = format!(
                "Subnet {name} is in use by {source} and cannot be deleted. In order to delete the \
                 subnet, delete all the resources within the subnet."
            );
            (400, "InUseSubnetCannotBeDeleted", message, [name, source])
        }
        "publicipaddresses" => {
            let message = format!(
                "Public IP address {id} can not be deleted since it is still allocated to resource \
                 {source}."
            );
            (400, "PublicIPAddressCannotBeDeleted", message, [id, source])
        }
        "networksecuritygroups" => {
            let message = format!(
                "Network security group {id} cannot be deleted because it is in use by the \
                 following resources: {user}."
            );
            (
                400,
                "InUseNetworkSecurityGroupCannotBeDeleted",
                message,
                [id, user],
            )
        }
        "disks" => {
            let message = format!("Disk {name} is attached to VM {user}.");
            (409, "OperationNotAllowed", message, [name, user])
        }
        // No real wording is on record for the other types, so this follows Network's pattern.
        _ => {
            let message =
                format!("Resource {id} is in use by {source} and cannot be deleted. {MADE_UP}");
            (400, "InUseResourceCannotBeDeleted", message, [id, source])
        }
    };
    CloudError::new(status, code, message).naming(&names)
}
