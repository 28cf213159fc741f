//! The Azure types that are retained after their deletion, and the fields that mark one.

use http::Method;

use crate::http::Call;
use crate::model::{Marker, MarkerPlace, Settings};
use crate::protocols::azure::is_graph;
use crate::readiness::retention::{
    LookUp, NamedBy, Put, RecordPlace, RecordRequest, Restore, Retention,
};

const POST_PURGE: Result<RecordRequest, &str> = Ok(RecordRequest(Method::POST, "/purge"));
const DELETE_RECORD: Result<RecordRequest, &str> = Ok(RecordRequest(Method::DELETE, ""));
const CREATE_MODE: &str = r#"{"properties": {"createMode": "recover"}}"#;
const RESTORE_FLAG: &str = r#"{"properties": {"restore": true}}"#;

const HOLDS_NAME: Retention = Retention {
    look_up: LookUp::Always,
    ..Retention::MARKED
};
const PUT: Put = Put {
    flags: "{}",
    defaults: "{}",
    copied: &[],
    tenant: None,
    id_header: None,
};

const fn post(suffix: &'static str) -> Result<Restore, &'static str> {
    Ok(Restore::Action(RecordRequest(Method::POST, suffix)))
}

#[rustfmt::skip]
static RESOURCE_MANAGER: [Retention; 16] = [
    Retention {
        paths: &["microsoft.keyvault/vaults/*"],
        record: RecordPlace::Listed("deletedVaults", NamedBy::Field("properties.vaultId")),
        restore: Ok(Restore::Put(Put {
            flags: CREATE_MODE,
            defaults: r#"{"properties": {"sku": {"family": "A", "name": "standard"}}}"#,
            tenant: Some("properties.tenantId"),
            ..PUT
        })),
        purge: POST_PURGE,
        evidence: "azure-mgmt-keyvault 14.1.0: `VaultsOperations`, `DeletedVaultProperties`, `VaultProperties`",
        ..HOLDS_NAME
    },
    Retention {
        paths: &["microsoft.keyvault/managedhsms/*"],
        record: RecordPlace::Listed("deletedManagedHSMs", NamedBy::Field("properties.mhsmId")),
        restore: Ok(Restore::Put(Put { flags: CREATE_MODE, ..PUT })),
        purge: POST_PURGE,
        evidence: "azure-mgmt-keyvault 14.1.0: `ManagedHsmsOperations`, `DeletedManagedHsmProperties`",
        ..HOLDS_NAME
    },
    Retention {
        paths: &["microsoft.apimanagement/service/*"],
        record: RecordPlace::Listed("deletedservices", NamedBy::Field("properties.serviceId")),
        restore: Ok(Restore::Put(Put {
            flags: RESTORE_FLAG,
            defaults: r#"{"sku": {"name": "Developer", "capacity": 1}, "properties": {"publisherEmail": "", "publisherName": ""}}"#,
            ..PUT
        })),
        purge: DELETE_RECORD,
        evidence: "azure-mgmt-apimanagement 5.0.0: `DeletedServicesOperations`; with `restore`, \"all other properties will be ignored\"",
        ..HOLDS_NAME
    },
    Retention {
        paths: &["microsoft.apicenter/services/*"],
        record: RecordPlace::Beside("deletedServices"),
        restore: Ok(Restore::Put(Put { flags: RESTORE_FLAG, ..PUT })),
        purge: DELETE_RECORD,
        evidence: "a public Terraform module's notes on `DeletedServices_Delete` and `restore`, in version 2024-06-01-preview",
        ..HOLDS_NAME
    },
    Retention {
        paths: &["microsoft.cognitiveservices/accounts/*"],
        record: RecordPlace::Listed("deletedAccounts", NamedBy::Group),
        restore: Ok(Restore::Put(Put { flags: RESTORE_FLAG, copied: &["kind", "sku"], ..PUT })),
        purge: DELETE_RECORD,
        evidence: "azure-mgmt-cognitiveservices 14.1.0: `DeletedAccountsOperations`, `AccountProperties`",
        ..HOLDS_NAME
    },
    Retention {
        paths: &["microsoft.appconfiguration/configurationstores/*"],
        record: RecordPlace::Listed("deletedConfigurationStores", NamedBy::Field("properties.configurationStoreId")),
        restore: Ok(Restore::Put(Put {
            flags: r#"{"properties": {"createMode": "Recover"}}"#,
            defaults: r#"{"sku": {"name": "standard"}}"#,
            ..PUT
        })),
        purge: POST_PURGE,
        evidence: "azure-mgmt-appconfiguration 5.0.0: `ConfigurationStoresOperations`, `DeletedConfigurationStore`",
        ..HOLDS_NAME
    },
    Retention {
        paths: &["microsoft.operationalinsights/workspaces/*"],
        record: RecordPlace::Listed("deletedWorkspaces", NamedBy::Group),
        restore: Ok(Restore::Put(PUT)),
        // Its `…/purge` action removes rows of a live workspace's data.
        purge: Err("a deleted workspace cannot be purged: restore it, and delete it with `force=true`"),
        evidence: "azure-mgmt-loganalytics 14.0.0: `DeletedWorkspacesOperations`; a create in the same group and region restores it (MicrosoftDocs/azure-docs#41719)",
        ..HOLDS_NAME
    },
    Retention {
        paths: &["microsoft.dataprotection/backupvaults/*/backupinstances/*"],
        record: RecordPlace::Beside("deletedBackupInstances"),
        restore: post("/undelete"),
        evidence: "azure-mgmt-dataprotection 2.2.0: `DeletedBackupInstancesOperations`",
        ..HOLDS_NAME
    },
    Retention {
        paths: &["protecteditems/*"],
        restore: Ok(Restore::Put(Put {
            flags: r#"{"properties": {"isRehydrate": true, "protectionState": "ProtectionStopped", "policyId": ""}}"#,
            copied: &["properties.protectedItemType", "properties.sourceResourceId"],
            ..PUT
        })),
        evidence: "azure-mgmt-recoveryservicesbackup 11.2.0: `ProtectedItem.is_rehydrate`",
        ..Retention::MARKED
    },
    Retention {
        paths: &["microsoft.recoveryservices/vaults/*"],
        record: RecordPlace::InLocation("deletedVaults", NamedBy::Field("properties.vaultId")),
        restore: Ok(Restore::ActionInGroup(RecordRequest(Method::POST, "/undelete"), "properties.recoveryResourceGroupId")),
        evidence: "azure-mgmt-recoveryservices 4.3.0: `DeletedVaultsOperations`, `DeletedVaultUndeleteInput`",
        ..Retention::MARKED
    },
    Retention {
        paths: &["microsoft.dataprotection/backupvaults/*"],
        record: RecordPlace::InLocation("deletedVaults", NamedBy::Field("properties.originalBackupVaultResourcePath")),
        restore: Ok(Restore::Put(Put {
            copied: &["properties.storageSettings"],
            id_header: Some("x-ms-deleted-vault-id"),
            ..PUT
        })),
        evidence: "azure-mgmt-dataprotection 2.3.0b1: `DeletedBackupVaultsOperations`, `DeletedBackupVault`",
        ..Retention::MARKED
    },
    // Only a server that has a retention period is kept, so a delete does not look for it.
    Retention {
        paths: &["microsoft.sql/servers/*"],
        record: RecordPlace::Listed("deletedServers", NamedBy::Field("properties.originalId")),
        restore: post("/recover"),
        evidence: "azure-mgmt-sql 5.0.0b2: `DeletedServersOperations`, `DeletedServerProperties`",
        ..Retention::MARKED
    },
    Retention {
        paths: &["microsoft.storage/storageaccounts/*"],
        record: RecordPlace::Listed("deletedAccounts", NamedBy::Field("properties.storageAccountResourceId")),
        evidence: "azure-mgmt-storage 25.3.0: `DeletedAccountsOperations`, which only reads",
        ..Retention::MARKED
    },
    Retention {
        paths: &["microsoft.automation/automationaccounts/*"],
        record: RecordPlace::Listed("deletedAutomationAccounts", NamedBy::Field("properties.automationAccountResourceId")),
        evidence: "azure-mgmt-automation 2.0.0: `DeletedAutomationAccountsOperations`, which only reads",
        ..Retention::MARKED
    },
    Retention {
        paths: &["microsoft.web/sites/*"],
        record: RecordPlace::Listed("deletedSites", NamedBy::Parts("properties.resourceGroup", "properties.deletedSiteName")),
        restore: Err("a deleted app cannot be restored: create an app, and POST to its `restoreFromDeletedApp`"),
        evidence: "azure-mgmt-web 11.0.1: `DeletedWebAppsOperations`, `DeletedSiteProperties`",
        ..Retention::MARKED
    },
    Retention {
        paths: &["microsoft.machinelearningservices/workspaces/*"],
        record: RecordPlace::Hidden,
        purge: Err("this type cannot be purged: no record shows which resource that would remove"),
        evidence: "Only a refused create shows that one is retained (Azure/ResourceModules#3596).",
        ..Retention::MARKED
    },
];

const fn in_key_vault(paths: &'static [&'static str], deleted: &'static str) -> Retention {
    Retention {
        paths,
        record: RecordPlace::Beside(deleted),
        look_up: LookUp::IfAbsent,
        restore: post("/recover"),
        purge: DELETE_RECORD,
        evidence: "azure-keyvault-secrets, -keys and -certificates 4.12.0",
    }
}

