use cloud_settle_mock::State;
use serde_json::{Value, json};

use crate::client::{delete, get, post, send, try_send, wait};
use crate::{cloud, id, write};

fn url(path: &str) -> String {
    format!("https://main.vault.azure.net/{path}?api-version=7.5")
}

#[tokio::test(start_paused = true)]
async fn each_set_adds_a_version() {
    let (_, net) = cloud();
    let first = send(&net, "PUT", &url("secrets/a"), json!({"value": "one"})).await;
    send(&net, "PUT", &url("secrets/A"), json!({"value": "two"})).await;
    assert_eq!(get(&net, &url("secrets/a")).await.text("/value"), "two");
    assert_eq!(
        get(&net, &format!("{}?api-version=7.5", first.text("/id")))
            .await
            .text("/value"),
        "one"
    );
    let versions = get(&net, &url("secrets/a/versions")).await.json;
    assert_eq!(
        (
            versions["value"].as_array().unwrap().len(),
            versions["value"][0].get("value")
        ),
        (2, None)
    );
    assert_eq!(
        send(&net, "PUT", &url("secrets/a"), json!({}))
            .await
            .error(),
        (400, "BadParameter")
    );
}

#[tokio::test(start_paused = true)]
async fn deleted_secret_holds_its_name_until_it_is_recovered_or_purged() {
    let (cloud, net) = cloud();
    let (secret, record) = (url("secrets/a"), url("deletedsecrets/a"));
    cloud.key_vault().has_secret(&secret, "one");
    let set = async || send(&net, "PUT", &secret, json!({"value": "two"})).await;
    let statuses = async || {
        [
            get(&net, &secret).await.status,
            get(&net, &record).await.status,
        ]
    };

    let deleted = delete(&net, &secret).await.json;
    let seconds = |field: &str| deleted[field].as_u64().unwrap();
    assert_eq!(
        seconds("scheduledPurgeDate") - seconds("deletedDate"),
        90 * 86_400
    );
    assert_eq!(statuses().await, [404, 404]);
    assert_eq!(
        delete(&net, &record).await.text("/error/innererror/code"),
        "ObjectIsBeingDeleted"
    );
    wait(10).await;
    assert_eq!(statuses().await, [404, 200]);
    assert_eq!(
        set().await.text("/error/innererror/code"),
        "ObjectIsDeletedButRecoverable"
    );
    assert_eq!(
        get(&net, &url("deletedsecrets")).await.json["value"][0]["recoveryId"],
        deleted["recoveryId"]
    );

    post(&net, &url("deletedsecrets/a/recover")).await;
    assert_eq!(
        set().await.text("/error/innererror/code"),
        "ObjectIsBeingRecovered"
    );
    wait(10).await;
    assert_eq!(get(&net, &secret).await.text("/value"), "one");
    assert_eq!(delete(&net, &record).await.error(), (404, "SecretNotFound"));

    write(&net, "DELETE", &secret, Value::Null).await;
    assert_eq!(delete(&net, &record).await.status, 204);
    assert_eq!(set().await.status, 200);
    assert_eq!(
        get(&net, &url("secrets/a/versions")).await.json["value"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[tokio::test(start_paused = true)]
async fn vault_settings_apply_to_its_secrets() {
    let (cloud, net) = cloud();
    let properties = json!({"enablePurgeProtection": true, "softDeleteRetentionInDays": 7});
    cloud.arm().has(
        &id("Microsoft.KeyVault/vaults/main"),
        json!({"properties": properties}),
    );
    cloud.key_vault().has_secret(&url("secrets/a"), "one");
    write(&net, "DELETE", &url("secrets/a"), Value::Null).await;
    assert_eq!(
        delete(&net, &url("deletedsecrets/a")).await.error(),
        (403, "Forbidden")
    );
    cloud
        .ledger()
        .assert_state(&url("secrets/a"), State::SoftDeleted);
    wait(7 * 86_400).await;
    cloud.ledger().assert_gone(&url("secrets/a"));
}

#[tokio::test(start_paused = true)]
async fn request_without_a_token_can_be_challenged() {
    let (cloud, net) = cloud();
    cloud.key_vault().requires_token();
    let challenge = get(&net, &url("secrets")).await;
    assert_eq!(challenge.status, 401);
    assert!(
        challenge
            .header("www-authenticate")
            .ends_with("resource=\"https://vault.azure.net\"")
    );
    let signed = try_send(
        &net,
        "GET",
        &url("secrets"),
        &[("authorization", "Bearer a")],
        Value::Null,
    )
    .await;
    assert_eq!(signed.unwrap().status, 200);
}
