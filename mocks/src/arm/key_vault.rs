//! Key vaults, which read as 404 once deleted, but are retained and hold their name.
//!
//! The URLs and shapes are those of `VaultsOperations` in the Python package `azure-mgmt-keyvault`.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::id::Id;
use super::{built_in, errors};
use crate::error::CloudError;
use crate::json::{self, without_nulls};
use crate::store::{Change, Key, Resource, State, Step, View};

pub(super) const VAULT: &str = "Microsoft.KeyVault/vaults";
pub(super) const DELETED_VAULT: &str = "Microsoft.KeyVault/locations/deletedVaults";

/// The location of a vault whose JSON gives none.
const DEFAULT_LOCATION: &str = "westeurope";

/// A vault's soft-delete settings, which also apply to its secrets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SoftDelete {
    /// `None` if soft deletion is off.
    pub(crate) retention: Option<Duration>,
    pub(crate) purge_protection: bool,
}

impl SoftDelete {
    pub(super) fn of(vault: &Value) -> Self {
        let properties = &vault["properties"];
        let days = properties["softDeleteRetentionInDays"]
            .as_u64()
            .unwrap_or(90);
        let retention = Duration::from_secs(days.clamp(7, 90) * 24 * 60 * 60);
        Self {
            retention: (properties["enableSoftDelete"] != false).then_some(retention),
            purge_protection: properties["enablePurgeProtection"] == true,
        }
    }
}

/// The key of the last vault to take each name. Vault names are unique across all subscriptions.
#[derive(Debug, Default)]
pub(super) struct VaultNames(HashMap<String, Key>);

impl VaultNames {
    pub(super) fn note(&mut self, vault: &Id) {
        self.0.insert(vault.name().to_lowercase(), vault.key());
    }

    pub(super) fn key(&self, name: &str) -> Option<&Key> {
        self.0.get(&name.to_lowercase())
    }

    pub(super) fn find<'a>(&self, name: &str, view: View<'a>) -> Option<&'a Resource> {
        view.get(self.key(name)?)
    }

    /// Finds the vault that `record`, an id under `deletedVaults`, stands for.
    pub(super) fn find_deleted<'a>(
        &self,
        record: &Id,
        view: View<'a>,
    ) -> Result<&'a Resource, CloudError> {
        let is_match = |vault: &&Resource| {
            is_deleted(vault) && record_id(vault).eq_ignore_ascii_case(&record.to_string())
        };
        let found = self.find(record.name(), view).filter(is_match);
        found.ok_or_else(|| errors::not_found(record))
    }

    /// The change that purges a deleted vault.
    pub(super) fn purge(&self, record: &Id, view: View<'_>) -> Result<Step, CloudError> {
        let vault = self.find_deleted(record, view)?;
        if SoftDelete::of(vault.json()).purge_protection {
            let message = "Operation 'DeletedVaultPurge' is not allowed.";
            return Err(CloudError::new(405, "MethodNotAllowed", message));
        }
        Ok(Step {
            key: vault.name.to_lowercase(),
            name: vault.name.clone(),
            change: Change::Delete { retain: None },
        })
    }

    /// The JSON that a PUT of a vault stores. A recovery keeps the old JSON and ignores the body's.
    pub(super) fn json_after_put(
        &self,
        id: &Id,
        body: &Value,
        view: View<'_>,
    ) -> Result<Value, CloudError> {
        let holder = self.find(id.name(), view);
        let own = holder.filter(|vault| vault.name.to_lowercase() == id.key());
        let mut json = body.clone();
        let mode = json::take(&mut json, &["properties", "createMode"]).unwrap_or_default();
        if mode
            .as_str()
            .is_some_and(|it| it.eq_ignore_ascii_case("recover"))
        {
            let found = own.filter(|vault| location(vault.json()) == location(body));
            let message = "A soft deleted vault with the given name does not exist.";
            return (found.map(|vault| vault.json().clone()))
                .ok_or_else(|| CloudError::new(400, "SoftDeletedVaultDoesNotExist", message));
        }
        match holder {
            Some(vault) if is_deleted(vault) => {
                let message = "A vault with the same name already exists in deleted state. You \
                               need to either recover or purge existing key vault.";
                Err(CloudError::new(409, "ConflictError", message))
            }
            Some(_) if own.is_none() => {
                let message = format!("The vault name '{}' is already in use.", id.name());
                Err(CloudError::new(409, "VaultAlreadyExists", message))
            }
            _ => Ok(json),
        }
    }
}

/// Refuses an update that would turn purge protection off.
pub(super) fn check_protection_stays(old: &Value, new: &Value) -> Result<(), CloudError> {
    if SoftDelete::of(old).purge_protection && !SoftDelete::of(new).purge_protection {
        let message = "The property \"enablePurgeProtection\" cannot be set to false. Enabling the \
                       purge protection for a vault is an irreversible action.";
        return Err(CloudError::new(400, "BadRequest", message));
    }
    Ok(())
}

/// Whether this is a vault that is retained or being purged. One being recovered is not.
pub(super) fn is_deleted(resource: &Resource) -> bool {
    resource.document.retained_for.is_some()
        && resource.retention.is_some()
        && resource.state != State::Updating
}

pub(super) fn uri(vault: &Id) -> String {
    format!("https://{}.vault.azure.net/", vault.name().to_lowercase())
}

fn location(vault: &Value) -> String {
    built_in::location_name(vault["location"].as_str().unwrap_or(DEFAULT_LOCATION))
}

fn record_id(vault: &Resource) -> String {
    let subscription = vault.name.split('/').nth(2).unwrap_or_default();
    let (location, name) = (location(vault.json()), vault.short_name());
    format!(
        "/subscriptions/{subscription}/providers/Microsoft.KeyVault/locations/{location}/deletedVaults/{name}"
    )
}

pub(super) fn render_deleted(vault: &Resource, view: View<'_>) -> Value {
    let (json, retention) = (vault.json(), vault.retention);
    without_nulls(&json!({
        "id": record_id(vault),
        "name": vault.short_name(),
        "type": "Microsoft.KeyVault/deletedVaults",
        "properties": {
            "vaultId": *vault.name,
            "location": location(json),
            "tags": json["tags"],
            "deletionDate": retention.map(|it| view.date(it.deleted)),
            "scheduledPurgeDate": retention.map(|it| view.date(it.purge)),
            "purgeProtectionEnabled": SoftDelete::of(json).purge_protection.then_some(true),
        },
    }))
}
