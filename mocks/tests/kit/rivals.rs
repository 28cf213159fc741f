use serde_json::{Value, json};

use crate::client::{arm, get, post, put, send, try_send, wait};
use crate::{PROJECT, SHARE, cloud, id};

const NET: &str = "Microsoft.Network/virtualNetworks/net";

fn increment(json: &mut Value, field: &str) {
    json[field] = json!(json[field].as_u64().unwrap_or(0) + 1);
}

#[tokio::test(start_paused = true)]
async fn edit_of_an_inline_child_makes_the_parents_etag_stale() {
    let (cloud, net) = cloud();
    cloud.arm().has(&id(NET), json!({}));
    cloud
        .rival(&id(NET))
        .edits_before_next_write(|it| it["properties"]["subnets"] = json!([{"name": "theirs"}]));
    let read = get(&net, &arm(NET)).await;
    assert_eq!(cloud.ledger().rival_edits(), 0);
    let condition = [("if-match", read.header("etag"))];
    assert_eq!(
        try_send(&net, "PUT", &arm(NET), &condition, read.json.clone())
            .await
            .unwrap()
            .status,
        412
    );
    assert_eq!(
        get(&net, &arm(&format!("{NET}/subnets/theirs")))
            .await
            .status,
        200
    );
}

#[tokio::test(start_paused = true)]
async fn edit_waits_until_the_resource_is_idle() {
    let (cloud, net) = cloud();
    put(&net, &arm(NET)).await;
    cloud
        .rival(&id(NET))
        .edits_before_next_write(|it| increment(it, "theirs"));
    for edits in [0, 1, 1] {
        put(&net, &arm(NET)).await;
        assert_eq!(cloud.ledger().rival_edits_of(&id(NET)), edits);
        wait(10).await;
    }
}

#[tokio::test(start_paused = true)]
async fn edit_of_a_policy_makes_its_etag_stale() {
    let (cloud, net) = cloud();
    cloud.gcp().has(PROJECT, json!({}));
    let binding = json!({"role": "roles/viewer", "members": ["user:rival@example.com"]});
    let rival = cloud.rival(PROJECT).on_iam_policy();
    rival.edits_before_next_write(move |it| it["bindings"].as_array_mut().unwrap().push(binding));
    let policy = post(&net, &format!("{PROJECT}:getIamPolicy")).await.json;
    let set = send(
        &net,
        "POST",
        &format!("{PROJECT}:setIamPolicy"),
        json!({"policy": policy}),
    )
    .await;
    assert_eq!(
        (set.error(), cloud.ledger().rival_edits_of(PROJECT)),
        ((409, "ABORTED"), 1)
    );
}

/// Makes 100 edits against a random rival, and returns how many of the rival's were lost.
async fn lost_edits(sends_etag: bool) -> u64 {
    let (cloud, net) = cloud();
    cloud.gcp().has(SHARE, json!({}));
    cloud
        .rival(SHARE)
        .edits_at_random(0.3, |it| increment(it, "theirs"));
    while cloud.ledger().applied() < 100 {
        let mut json = get(&net, SHARE).await.json;
        increment(&mut json, "ours");
        if !sends_etag {
            json["etag"] = Value::Null;
        }
        send(&net, "PATCH", SHARE, json).await;
        wait(10).await;
    }
    let json = cloud.json(SHARE).unwrap();
    assert!(json["ours"] == 100 && cloud.ledger().rival_edits() > 30);
    cloud.ledger().rival_edits() - json["theirs"].as_u64().unwrap()
}

#[tokio::test(start_paused = true)]
async fn only_a_client_that_ignores_the_etag_loses_the_rivals_edits() {
    assert_eq!(lost_edits(true).await, 0);
    assert!(lost_edits(false).await > 10);
}

#[tokio::test(start_paused = true)]
#[should_panic(expected = "which is absent or busy")]
async fn edit_of_an_absent_resource_fails_the_test() {
    cloud().0.rival(SHARE).edits_now(|_| {});
}
