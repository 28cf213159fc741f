//! Serves reads and polls.

use serde_json::{Value, json};

use super::fake::GcpFake;
use super::name::operation_id;
use super::request::GcpRequest;
use super::table::{Gives, Role};
use super::{actions, bigquery, errors, existence, iam, list, render, special};
use crate::error::{CloudError, Rejection};
use crate::store::View;

pub(super) fn read(
    request: &GcpRequest<'_>,
    fake: &GcpFake,
    view: View<'_>,
) -> Result<Value, Rejection> {
    let (name, role) = (&request.name, request.role());
    if role == Role::Poll {
        return Ok(poll(request, view)?);
    }
    existence::check_parents(name, view)?;
    Ok(match (role, existence::find(name, fake, view)) {
        (Role::List, _) => list::list(request, &fake.unreachable, view)?,
        (Role::Lookup, _) => look_up(request, view)?,
        (Role::UnmodelledRead, _) if name.is_collection() => json!({}),
        (_, None) => return Err(errors::not_found(name).into()),
        (Role::UnmodelledRead, _) => json!({}),
        (Role::GetPolicy | Role::TestPermissions, _) => iam::read(request, view)?,
        (Role::Access, Some(version)) => special::access(name, &version)?,
        (Role::GetItem, Some(resource)) => actions::get_item(request, resource.json())?,
        (_, Some(job)) if request.method.gives == Gives::Query => {
            bigquery::query_response(name, &job)?
        }
        (_, Some(resource)) => render::resource(request, &resource, view),
    })
}

fn poll(request: &GcpRequest<'_>, view: View<'_>) -> Result<Value, CloudError> {
    let name = &request.name;
    let service = format!("{}:", name.service);
    let operation = operation_id(name.id()).and_then(|id| view.operation(id));
    let own = operation.filter(|it| it.target().key.starts_with(&service));
    let own = own.ok_or_else(|| errors::not_found(name))?;
    Ok(render::operation(request, own, view))
}

fn look_up(request: &GcpRequest<'_>, view: View<'_>) -> Result<Value, CloudError> {
    let wanted = request.query("name").unwrap_or_default();
    let members = view.members(&request.name.key(), "");
    let mut shown = members.map(|(_, it)| render::resource(request, it, view));
    let found = shown.find(|it| it[request.method.key] == wanted);
    found.ok_or_else(|| errors::not_found(&request.name.child(&wanted)))
}
