//! References from Compute and GKE resources to Compute resources, and the writes that they forbid.

use serde_json::Value;

use super::name::{Family, Name, singular};
use super::{errors, existence};
use crate::error::CloudError;
use crate::store::{Reference, State, View};

/// The fields that name another resource, by URL or by relative name.
#[rustfmt::skip]
const FIELDS: [&str; 11] = [
    "backendService", "defaultService", "group", "healthChecks", "instanceTemplate", "network",
    "router", "service", "source", "subnetwork", "urlMap",
];

/// Fields that are not searched: they hold the user's own keys, or links that block no delete.
const IGNORED: [&str; 5] = [
    "labels",
    "metadata",
    "nodePools",
    "peerings",
    "resourceLabels",
];

pub(super) fn find(name: &Name, json: &Value) -> Vec<Reference> {
    let mut found = Vec::new();
    if matches!(&*name.service, "compute" | "container") {
        visit(name, "resource", "", json, &mut found);
    }
    found
}

/// `path` is where `value` is, such as `resource.networkInterfaces[0].subnetwork`.
fn visit(own: &Name, path: &str, field: &str, value: &Value, found: &mut Vec<Reference>) {
    // No real field has a path this long, and each level below would copy it.
    const MAX_PATH: usize = 256;
    match value {
        _ if IGNORED.contains(&field) || path.len() > MAX_PATH => {}
        Value::Object(fields) => {
            for (field, value) in fields {
                visit(own, &format!("{path}.{field}"), field, value, found);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                visit(own, &format!("{path}[{index}]"), field, item, found);
            }
        }
        Value::String(text) if FIELDS.contains(&field) => {
            found.extend(resolve(own, field, text).map(|name| Reference {
                target: format!("compute:{name}"),
                name,
                source: path.to_owned(),
            }));
        }
        _ => {}
    }
}

/// The relative name of the resource that `text` names, unless it names none or a default one.
fn resolve(own: &Name, field: &str, text: &str) -> Option<String> {
    let project = own.project();
    let relative = text.find("projects/").map_or(text, |start| &text[start..]);
    let name = match (&relative.split('/').collect::<Vec<_>>()[..], field) {
        // Every project has a `default` network, with a `default` subnetwork in each region.
        ([.., "default"], "network" | "subnetwork") | ([.., ""], _) => return None,
        (["projects", _, "global", _, _] | ["projects", _, "regions" | "zones", _, _, _], _) => {
            relative.to_owned()
        }
        (["global", _, _] | ["regions" | "zones", _, _, _], _) => {
            format!("projects/{project}/{relative}")
        }
        ([id], "network") => format!("projects/{project}/global/networks/{id}"),
        ([id], "subnetwork") => format!(
            "projects/{project}/regions/{}/subnetworks/{id}",
            own.region()?
        ),
        _ => return None,
    };
    Some(name)
}

/// Refuses a write whose reference names a resource that is missing or has an operation running.
pub(super) fn check_target(
    writer: &Name,
    reference: &Reference,
    view: View<'_>,
) -> Result<(), CloudError> {
    match view.state(&reference.target) {
        State::Live => Ok(()),
        State::Absent if existence::is_made_with_another(&reference.target, view) => Ok(()),
        State::Absent => Err(missing(writer, reference)),
        _ => Err(errors::not_ready(&reference.name)),
    }
}

fn missing(writer: &Name, Reference { name, source, .. }: &Reference) -> CloudError {
    let (kind, id) = kind_and_id(name);
    match (writer.family, &*kind) {
        (Family::Gke, "network") => {
            let project = name.split('/').nth(1).unwrap_or_default();
            let message = format!("Project \"{project}\" has no network named \"{id}\".");
            CloudError::new(400, "INVALID_ARGUMENT", message).naming(&[project, id])
        }
        (Family::Gke, _) => {
            let message = format!("Subnetwork \"{name}\" is not valid for the cluster's network.");
            CloudError::new(400, "INVALID_ARGUMENT", message).naming(&[name])
        }
        _ if writer.collection() == "instances" && matches!(&*kind, "network" | "subnetwork") => {
            let message = format!(
                "Invalid value for field '{source}': '{name}'. The referenced {kind} resource \
                 cannot be found."
            );
            CloudError::new(400, "invalid", message).naming(&[name])
        }
        _ => {
            let message = format!("The resource '{name}' was not found");
            CloudError::new(404, "notFound", message).naming(&[name])
        }
    }
}

/// Refuses to delete a resource that another refers to.
pub(super) fn check_unused(name: &Name, view: View<'_>) -> Result<(), CloudError> {
    let Some((user, reference)) = view.users_of(&name.key()).next() else {
        return Ok(());
    };
    let (used, user) = (&*reference.name, &*user.name);
    let (kind, _) = kind_and_id(used);
    let message = format!("The {kind} resource '{used}' is already being used by '{user}'");
    Err(CloudError::new(400, "resourceInUseByAnotherResource", message).naming(&[used, user]))
}

fn kind_and_id(relative_name: &str) -> (String, &str) {
    let mut segments = relative_name.rsplit('/');
    let id = segments.next().unwrap_or_default();
    (singular(segments.next().unwrap_or_default()), id)
}
