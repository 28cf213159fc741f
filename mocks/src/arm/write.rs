//! Decides whether Resource Manager accepts a write, and what the write will do.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::fake::ArmFake;
use super::id::{GROUP, Id};
use super::request::{ArmRequest, PollUrl, Route};
use super::{
    backup, built_in, errors, inline, key_vault, keys, machines, operation, protocols, providers,
    read, references, render,
};
use crate::error::CloudError;
use crate::json::{self, merged};
use crate::store::{Change, Key, Plan, Resource, State, Steps, View};

pub(super) fn plan(
    request: &ArmRequest<'_>,
    fake: &mut ArmFake,
    view: View<'_>,
) -> Result<Option<Plan>, CloudError> {
    let id = &request.id;
    let steps = match request.route {
        Route::RegisterProvider => providers::register(id, view).map(Steps::from),
        Route::PurgeVault => {
            let step = fake.vault_names.purge(id, view)?;
            check_idle(request, &step.key, view)?;
            Some(step.into())
        }
        _ => return plan_for_resource(request, fake, view),
    };
    Ok(steps.map(|steps| {
        let timing = protocols::timing(request, &steps.target.key, true, fake);
        Plan::new(steps, timing)
    }))
}

fn plan_for_resource(
    request: &ArmRequest<'_>,
    fake: &mut ArmFake,
    view: View<'_>,
) -> Result<Option<Plan>, CloudError> {
    let (id, is_delete) = (&request.id, request.route == Route::Delete);
    // An extension resource, such as a role assignment, belongs to another provider than the
    // resource that it is on, so neither waits for the other.
    let is_independent = id.is(backup::ITEM) || id.is_extension();
    let scope = if is_independent {
        id.key()
    } else {
        id.top().key()
    };
    read::check_parents(id, view)?;
    if !is_delete {
        check_group_not_deleting(id, view)?;
    }
    if !is_independent {
        machines::check_not_deleting(id, is_delete, view)?;
    }
    check_idle(request, &scope, view)?;
    let existing = read::existing(id, view);
    let existing = existing.as_deref();
    if fake.has_etag(id) {
        check_preconditions(request, existing)?;
    }
    let Some(steps) = steps(request, existing, fake, view)? else {
        return Ok(None);
    };
    check_references(request, &steps, view)?;
    let failure = match steps.target.change {
        Change::Delete { .. } => check_delete(request, view)?,
        Change::Act(_) => None,
        _ => machines::nic_update_failure(id, view),
    };
    let plan = Plan::new(
        steps,
        protocols::timing(request, &id.key(), existing.is_some(), fake),
    );
    Ok(Some(Plan {
        scope,
        failure,
        label: id.tail().unwrap_or_default().to_lowercase(),
        keeps_failed_edit: true,
        ..plan
    }))
}

fn steps(
    request: &ArmRequest<'_>,
    existing: Option<&Resource>,
    fake: &mut ArmFake,
    view: View<'_>,
) -> Result<Option<Steps>, CloudError> {
    let id = &request.id;
    let json = match (request.route, existing) {
        (Route::Put, _) => json_after_put(request, existing, fake, view)?,
        (Route::Delete, None) if !id.is(GROUP) => return Ok(None),
        (_, None) => return Err(errors::not_found(id)),
        (Route::Patch, Some(old)) => json_after_patch(request, old),
        (Route::SetSiteState(state), Some(old)) => {
            merged(old.json(), &json!({"properties": {"state": state}}))
        }
        (Route::RegenerateKey, Some(old)) => {
            return Ok(Some(keys::regenerate(old, &request.body, view).into()));
        }
        (Route::Act(power), Some(_)) => return Ok(Some(id.step(Change::Act(power)).into())),
        (_, Some(old)) if old.state == State::SoftDeleted => return Ok(None),
        (_, Some(old)) => {
            let retain = old
                .document
                .retained_for
                .or_else(|| backup::retention(id, view));
            return Ok(Some(id.step(Change::Delete { retain }).into()));
        }
    };
    if !inline::has_valid_names(id, &json) {
        let message = "Each child resource in the request needs a valid name.";
        return Err(CloudError::new(400, "InvalidRequestFormat", message));
    }
    if let Some(old) = existing.filter(|_| id.is(key_vault::VAULT)) {
        key_vault::check_protection_stays(old.json(), &json)?;
    }
    if let Some(old) = existing.filter(|_| id.is(backup::ITEM)) {
        backup::check_not_deleted(old, &request.body)?;
    }
    if let Some(old) = existing {
        check_location(id, old.json(), &json)?;
    }
    Ok(Some(fake.put_steps(id, json, view)))
}

