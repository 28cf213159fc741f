use cloud_settle_mock::State;
use serde_json::{Value, json};

use crate::client::{GROUP, arm, arm_url, delete, get, post, put, send, wait};
use crate::{PROJECT, cloud, id, write};

const VAULT: &str = "Microsoft.KeyVault/vaults/main";
const PROVIDER: &str = "/subscriptions/s/providers/Microsoft.KeyVault";

fn record(location: &str, action: &str) -> String {
    arm_url(&format!(
        "{PROVIDER}/locations/{location}/deletedVaults/main{action}"
    ))
}

fn recover() -> Value {
    json!({"location": "eastus", "properties": {"createMode": "recover"}})
}

#[tokio::test(start_paused = true)]
async fn deleted_vault_reads_as_absent_but_holds_its_name() {
    let (cloud, net) = cloud();
    let elsewhere = arm_url(&format!("{GROUP}2/providers/{VAULT}"));
    cloud
        .arm()
        .has(&id(VAULT), json!({"location": "East US"}))
        .has(&format!("{GROUP}2"), json!({}));
    assert_eq!(
        put(&net, &elsewhere).await.error(),
        (409, "VaultAlreadyExists")
    );
    assert_eq!(
        [
            delete(&net, &arm(VAULT)).await.status,
            delete(&net, &arm(VAULT)).await.status
        ],
        [200, 204]
    );

    assert_eq!(get(&net, &arm(VAULT)).await.status, 404);
    assert_eq!(
        get(&net, &arm("Microsoft.KeyVault/vaults")).await.json["value"],
        json!([])
    );
    let found = get(&net, &record("eastus", "")).await;
    assert_eq!(found.text("/properties/vaultId"), id(VAULT));
    assert_eq!(
        get(&net, &arm_url(&format!("{PROVIDER}/deletedVaults")))
            .await
            .json["value"],
        json!([found.json])
    );
    assert_eq!(get(&net, &record("westus", "")).await.status, 404);
    for url in [&arm(VAULT), &elsewhere] {
        assert_eq!(put(&net, url).await.error(), (409, "ConflictError"));
    }
    assert_eq!(
        send(&net, "PUT", &elsewhere, recover()).await.error(),
        (400, "SoftDeletedVaultDoesNotExist")
    );

    let purge = post(&net, &record("eastus", "/purge")).await;
    assert_eq!(get(&net, purge.header("location")).await.status, 202);
    assert_eq!(post(&net, &record("eastus", "/purge")).await.status, 409);
    wait(10).await;
    assert_eq!(get(&net, purge.header("location")).await.status, 200);
    assert_eq!(
        cloud.ledger().writes_to(&id(VAULT)).last().unwrap().url(),
        record("eastus", "/purge")
    );
    assert_eq!(put(&net, &elsewhere).await.status, 201);
}

#[tokio::test(start_paused = true)]
async fn vault_outlives_its_group_and_is_recovered_with_its_old_json() {
    let (cloud, net) = cloud();
    let json = json!({"location": "eastus", "tags": {"a": "1"}});
    cloud.arm().has(&id(VAULT), json.clone());
    write(&net, "DELETE", &arm_url(GROUP), Value::Null).await;
    cloud.ledger().assert_state(&id(VAULT), State::SoftDeleted);

    put(&net, &arm_url(GROUP)).await;
    write(&net, "PUT", &arm(VAULT), recover()).await;
    assert_eq!(get(&net, &record("eastus", "")).await.status, 404);
    wait(91 * 86_400).await;
    assert_eq!(
        (cloud.state(&id(VAULT)), cloud.json(&id(VAULT))),
        (State::Live, Some(json))
    );
}

#[tokio::test(start_paused = true)]
async fn protected_vault_is_purged_only_by_time() {
    let (cloud, net) = cloud();
    cloud.arm().has(
        &id(VAULT),
        json!({"location": "eastus", "properties": {"enablePurgeProtection": true}}),
    );
    assert_eq!(put(&net, &arm(VAULT)).await.error(), (400, "BadRequest"));
    delete(&net, &arm(VAULT)).await;
    assert_eq!(
        get(&net, &record("eastus", "")).await.json["properties"]["purgeProtectionEnabled"],
        true
    );
    assert_eq!(
        post(&net, &record("eastus", "/purge")).await.error(),
        (405, "MethodNotAllowed")
    );
    wait(90 * 86_400).await;
    cloud.ledger().assert_gone(&id(VAULT));
}

#[tokio::test(start_paused = true)]
async fn vault_is_not_retained_without_soft_delete() {
    let (cloud, net) = cloud();
    cloud.arm().has(
        &id(VAULT),
        json!({"properties": {"enableSoftDelete": false}}),
    );
    write(&net, "DELETE", &arm(VAULT), Value::Null).await;
    cloud.ledger().assert_gone(&id(VAULT));
}

#[tokio::test(start_paused = true)]
async fn backup_item_comes_back_only_by_rehydration() {
    let (cloud, net) = cloud();
    let item = arm(
        "Microsoft.RecoveryServices/vaults/v/backupFabrics/Azure/protectionContainers/c/protectedItems/VM%3Bvm",
    );
    cloud.arm().has(&item, json!({}));
    write(&net, "DELETE", &item, Value::Null).await;
    assert_eq!(put(&net, &item).await.status, 400);

    let accepted = write(
        &net,
        "PUT",
        &item,
        json!({"properties": {"isRehydrate": true}}),
    )
    .await;
    let monitor = accepted.header("azure-asyncoperation");
    assert!(monitor.contains("/protectedItems/VM;vm/operationsStatus/"));
    assert_eq!(get(&net, monitor).await.text("/status"), "Succeeded");
    let properties = json!({"protectionState": "ProtectionStopped", "policyId": ""});
    assert_eq!(get(&net, &item).await.json["properties"], properties);
}

#[tokio::test(start_paused = true)]
async fn gcp_undeletes_and_lists_what_is_deleted() {
    let (cloud, net) = cloud();
    let (undelete, projects) = (
        format!("{PROJECT}:undelete"),
        PROJECT.trim_end_matches("/p"),
    );
    cloud.gcp().has(PROJECT, json!({}));
    assert_eq!(post(&net, &undelete).await.error(), (409, "ALREADY_EXISTS"));
    write(&net, "DELETE", PROJECT, Value::Null).await;
    assert_eq!(get(&net, projects).await.json, json!({}));
    let listed = get(&net, &format!("{projects}?showDeleted=true")).await;
    assert_eq!(listed.text("/projects/0/state"), "DELETE_REQUESTED");
    write(&net, "POST", &undelete, Value::Null).await;
    assert_eq!(get(&net, PROJECT).await.text("/state"), "ACTIVE");
}
