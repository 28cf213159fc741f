//! Shows a resource or an operation as a read returns it.

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::name::{Family, Name, project_number};
use super::request::GcpRequest;
use super::table::{Naming, Words};
use super::{bigquery, compute, document, gke, guards, longrunning, special, sql};
use crate::json::{self, merged};
use crate::store::{Operation, Resource, State, View, rfc3339};

pub(super) fn resource(request: &GcpRequest<'_>, stored: &Resource, view: View<'_>) -> Value {
    let name = request.name.with_path(&stored.name);
    let kind = name.kind();
    let mut shown = merged(stored.json(), &guards::fields(&name, stored));
    let mut show = |field: &str, value: Option<Value>| {
        if let Some(value) = value.filter(|_| !field.is_empty()) {
            json::set_at(&mut shown, field, value);
        }
    };
    let has_no_id = json::at(stored.json(), kind.id).is_null() || kind.id == "name";
    show(kind.id, has_no_id.then(|| name.id().into()));
    let is_unnamed =
        kind.naming == Naming::Sent && stored.json()["name"].as_str().is_none_or(str::is_empty);
    show(
        "name",
        (kind.naming == Naming::Whole || is_unnamed).then(|| name.to_string().into()),
    );
    show("kind", (!kind.kind.is_empty()).then(|| kind.kind.into()));
    show(kind.state, state_word(&name, stored).map(Value::from));
    for field in &kind.shows {
        show(field, filled(request, &name, field, stored, view));
    }
    let pools: Vec<_> = document::node_pools(&name, view)
        .map(|pool| resource(request, pool, view))
        .collect();
    show("nodePools", (!pools.is_empty()).then(|| pools.into()));
    match name.family {
        Family::BigQuery => merged(&shown, &bigquery::fields(request, &name, stored)),
        _ => merged(&shown, &special::fields(request, &name, stored, view)),
    }
}

/// `None` if the stored JSON has the state, as it does after a method such as `disable`.
fn state_word(name: &Name, stored: &Resource) -> Option<&'static str> {
    let Words {
        creating,
        ready,
        updating,
        deleting,
        failed,
        deleted,
    } = name.kind().words;
    let word = match stored.state {
        _ if stored.retention.is_some() => deleted,
        State::Creating => creating,
        State::Updating => updating,
        State::Deleting => deleting,
        State::Broken => failed,
        _ => "",
    };
    match word {
        "" => json::at(stored.json(), name.kind().state)
            .is_null()
            .then_some(ready),
        word => Some(word),
    }
}

/// The value of a field that the server fills in.
fn filled(
    request: &GcpRequest<'_>,
    name: &Name,
    field: &str,
    stored: &Resource,
    view: View<'_>,
) -> Option<Value> {
    let time = |time: SystemTime| match name.family {
        Family::BigQuery => time
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_millis()
            .to_string(),
        _ => rfc3339(time),
    };
    Some(match field {
        "createTime" | "creationTime" | "creationTimestamp" | "timeCreated" => {
            time(stored.created).into()
        }
        "lastModifiedTime" | "updateTime" | "updated" => time(stored.modified).into(),
        "deleteTime" => view.date(stored.retention?.deleted).into(),
        "expireTime" => view.date(stored.retention?.purge).into(),
        "deleted" => stored.retention.map(|_| true)?.into(),
        "reconciling" => stored.running.as_ref().map(|_| true)?.into(),
        "metageneration" => stored.revision.to_string().into(),
        "projectNumber" if name.segments[0] == "projects" => project_number(name.project()).into(),
        "id" => unique_number(stored).to_string().into(),
        "uid" => format!(
            "00000000-0000-4000-8000-{:012x}",
            unique_number(stored) >> 16
        )
        .into(),
        "selfLink" => link(request, &stored.name).into(),
        _ => return None,
    })
}

/// A number that a resource keeps for life, and that a later one of the same name does not share.
pub(super) fn unique_number(stored: &Resource) -> u64 {
    guards::hash(&json!([*stored.name, stored.incarnation])) >> 1
}

/// The URL of a relative name, in the request's service and version.
pub(super) fn link(request: &GcpRequest<'_>, name: &str) -> String {
    let origin = match request.name.family {
        Family::Gke => return gke::link(request, name, None),
        // Their links name the shared host, whichever one the request went to.
        Family::Compute | Family::Storage => request.origin_or("https://www.googleapis.com"),
        _ => request.http.origin(),
    };
    format!("{origin}/{}/{name}", request.name.root)
}

pub(super) fn operation(request: &GcpRequest<'_>, operation: &Operation, view: View<'_>) -> Value {
    let target = request.name.with_path(&operation.target().name);
    match target.family {
        Family::Gke => gke::operation(request, operation, view),
        Family::Compute => compute::operation(request, &target, operation, view),
        Family::Sql => sql::operation(request, &target, operation, view),
        Family::Dns => special::dns_operation(operation, view),
        _ => longrunning::operation(&target, operation, view, || {
            resource(request, &operation.resource, view)
        }),
    }
}
