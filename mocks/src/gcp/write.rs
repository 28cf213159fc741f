//! Decides whether GCP accepts a write, and what the write will do.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::Value;

use super::fake::GcpFake;
use super::name::{Family, Name};
use super::request::GcpRequest;
use super::table::{Gives, Role};
use super::{
    actions, bigquery, compute, document, errors, existence, gke, guards, iam, references, special,
    sql, update_mask,
};
use crate::error::{CloudError, Rejection};
use crate::json::{self, merged};
use crate::store::{Change, Key, Plan, Resource, State, Steps, View};
use crate::timing::{Protocol, Timing};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// `None` if the write succeeds and has nothing to do.
pub(super) fn plan(
    request: &GcpRequest<'_>,
    fake: &GcpFake,
    view: View<'_>,
) -> Result<Option<Plan>, Rejection> {
    let (name, role) = (&request.name, request.role());
    existence::check_parents(name, view)?;
    let existing = match role {
        Role::Create => view.get(&name.key()).map(std::borrow::Cow::Borrowed),
        _ => existence::find(name, fake, view),
    };
    let existing = existing.as_deref();
    let may_be_missing = request.method.upserts || request.flag("allowMissing");
    match (role, existing) {
        (Role::Unmodelled | Role::NoChange, _) if name.is_collection() => return Ok(None),
        (Role::Delete, None) if may_be_missing => return Ok(None),
        (Role::Create | Role::EnableServices, None) => {}
        (Role::Update, None) if may_be_missing || !name.kind().is_created => {}
        (_, None) => return Err(errors::not_found(name).into()),
        (_, Some(old)) => check_state(request, old)?,
    }
    if role == Role::SetPolicy {
        let at_once = Timing::with_protocol(Some(Protocol::Synchronous));
        return Ok(Some(Plan::new(iam::set(request, view)?, at_once)));
    }
    let scope = check_idle(name, fake, view)?;
    let steps = match existing {
        _ if role == Role::EnableServices => special::enable_services(request, view)?,
        Some(old) => change(request, old, view)?,
        None => create(request, view)?,
    };
    check_references(request, &steps, view)?;
    let label = match name.family {
        Family::Gke => gke::operation_type(request),
        Family::Sql => sql::operation_type(request),
        _ => compute::operation_type(request),
    };
    let takes_time = matches!(
        request.method.gives,
        Gives::Operation | Gives::Job | Gives::Query
    );
    let usual = (!takes_time).then_some(Protocol::Synchronous);
    let timing = (fake.timings).of(&name.key(), name.collection(), role == Role::Delete, usual);
    let plan = Plan {
        scope,
        label,
        ..Plan::new(steps, timing)
    };
    Ok((!request.flag("validateOnly")).then_some(plan))
}

/// Refuses a create of what exists, and a write that does not suit whether it is soft-deleted.
fn check_state(request: &GcpRequest<'_>, old: &Resource) -> Result<(), CloudError> {
    let name = &request.name;
    Err(match (request.role(), old.state == State::SoftDeleted) {
        (Role::Delete, true) => errors::not_found(name),
        (Role::Create, true) if name.collection() == "roles" => errors::marked_for_deletion(name),
        (Role::Create, _) => errors::already_exists(name),
        // AIP-164 gives this code to an undelete of what is not deleted.
        (Role::Undelete, false) if old.running.is_none() => errors::already_exists(name),
        (Role::Undelete, _) | (_, false) => return Ok(()),
        (_, true) => errors::marked_for_deletion(name),
    })
}

/// Returns the scope that the operation will run in, if there is room for it.
fn check_idle(name: &Name, fake: &GcpFake, view: View<'_>) -> Result<Key, CloudError> {
    let scope = match name.family {
        Family::Gke => return gke::admit(name, fake.operations_per_cluster.unwrap_or(1), view),
        Family::Sql => name.top().key(),
        _ => name.key(),
    };
    match view.running_in(&scope).next() {
        Some(_) => Err(errors::busy(name)),
        None => Ok(scope),
    }
}

fn create(request: &GcpRequest<'_>, view: View<'_>) -> Result<Steps, CloudError> {
    let json = match request.method.gives {
        Gives::Query => bigquery::job_of_query(&request.body),
        _ => merged(request.sent_resource(), &special::defaults(request)),
    };
    let children = special::children(request, &json, view)?;
    let mut steps = document::put_steps(&request.name, json, view);
    steps.children.extend(children);
    Ok(steps)
}

