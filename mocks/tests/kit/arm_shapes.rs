use cloud_settle_mock::Write;
use serde_json::{Value, json};

use crate::client::{arm, arm_url, get, post, put, secs, send, try_send, wait};
use crate::{cloud, id, write};

const VM: &str = "Microsoft.Compute/virtualMachines/vm";

#[tokio::test(start_paused = true)]
async fn patch_replaces_the_tags_and_returns_the_new_ones() {
    let (cloud, net) = cloud();
    cloud.arm().has(&id(VM), json!({"tags": {"old": "1"}}));
    let accepted = write(&net, "PATCH", &arm(VM), json!({"tags": {"new": "2"}})).await;
    assert_eq!(accepted.json["tags"], json!({"new": "2"}));
    assert_eq!(cloud.json(&id(VM)), Some(json!({"tags": {"new": "2"}})));
}

#[tokio::test(start_paused = true)]
async fn power_state_follows_actions_and_outlasts_an_update() {
    let (cloud, net) = cloud();
    cloud.arm().has(&id(VM), json!({}));
    write(&net, "POST", &arm(&format!("{VM}/powerOff")), Value::Null).await;
    write(&net, "PUT", &arm(VM), json!({})).await;
    let view = get(&net, &arm(&format!("{VM}/instanceView"))).await;
    assert_eq!(view.text("/statuses/1/code"), "PowerState/stopped");
    let expanded = get(&net, &format!("{}&$expand=instanceView", arm(VM))).await;
    assert_eq!(expanded.json["properties"]["instanceView"], view.json);
}

#[tokio::test(start_paused = true)]
async fn head_says_whether_a_resource_exists() {
    let (cloud, net) = cloud();
    let head = async || {
        let reply = send(&net, "HEAD", &arm(VM), Value::Null).await;
        (reply.status, reply.bytes.len())
    };
    assert_eq!(head().await, (404, 0));
    cloud.arm().has(&id(VM), json!({}));
    assert_eq!(head().await, (204, 0));
}

#[tokio::test(start_paused = true)]
async fn provider_refuses_writes_until_it_is_registered() {
    const PROVIDER: &str = "/subscriptions/s/providers/Microsoft.Compute";
    let (cloud, net) = cloud();
    cloud.arm().lacks_provider("s", "Microsoft.Compute");
    let state = async || get(&net, &arm_url(PROVIDER)).await.json["registrationState"].clone();
    assert_eq!(state().await, "NotRegistered");
    for _ in 0..2 {
        let accepted = post(&net, &arm_url(&format!("{PROVIDER}/register"))).await;
        assert_eq!(accepted.text("/registrationState"), "Registering");
    }
    assert_eq!(
        put(&net, &arm(VM)).await.error(),
        (409, "MissingSubscriptionRegistration")
    );
    wait(10).await;
    assert_eq!(state().await, "Registered");
    assert_eq!(put(&net, &arm(VM)).await.status, 201);
}

#[tokio::test(start_paused = true)]
async fn type_without_etags_ignores_conditions() {
    let (cloud, net) = cloud();
    cloud
        .arm()
        .omits_etags("microsoft.compute/virtualmachines")
        .has(&id(VM), json!({}));
    let reply = try_send(
        &net,
        "PUT",
        &arm(VM),
        &[("if-match", "\"stale\"")],
        json!({}),
    )
    .await;
    assert_eq!(reply.unwrap().status, 200);
}

#[tokio::test(start_paused = true)]
async fn resource_setting_wins_over_its_type() {
    let (cloud, net) = cloud();
    cloud
        .arm()
        .deletes_of("Microsoft.Compute/virtualMachines")
        .take(secs(1));
    cloud.arm().operations_on_resource(&id(VM)).take(secs(2));
    write(&net, "PUT", &arm(VM), json!({})).await;
    write(&net, "DELETE", &arm(VM), Value::Null).await;
    let takes = |write: &Write| write.ended_at().unwrap() - write.at();
    assert_eq!(
        Vec::from_iter(cloud.ledger().writes().iter().map(takes)),
        [secs(2); 2]
    );
}

#[tokio::test(start_paused = true)]
#[should_panic(expected = "the action \"listKeys\" is not modelled")]
async fn unmodelled_action_fails_the_test() {
    post(&cloud().1, &arm(&format!("{VM}/listKeys"))).await;
}
