use cloud_settle_mock::State;
use serde_json::json;

use crate::client::{GROUP, arm, arm_url, cloud, delete, get, put, secs, wait};

const VM: &str = "Microsoft.Compute/virtualMachines/vm";
const NIC: &str = "Microsoft.Network/networkInterfaces/nic";
const VAULT: &str = "Microsoft.RecoveryServices/vaults/vault";

fn item() -> String {
    arm(&format!(
        "{VAULT}/backupFabrics/Azure/protectionContainers/c%3B1/protectedItems/VM%3Bvm"
    ))
}

#[tokio::test(start_paused = true)]
async fn nic_update_fails_inside_its_operation_until_the_vm_is_gone() {
    let (cloud, net) = cloud();
    let profile = json!({"networkInterfaces": [{"id": format!("{GROUP}/providers/{NIC}")}]});
    cloud
        .arm()
        .has(&arm(NIC), json!({}))
        .has(&arm(VM), json!({"properties": {"networkProfile": profile}}));
    cloud
        .arm()
        .deletes_of("Microsoft.Compute/virtualMachines")
        .take(secs(261));
    let update = async || {
        let accepted = put(&net, &arm(NIC)).await;
        wait(10).await;
        get(&net, accepted.header("azure-asyncoperation")).await
    };

    delete(&net, &arm(VM)).await;
    let poll = update().await;
    assert_eq!(
        (poll.text("/status"), poll.error()),
        ("Failed", (200, "OperationNotAllowed"))
    );
    assert!(poll.text("/error/message").contains("marked for deletion"));
    assert_eq!(
        cloud.json(&arm(NIC)),
        Some(json!({"location": "westeurope"}))
    );
    assert_eq!(
        put(&net, &arm(VM)).await.error(),
        (409, "OperationNotAllowed")
    );
    assert_eq!(delete(&net, &arm(NIC)).await.error(), (400, "NicInUse"));

    wait(251).await;
    assert_eq!(update().await.text("/status"), "Succeeded");
    cloud.ledger().assert_applied_once(&arm(NIC));
}

#[tokio::test(start_paused = true)]
async fn deleted_item_holds_its_vault_for_fourteen_days() {
    let (cloud, net) = cloud();
    cloud.arm().has(&item(), json!({}));
    assert_eq!(
        delete(&net, &arm(VAULT)).await.error(),
        (400, "BMSUserErrorVaultDeletionNotAllowed")
    );
    let accepted = delete(&net, &item()).await;
    assert!(
        accepted
            .header("azure-asyncoperation")
            .contains("/vaults/vault/backupOperations/")
    );
    wait(11).await;
    assert_eq!(
        get(&net, accepted.header("azure-asyncoperation"))
            .await
            .text("/status"),
        "Succeeded"
    );

    let read = get(&net, &item()).await;
    assert_eq!(
        read.json["properties"]["isScheduledForDeferredDelete"],
        true
    );
    assert_eq!(
        read.text("/properties/deferredDeleteTimeRemaining"),
        "13.23:59:59"
    );
    assert_eq!(
        delete(&net, &arm(VAULT)).await.error(),
        (400, "BMSUserErrorVaultDeletionNotPermitted")
    );
    let group = delete(&net, &arm_url(GROUP)).await;
    wait(10).await;
    assert_eq!(
        get(&net, group.header("location")).await.error(),
        (409, "ResourceGroupDeletionBlocked")
    );
    cloud.ledger().assert_state(&item(), State::SoftDeleted);

    wait(14 * 86_400).await;
    assert_eq!(get(&net, &item()).await.status, 404);
    assert_eq!(delete(&net, &arm(VAULT)).await.status, 202);
}

#[tokio::test(start_paused = true)]
async fn restored_item_is_not_purged() {
    let (cloud, net) = cloud();
    cloud.arm().has(&item(), json!({}));
    delete(&net, &item()).await;
    wait(10).await;
    let undelete = json!({"properties": {"isRehydrate": true}});
    assert_eq!(
        crate::client::send(&net, "PUT", &item(), undelete)
            .await
            .status,
        202
    );
    wait(15 * 86_400).await;
    assert_eq!(
        get(&net, &item()).await.text("/properties/protectionState"),
        "ProtectionStopped"
    );
}

#[tokio::test(start_paused = true)]
async fn item_is_gone_when_soft_delete_is_off() {
    let (cloud, net) = cloud();
    let security = json!({"softDeleteSettings": {"softDeleteState": "Disabled"}});
    cloud
        .arm()
        .has(
            &arm(VAULT),
            json!({"properties": {"securitySettings": security}}),
        )
        .has(&item(), json!({}));
    delete(&net, &item()).await;
    wait(10).await;
    cloud.ledger().assert_gone(&item());
}
