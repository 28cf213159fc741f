//! Decides whether Key Vault accepts a write to a secret, and what the write will do.

use super::fake::{SecretFake, is_active};
use super::request::{SecretRequest, SecretRoute};
use crate::arm::SoftDelete;
use crate::error::CloudError;
use crate::store::{Change, Plan, Resource, State, Step, View};
use crate::timing::{Protocol, Timing};

pub(super) fn plan(
    request: &SecretRequest<'_>,
    fake: &mut SecretFake,
    vault: SoftDelete,
    view: View<'_>,
) -> Result<Plan, CloudError> {
    let key = request.name.key();
    let at_once = Timing::with_protocol(Some(Protocol::Synchronous));
    let (secret, change, timing) = match (request.route, view.get(&key)) {
        (SecretRoute::Set, Some(secret)) if !is_active(secret) => return Err(conflict(secret)),
        (SecretRoute::Set, _) => {
            check_parameters(request)?;
            let steps = fake.set_steps(&request.name, request.body.clone(), view);
            return Ok(Plan::new(steps, at_once));
        }
        (_, Some(secret)) if secret.running.is_some() => return Err(conflict(secret)),
        (SecretRoute::Delete, Some(secret)) if is_active(secret) => (
            secret,
            Change::Delete {
                retain: vault.retention,
            },
            fake.timing,
        ),
        (SecretRoute::Recover, Some(secret)) if !is_active(secret) => {
            (secret, Change::Update(secret.document.clone()), fake.timing)
        }
        (SecretRoute::Purge, Some(secret)) if !is_active(secret) => {
            if vault.purge_protection {
                let message = "Operation \"purge\" is not allowed because purge protection is enabled for this vault.";
                return Err(CloudError::new(403, "Forbidden", message));
            }
            (secret, Change::Delete { retain: None }, at_once)
        }
        _ => return Err(request.not_found()),
    };
    let name = secret.name.clone();
    Ok(Plan::new(Step { key, name, change }, timing))
}

fn check_parameters(request: &SecretRequest<'_>) -> Result<(), CloudError> {
    let name = &request.name.secret;
    let is_valid = (1..=127).contains(&name.len())
        && name
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || it == b'-');
    let message = if !is_valid {
        "The request URI contains an invalid name."
    } else if !request.body["value"].is_string() {
        "The parameter \"value\" is required."
    } else {
        return Ok(());
    };
    Err(CloudError::new(400, "BadParameter", message))
}

/// The refusal of a write to a secret that is deleted, or is being deleted or recovered.
fn conflict(secret: &Resource) -> CloudError {
    let (inner_code, what) = match secret.state {
        State::Deleting => ("ObjectIsBeingDeleted", "being deleted; retry later"),
        State::Updating => ("ObjectIsBeingRecovered", "being recovered; retry later"),
        _ => (
            "ObjectIsDeletedButRecoverable",
            "in a deleted but recoverable state, and its name cannot be reused; in this state, the \
             secret can only be recovered or purged",
        ),
    };
    let message = format!("Secret {} is currently {what}.", secret.name);
    let mut error = CloudError::new(409, "Conflict", message);
    error.inner_code = Some(inner_code);
    error
}
