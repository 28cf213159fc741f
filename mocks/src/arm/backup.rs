//! Recovery Services vaults, whose items outlive their deletion.

use std::time::Duration;

use serde_json::{Value, json};

use super::Id;
use super::id::GROUP;
use crate::cloud::store::{Resource, Store};
use crate::cloud::{CloudError, State};

const VAULT: &str = "Microsoft.RecoveryServices/vaults";
pub(super) const ITEM: &str =
    "Microsoft.RecoveryServices/vaults/backupFabrics/protectionContainers/protectedItems";

const DAY: u64 = 24 * 60 * 60;
const RETENTION: Duration = Duration::from_secs(14 * DAY);

/// How long the resource is kept after its deletion, if at all.
pub(super) fn retention(id: &Id, store: &Store) -> Option<Duration> {
    let vault = store.get(&id.top().key()).filter(|_| id.is(ITEM))?;
    let setting =
        &vault.json["properties"]["securitySettings"]["softDeleteSettings"]["softDeleteState"];
    (setting != "Disabled").then_some(RETENTION)
}

fn items<'a>(id: &Id, store: &'a Store) -> impl Iterator<Item = &'a Resource> + use<'a> {
    store
        .below(&id.key())
        .filter(|(key, _)| key.contains("/protecteditems/"))
        .map(|(_, item)| item)
}

pub(super) fn check_vault_is_empty(id: &Id, store: &Store) -> Result<(), CloudError> {
    if !id.is(VAULT) || items(id, store).next().is_none() {
        Ok(())
    } else if items(id, store).all(|item| item.state == State::SoftDeleted) {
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

/// A group cannot take with it a vault that refuses to go.
pub(super) fn group_failure(id: &Id, store: &Store) -> Option<CloudError> {
    (id.is(GROUP) && items(id, store).next().is_some()).then(|| {
        let message = format!(
            "Resource group '{}' holds a vault that could not be deleted.",
            id.name()
        );
        CloudError::new(409, "ResourceGroupDeletionBlocked", message)
    })
}

/// What a protected item shows in place of a `provisioningState`.
pub(super) fn properties(item: &Resource, store: &Store) -> Value {
    let Some(retention) = item.retention else {
        let own = item.json["properties"]["protectionState"].as_str();
        return json!({"protectionState": own.unwrap_or("Protected")});
    };
    json!({
        "protectionState": "ProtectionStopped",
        "policyId": "",
        "isScheduledForDeferredDelete": true,
        // Despite its name, this is when the item was deleted.
        "deferredDeleteTimeInUTC": store.date(retention.deleted),
        "deferredDeleteTimeRemaining": time_span(retention.purge.saturating_sub(store.now())),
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