static KEY_VAULT: [Retention; 3] = [
    in_key_vault(&["secrets/*"], "deletedsecrets"),
    in_key_vault(&["keys/*"], "deletedkeys"),
    in_key_vault(&["certificates/*"], "deletedcertificates"),
];

#[rustfmt::skip]
static GRAPH: [Retention; 1] = [Retention {
    paths: &["applications/*", "serviceprincipals/*", "groups/*", "users/*"],
    record: RecordPlace::Beside("directory/deletedItems"),
    restore: post("/restore"),
    purge: DELETE_RECORD,
    evidence: "Microsoft Graph's reference, \"Restore deleted item (directory object)\"",
    ..Retention::MARKED
}];

pub(super) fn in_resource_manager(call: &Call<'_>, _: &Settings) -> Option<Retention> {
    Retention::find(&RESOURCE_MANAGER, call.resource_path())
}

pub(super) fn in_data_plane(call: &Call<'_>, _: &Settings) -> Option<Retention> {
    let rows = match (is_graph(call.host()), call.segments().count()) {
        (false, 2) => &KEY_VAULT[..],
        (true, 3) => &GRAPH,
        _ => &[],
    };
    Retention::find(rows, call.resource_path())
}

pub(super) fn resource_manager_markers() -> Vec<Marker> {
    // `deferredDeleteTimeInUTC` is when the item was deleted, not when it will be purged.
    let backup_item = Marker::new("properties.isScheduledForDeferredDelete")
        .values(["true"])
        .purge_at("properties.deferredDeleteTimeRemaining");
    let states = [
        "provisioningState",
        "currentProtectionState",
        "protectionStatus.status",
        "state",
        "status",
    ];
    let states = states.map(|field| {
        Marker::new(format!("properties.{field}"))
            .values(["SoftDeleted"])
            .purge_at("properties.deletionInfo.scheduledPurgeTime")
            .purge_at("properties.scheduledPurgeDate")
    });
    [backup_item].into_iter().chain(states).collect()
}

pub(super) fn data_plane_markers() -> Vec<Marker> {
    let key_vault = Marker::new("recoveryId")
        .found_in(MarkerPlace::DeleteBody)
        .purge_at("scheduledPurgeDate");
    let blob = Marker::new("x-ms-delete-type-permanent")
        .values(["false"])
        .found_in(MarkerPlace::DeleteHeader);
    vec![key_vault, blob]
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn every_row_has_evidence_and_valid_json() {
        for row in RESOURCE_MANAGER.iter().chain(&KEY_VAULT).chain(&GRAPH) {
            let is_lower = row.paths.iter().all(|it| *it == it.to_lowercase());
            assert!(is_lower && !row.evidence.is_empty(), "{row:?}");
            if let Ok(Restore::Put(put)) = &row.restore {
                for text in [put.flags, put.defaults] {
                    assert!(serde_json::from_str::<Value>(text).is_ok(), "{text}");
                }
            }
        }
    }
}
