//! Shows a resource or an operation in the shape of its family of services.

use serde_json::Value;

use super::name::Family;
use super::request::GcpRequest;
use super::{bigquery, compute, document, gke, guards, longrunning, sql};
use crate::json::{self, merged};
use crate::store::{Operation, Resource, View, rfc3339};

pub(super) fn resource(request: &GcpRequest<'_>, stored: &Resource, view: View<'_>) -> Value {
    let name = request.name.with_path(&stored.name);
    let fields = match name.family {
        Family::Gke => gke::fields(request, stored),
        Family::Compute => compute::fields(request, &name, stored),
        Family::Sql => sql::fields(request, &name, stored),
        Family::BigQuery => bigquery::fields(request, &name, stored),
        Family::Longrunning => longrunning::fields(&name, stored, view),
    };
    let mut shown = merged(stored.json(), &fields);
    let created = if name.family == Family::Compute {
        "creationTimestamp"
    } else {
        "createTime"
    };
    json::set(&mut shown, &[created], rfc3339(stored.created).into());
    if request.settings.strict {
        shown = merged(&shown, &guards::fields(&name, stored));
        let pools = document::node_pools(&name, view).map(|pool| resource(request, pool, view));
        let pools: Vec<_> = pools.collect();
        if !pools.is_empty() {
            json::set(&mut shown, &["nodePools"], pools.into());
        }
    }
    shown
}

pub(super) fn operation(request: &GcpRequest<'_>, operation: &Operation, view: View<'_>) -> Value {
    let target = || resource(request, &operation.resource, view);
    match request.name.family {
        Family::Gke => gke::operation(request, operation, view),
        Family::Compute => compute::operation(request, operation, view),
        Family::Sql => sql::operation(request, operation, view),
        Family::BigQuery => target(),
        Family::Longrunning => {
            let name = request.name.with_path(&operation.target().name);
            longrunning::operation(&name, operation, view, target)
        }
    }
}
