//! What a few services do that their discovery documents say only in prose.

mod accounts;
mod dns;
mod versions;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

pub(super) use self::dns::{is_zone_record, operation as dns_operation};
pub(super) use self::versions::access;
use super::name::{Name, project_number};
use super::request::GcpRequest;
use super::{document, errors, gke};
use crate::error::CloudError;
use crate::json;
use crate::store::{Resource, Step, Steps, View};

/// The name that `latest`, or the like, stands for.
pub(super) fn resolve_alias(name: Name, view: View<'_>) -> Name {
    let resolved = match &*name.service {
        "iam" => accounts::resolve(&name, view),
        "secretmanager" => versions::resolve(&name, view),
        _ => None,
    };
    match resolved {
        Some(resolved) => Name {
            verb: name.verb,
            ..resolved
        },
        None => name,
    }
}

/// The name of a new resource, if it is not its collection's name and the id that was given.
pub(super) fn new_name(request: &GcpRequest<'_>, id: Option<&str>, view: View<'_>) -> Option<Name> {
    let (collection, body) = (&request.name, &request.body);
    Some(match (&*collection.service, collection.id()) {
        ("iam", "serviceAccounts") => collection.child(&accounts::email(id?, collection.project())),
        ("secretmanager", "versions") | ("cloudkms", "cryptoKeyVersions") | ("dns", "changes") => {
            collection.child(&(versions::last(collection, view) + 1).to_string())
        }
        ("dns", "rrsets") => dns::record_name(&collection.parent(), body)?,
        ("cloudresourcemanager", "tagBindings") => {
            let value = body["tagValue"]
                .as_str()
                .or(body["tagValueNamespacedName"].as_str())?;
            collection.child(&format!("{}/{value}", body["parent"].as_str()?))
        }
        // A connection is told from the others by its network, whose project is spelt in two ways.
        ("servicenetworking", "connections") => collection.child(id?.rsplit('/').next()?),
        _ => return None,
    })
}

/// What the server adds to the JSON of a create, as a merge patch.
pub(super) fn defaults(request: &GcpRequest<'_>) -> Value {
    let (name, sent) = (&request.name, request.sent_resource());
    match (&*name.service, name.collection()) {
        ("container", "clusters")
            if sent["nodePools"].is_null() && !sent["initialNodeCount"].is_null() =>
        {
            let pool = json!({"name": "default-pool", "initialNodeCount": sent["initialNodeCount"], "config": sent["nodeConfig"]});
            json!({"nodePools": [json::without_nulls(&pool)]})
        }
        ("storage", "b") => json!({
            "projectNumber": request.query("project").map(|it| project_number(&it)),
            "location": sent["location"].as_str().unwrap_or("US").to_uppercase(),
            "storageClass": sent["storageClass"].as_str().unwrap_or("STANDARD"),
        }),
        _ => json!({}),
    }
}

/// The other resources that a create adds, changes or removes.
pub(super) fn children(
    request: &GcpRequest<'_>,
    json: &Value,
    view: View<'_>,
) -> Result<Vec<Step>, CloudError> {
    let name = &request.name;
    Ok(match (&*name.service, name.collection()) {
        ("dns", "managedZones") => dns::zone_records(name, json, view),
        ("dns", "changes") => dns::apply_change(name, json, view)?,
        ("cloudkms", "cryptoKeys") if !request.flag("skipInitialVersionCreation") => {
            let first = name.child("cryptoKeyVersions").child("1");
            vec![document::put_step(
                &first,
                json::without_nulls(&json["versionTemplate"]),
                view,
            )]
        }
        _ => Vec::new(),
    })
}

/// What a read adds beside the fields in the table, as a merge patch.
pub(super) fn fields(
    request: &GcpRequest<'_>,
    name: &Name,
    stored: &Resource,
    view: View<'_>,
) -> Value {
    let json = stored.json();
    match (&*name.service, name.collection()) {
        ("iam", "serviceAccounts") => accounts::fields(name, stored),
        ("secretmanager", "versions") => json!({"payload": null}),
        ("cloudkms", "cryptoKeys") => versions::primary(request, name, json, view),
        ("dns", "managedZones") => dns::zone_fields(json),
        ("dns", "changes") => {
            json!({"status": "done", "startTime": crate::store::rfc3339(stored.created)})
        }
        ("dns", "rrsets") => json!({"name": name.parent().id(), "type": name.id()}),
        ("storage", "b") => json!({"id": name.id()}),
        ("sqladmin", _) => json!({"project": name.project()}),
        ("container", "clusters") => gke::cluster_fields(name, stored),
        ("cloudresourcemanager", "tagKeys" | "tagValues") => {
            json!({"namespacedName": tag_name(json, view)})
        }
        ("cloudresourcemanager", "tagBindings") => {
            let parent = json::text(&json["parent"]);
            let value = json["tagValue"]
                .as_str()
                .or(json["tagValueNamespacedName"].as_str());
            let parent = utf8_percent_encode(&parent, NON_ALPHANUMERIC);
            json!({"name": format!("tagBindings/{parent}/{}", value.unwrap_or_default())})
        }
        _ => json!({}),
    }
}

/// `PARENT/KEY` for a tag's key, and `PARENT/KEY/VALUE` for its value.
fn tag_name(tag: &Value, view: View<'_>) -> Option<String> {
    let (parent, own) = (tag["parent"].as_str()?, tag["shortName"].as_str()?);
    let (collection, id) = parent.split_once('/')?;
    if collection != "tagKeys" {
        return Some(format!("{id}/{own}"));
    }
    let key = view.get(&format!("cloudresourcemanager:{parent}"))?.json();
    let (_, owner) = key["parent"].as_str()?.split_once('/')?;
    Some(format!("{owner}/{}/{own}", key["shortName"].as_str()?))
}

/// What Service Usage's `batchEnable` does.
pub(super) fn enable_services(
    request: &GcpRequest<'_>,
    view: View<'_>,
) -> Result<Steps, CloudError> {
    let ids = json::items(&request.body["serviceIds"])
        .iter()
        .filter_map(Value::as_str);
    let mut steps = ids.map(|id| document::put_step(&request.name.child(id), json!({}), view));
    let target = steps
        .next()
        .ok_or_else(|| errors::invalid("No service was named."))?;
    Ok(Steps {
        target,
        children: steps.collect(),
    })
}