/// What a write to an existing resource does.
fn change(request: &GcpRequest<'_>, old: &Resource, view: View<'_>) -> Result<Steps, Rejection> {
    let name = &request.name;
    guards::check_preconditions(request, old)?;
    let json = match request.role() {
        Role::Delete => {
            check_has_no_children(request, view)?;
            let days = if name.collection() == "roles" { 7 } else { 30 };
            let retain = name.kind().is_retained.then_some(days * DAY);
            return Ok(name.step(Change::Delete { retain }).into());
        }
        Role::Update => updated(request, old)?,
        Role::Undelete => old.json().clone(),
        Role::Set => actions::set(request, old)?,
        Role::AddItem | Role::PatchItem | Role::RemoveItem => {
            actions::edit_items(request, old.json())?
        }
        _ => return Ok(name.step(Change::Act(None)).into()),
    };
    Ok(document::put_steps(name, json, view))
}

/// The result of a PUT or a PATCH.
fn updated(request: &GcpRequest<'_>, old: &Resource) -> Result<Value, Rejection> {
    let (name, sent) = (&request.name, request.sent_resource());
    if name.is_cluster() {
        return gke::updated_cluster(old.json(), &request.body["update"])
            .map_err(Rejection::Unsupported);
    }
    if !request.method.set.is_empty() {
        return actions::update(request, old.json()).map_err(Rejection::Unsupported);
    }
    guards::check_fingerprint(name, old, "fingerprint", &sent["fingerprint"])?;
    let mask = request
        .parameter("updateMask")
        .or_else(|| request.parameter("fieldMask"));
    let mut json = match mask {
        Some(mask) => update_mask::apply(old.json(), sent, &mask, &name.singular())?,
        None if request.http.method == "PUT" => sent.clone(),
        None => merged(old.json(), sent),
    };
    // Replacing the whole resource does not start what was stopped, or move a bucket.
    for field in [name.kind().state, "projectNumber"] {
        if json::at(&json, field).is_null() {
            json::set_at(&mut json, field, json::at(old.json(), field).clone());
        }
    }
    Ok(json)
}

/// Refuses to delete a parent with children, if the method has a parameter to allow that and it is
/// not set. A bucket and a DNS zone must always be empty.
fn check_has_no_children(request: &GcpRequest<'_>, view: View<'_>) -> Result<(), CloudError> {
    let name = &request.name;
    let is_unset = |flag: &&str| request.method.query.contains(flag) && !request.flag(flag);
    let (status, code, only) = match name.family {
        Family::Storage => (409, "conflict", "/o/"),
        Family::Dns => (400, "containerNotEmpty", "/rrsets/"),
        _ if !["force", "deleteContents"].iter().any(is_unset) => return Ok(()),
        Family::BigQuery => (400, "resourceInUse", ""),
        _ => (400, "FAILED_PRECONDITION", ""),
    };
    let own = name.key();
    let blocks = |key: &str, child: &Resource| {
        let is_users =
            child.retention.is_none() && !iam::is_policy_key(key) && !special::is_zone_record(key);
        is_users && key[own.len()..].contains(only) && name.with_path(&child.name).kind().is_created
    };
    match view.below(&own).find(|(key, child)| blocks(key, child)) {
        Some((_, child)) => {
            let (name, child) = (&*name.to_string(), &*child.name);
            let message = format!("Resource '{name}' has nested resources, such as '{child}'.");
            Err(CloudError::new(status, code, message).naming(&[name, child]))
        }
        None => Ok(()),
    }
}

/// Refuses a write that adds a reference to what is not ready, or deletes what is in use.
fn check_references(
    request: &GcpRequest<'_>,
    steps: &Steps,
    view: View<'_>,
) -> Result<(), CloudError> {
    if request.role() == Role::Delete {
        return references::check_unused(&request.name, view);
    }
    let old = view
        .get(&steps.target.key)
        .into_iter()
        .flat_map(Resource::references);
    let old: HashSet<_> = old.map(|it| &it.target).collect();
    let documents = steps.iter().filter_map(|step| step.change.document());
    documents
        .flat_map(|document| &document.references)
        .filter(|reference| !old.contains(&reference.target))
        .try_for_each(|reference| references::check_target(&request.name, reference, view))
}
