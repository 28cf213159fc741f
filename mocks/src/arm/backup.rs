//! Recovery Services vaults, whose items outlive their deletion.

use std::time::Duration;

use serde_json::{Value, json};

use super::errors::MADE_UP;
use super::id::{GROUP, Id};
use crate::error::CloudError;
use crate::json::merged;
use crate::store::{Resource, State, View};

const VAULT: &str = "Microsoft.RecoveryServices/vaults";
pub(super) const ITEM: &str =
    "Microsoft.RecoveryServices/vaults/backupFabrics/protectionContainers/protectedItems";

const DAY: u64 = 24 * 60 * 60;
const RETENTION: Duration = Duration::from_secs(14 * DAY);

/// How long the resource is kept after its deletion, if at all.
pub(super) fn retention(id: &Id, view: View<'_>) -> Option<Duration> {
    let vault = view.get(&id.top().key()).filter(|_| id.is(ITEM))?;
    let setting =
        &vault.json()["properties"]["securitySettings"]["softDeleteSettings"]["softDeleteState"];
    (setting != "Disabled").then_some(RETENTION)
}

fn items<'a>(id: &Id, view: View<'a>) -> impl Iterator<Item = &'a Resource> + use<'a> {
    view.below(&id.key())
        .filter(|(key, _)| key.contains("/protecteditems/"))
        .map(|(_, item)| item)
}

pub(super) fn check_vault_is_empty(id: &Id, view: View<'_>) -> Result<(), CloudError> {
    if !id.is(VAULT) || items(id, view).next().is_none() {
        Ok(())
    } else if items(id, view).all(|item| item.state == State::SoftDeleted) {
        let message =
            "The vault cannot be deleted as there are backup items in soft deleted state in it.";
        Err(CloudError::new(
            400,
            "BMSUserErrorVaultDeletionNotPermitted",
            message,
        ))
    } else {
        let message =
            "The vault cannot be deleted as there are existing resources within the vault.";
        Err(CloudError::new(
            400,
            "BMSUserErrorVaultDeletionNotAllowed",
            message,
        ))
    }
}

/// The error that a group's delete ends with if the group has a vault that is not empty.
pub(super) fn group_failure(id: &Id, view: View<'_>) -> Option<CloudError> {
    (id.is(GROUP) && items(id, view).next().is_some()).then(|| {
        let message = format!(
            "Resource group '{}' holds a vault that could not be deleted.",
            id.name()
        );
        CloudError::new(409, "ResourceGroupDeletionBlocked", message)
    })
}

/// Whether the body of an item's PUT asks to undelete it.
pub(super) fn is_undelete(body: &Value) -> bool {
    body["properties"]["isRehydrate"] == true
}

/// An item's JSON after an undelete, which brings back its data but does not resume protection.
pub(super) fn undeleted(item: &Resource) -> Value {
    let stopped = json!({"properties": {"protectionState": "ProtectionStopped", "policyId": ""}});
    merged(item.json(), &stopped)
}

/// Refuses any write but an undelete to a soft-deleted item. The real code is not on record.
pub(super) fn check_not_deleted(item: &Resource, body: &Value) -> Result<(), CloudError> {
    if item.state != State::SoftDeleted || is_undelete(body) {
        return Ok(());
    }
    let message = format!(
        "The backup item is in soft deleted state. Undelete it, and then try again. {MADE_UP}"
    );
    Err(CloudError::new(
        400,
        "BMSUserErrorItemInSoftDeletedState",
        message,
    ))
}

/// What a protected item shows in place of a `provisioningState`.
pub(super) fn properties(item: &Resource, view: View<'_>) -> Value {
    let Some(retention) = item.retention else {
        let own = item.json()["properties"]["protectionState"].as_str();
        return json!({"protectionState": own.unwrap_or("Protected")});
    };
    json!({
        "protectionState": "ProtectionStopped",
        "policyId": "",
        "isScheduledForDeferredDelete": true,
        // Despite its name, this is when the item was deleted.
        "deferredDeleteTimeInUTC": view.date(retention.deleted),
        "deferredDeleteTimeRemaining": time_span(retention.purge.saturating_sub(view.now())),
    })
}

/// .NET's constant format, which leaves out zero days and a zero fraction.
fn time_span(span: Duration) -> String {
    let (seconds, ticks) = (span.as_secs(), span.subsec_nanos() / 100);
    let days = if seconds >= DAY {
        format!("{}.", seconds / DAY)
    } else {
        String::new()
    };
    let fraction = if ticks > 0 {
        format!(".{ticks:07}")
    } else {
        String::new()
    };
    format!(
        "{days}{:02}:{:02}:{:02}{fraction}",
        seconds % DAY / 3600,
        seconds % 3600 / 60,
        seconds % 60
    )
}