fn json_after_put(
    request: &ArmRequest<'_>,
    existing: Option<&Resource>,
    fake: &ArmFake,
    view: View<'_>,
) -> Result<Value, CloudError> {
    let (id, body) = (&request.id, &request.body);
    providers::check_registered(id, view)?;
    match existing {
        _ if id.is(key_vault::VAULT) => fake.vault_names.json_after_put(id, body, view),
        Some(item) if id.is(backup::ITEM) && backup::is_undelete(body) => {
            Ok(backup::undeleted(item))
        }
        _ => Ok(body.clone()),
    }
}

fn json_after_patch(request: &ArmRequest<'_>, old: &Resource) -> Value {
    let mut base = old.json().clone();
    // Resource Manager's contract has a PATCH replace all of the tags, not merge them.
    if request.body["tags"].is_object() {
        json::take(&mut base, &["tags"]);
    }
    merged(&base, &request.body)
}

/// Refuses a write that names a resource that is not ready, or removes one that is in use.
fn check_references(
    request: &ArmRequest<'_>,
    steps: &Steps,
    view: View<'_>,
) -> Result<(), CloudError> {
    for step in steps.iter() {
        if matches!(step.change, Change::Delete { .. }) && !request.id.is(GROUP) {
            references::check_unused(&step.key, view)?;
        }
        // A PATCH is not held up by the references that it leaves as they are.
        let old = view.get(&step.key).filter(|_| request.route != Route::Put);
        let old: HashSet<_> = old
            .iter()
            .flat_map(|it| it.references())
            .map(|it| &it.target)
            .collect();
        for reference in step.change.document().iter().flat_map(|it| &it.references) {
            if !old.contains(&reference.target) {
                references::check_target(&request.id, reference, view)?;
            }
        }
    }
    Ok(())
}

/// Refuses a delete at once, or returns the error that its operation will end with, if any.
fn check_delete(
    request: &ArmRequest<'_>,
    view: View<'_>,
) -> Result<Option<CloudError>, CloudError> {
    let id = &request.id;
    machines::check_nic_is_free(id, view)?;
    backup::check_vault_is_empty(id, view)?;
    Ok(backup::group_failure(id, view).or_else(|| references::group_failure(id, view)))
}

/// Refuses to move a resource to another location.
fn check_location(id: &Id, old: &Value, new: &Value) -> Result<(), CloudError> {
    let location = |json: &Value| json["location"].as_str().map(built_in::location_name);
    let Some((old, new)) = location(old)
        .zip(location(new))
        .filter(|(old, new)| old != new)
    else {
        return Ok(());
    };
    let name = id.name();
    Err(if id.is(GROUP) {
        let message = format!(
            "Invalid resource group location '{new}'. The Resource group already exists in location '{old}'."
        );
        CloudError::new(409, "InvalidResourceGroupLocation", message)
    } else {
        let message = format!(
            "The resource '{name}' already exists in location '{old}'. A resource with the same \
             name cannot be created in location '{new}'. Please select a new resource name."
        );
        CloudError::new(409, "InvalidResourceLocation", message)
    })
}

fn check_group_not_deleting(id: &Id, view: View<'_>) -> Result<(), CloudError> {
    let is_deleting = |outer: &Id| outer.is(GROUP) && view.state(&outer.key()) == State::Deleting;
    let Some(group) = id.lineage().next().filter(is_deleting) else {
        return Ok(());
    };
    let name = group.name();
    let message = format!(
        "The resource group '{name}' is in deprovisioning state and cannot perform this operation."
    );
    Err(CloudError::new(409, "ResourceGroupBeingDeleted", message).naming(&[name]))
}

fn check_idle(request: &ArmRequest<'_>, scope: &Key, view: View<'_>) -> Result<(), CloudError> {
    let Some(blocker) = view.running_in(scope).next() else {
        return Ok(());
    };
    Err(errors::busy(Some(&operation::url(
        request,
        PollUrl::Monitor,
        blocker.id,
    ))))
}

fn check_preconditions(
    request: &ArmRequest<'_>,
    existing: Option<&Resource>,
) -> Result<(), CloudError> {
    let etag = existing.map(render::etag);
    let matches = |header| {
        let mut wanted = request.http.header(header)?.split(',').map(str::trim);
        Some(
            etag.as_ref()
                .is_some_and(|etag| wanted.any(|one| one == "*" || one == etag)),
        )
    };
    // By Resource Manager's contract, deleting what is absent succeeds, whatever the condition.
    let is_exempt = request.route == Route::Delete && existing.is_none();
    if !is_exempt && (matches("if-match") == Some(false) || matches("if-none-match") == Some(true))
    {
        let message = "The condition in the request's If-Match or If-None-Match header is not met.";
        return Err(CloudError::new(412, "PreconditionFailed", message));
    }
    Ok(())
}
