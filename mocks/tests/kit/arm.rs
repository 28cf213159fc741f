use cloud_settle_mock::{CloudError, FakeCloud, Fate, Protocol, State, Write};
use serde_json::{Value, json};

use crate::client::{
    GROUP, arm, arm_url, cloud, delete, get, post, put, secs, send, try_send, wait,
};

const NET: &str = "Microsoft.Network/virtualNetworks/net";
const STATE: &str = "/properties/provisioningState";

#[tokio::test(start_paused = true)]
async fn monitors_report_a_create_until_it_ends() {
    for (protocol, header) in [
        (Protocol::AsyncOperation, "azure-asyncoperation"),
        (Protocol::OperationLocation, "operation-location"),
    ] {
        let (cloud, net) = cloud();
        cloud
            .arm()
            .operations()
            .take(secs(60))
            .speak(protocol)
            .retry_after(secs(15));
        let accepted = put(&net, &arm(NET)).await;
        assert_eq!((accepted.status, accepted.text(STATE)), (201, "Creating"));
        assert_eq!(accepted.header("retry-after"), "15");
        wait(59).await;
        let poll = get(&net, accepted.header(header)).await;
        assert_eq!(
            (poll.text("/status"), poll.header("retry-after")),
            ("InProgress", "15")
        );
        assert_ne!(
            poll.header("x-ms-request-id"),
            accepted.header("x-ms-request-id")
        );
        wait(1).await;
        assert_eq!(
            get(&net, accepted.header(header)).await.text("/status"),
            "Succeeded"
        );
        assert_eq!(cloud.state(&arm(NET)), State::Live);
    }
}

#[tokio::test(start_paused = true)]
async fn location_is_empty_until_it_gives_the_result_or_the_error() {
    let (cloud, net) = cloud();
    cloud.arm().operations().speak(Protocol::Location);
    let accepted = put(&net, &arm(NET)).await;
    assert_eq!((accepted.status, accepted.bytes.len()), (202, 0));
    assert_eq!(get(&net, accepted.header("location")).await.status, 202);
    wait(10).await;
    assert_eq!(
        get(&net, accepted.header("location")).await.text(STATE),
        "Succeeded"
    );

    cloud
        .next_write()
        .fails_in_its_operation(CloudError::new(409, "ScopeLocked", "Locked."));
    let accepted = delete(&net, &arm(NET)).await;
    wait(10).await;
    assert_eq!(
        get(&net, accepted.header("location")).await.error(),
        (409, "ScopeLocked")
    );
    assert_eq!(cloud.state(&arm(NET)), State::Live);
}

#[tokio::test(start_paused = true)]
async fn provisioning_state_is_the_only_sign_when_there_is_no_header() {
    let (cloud, net) = cloud();
    cloud.arm().operations().speak(Protocol::ProvisioningState);
    let accepted = put(&net, &arm(NET)).await;
    assert!(
        !accepted.headers.contains_key("location")
            && !accepted.headers.contains_key("azure-asyncoperation")
    );
    assert_eq!(get(&net, &arm(NET)).await.text(STATE), "Creating");
    wait(10).await;
    assert_eq!(delete(&net, &arm(NET)).await.status, 202);
    assert_eq!(get(&net, &arm(NET)).await.text(STATE), "Deleting");
    wait(10).await;
    assert_eq!(
        get(&net, &arm(NET)).await.error(),
        (404, "ResourceNotFound")
    );
}

#[tokio::test(start_paused = true)]
async fn synchronous_writes_put_patch_list_and_delete() {
    let (cloud, net) = cloud();
    cloud.arm().operations().speak(Protocol::Synchronous);
    let created = send(
        &net,
        "PUT",
        &arm(NET),
        json!({"tags": {"a": "1", "b": "2"}}),
    )
    .await;
    assert_eq!((created.status, created.text(STATE)), (201, "Succeeded"));
    send(
        &net,
        "PATCH",
        &arm(&NET.to_uppercase()),
        json!({"tags": {"a": null, "c": "3"}}),
    )
    .await;
    assert_eq!(cloud.json(&arm(NET)), Some(json!({"tags": {"c": "3"}})));
    assert_eq!(
        get(&net, &arm("Microsoft.Network/virtualNetworks"))
            .await
            .text("/value/0/name"),
        "net"
    );
    assert_eq!(delete(&net, &arm(NET)).await.status, 200);
    assert_eq!(delete(&net, &arm(NET)).await.status, 204);
}

#[tokio::test(start_paused = true)]
async fn narrowest_setting_wins() {
    let (cloud, net) = cloud();
    cloud.arm().operations().take(secs(1));
    cloud
        .arm()
        .operations_on("microsoft.network/virtualnetworks")
        .take(secs(20));
    cloud
        .arm()
        .deletes_of("Microsoft.Network/virtualNetworks")
        .take(secs(30));
    put(&net, &arm("Microsoft.App/containerApps/site")).await;
    put(&net, &arm(NET)).await;
    wait(100).await;
    delete(&net, &arm(NET)).await;
    wait(100).await;
    let ends: Vec<_> = cloud
        .ledger()
        .writes()
        .iter()
        .filter_map(Write::ended_at)
        .collect();
    assert_eq!(ends, [1, 20, 130].map(secs));
}

#[tokio::test(start_paused = true)]
async fn durations_follow_the_seed() {
    async fn ends(seed: u64) -> Vec<std::time::Duration> {
        let cloud = FakeCloud::seeded(seed);
        cloud
            .arm()
            .has(GROUP, json!({}))
            .operations()
            .take_between(secs(30), secs(90));
        for index in 0..20 {
            put(&cloud.in_memory(), &arm(&format!("{NET}{index}"))).await;
        }
        wait(90).await;
        cloud
            .ledger()
            .writes()
            .iter()
            .map(|write| write.ended_at().unwrap())
            .collect()
    }
    assert!(ends(1).await.iter().all(|end| *end >= secs(30)));
    assert_eq!(ends(1).await, ends(1).await);
    assert_ne!(ends(1).await, ends(2).await);
}

#[tokio::test(start_paused = true)]
async fn stale_etag_is_refused() {
    let (cloud, net) = cloud();
    let url = arm(NET);
    cloud
        .arm()
        .has(&url, json!({}))
        .operations()
        .speak(Protocol::Synchronous);
    let read = get(&net, &url).await;
    let write = async |header| {
        try_send(&net, "PUT", &url, &[header], json!({}))
            .await
            .unwrap()
            .status
    };
    assert_eq!(write(("if-none-match", "*")).await, 412);
    assert_eq!(write(("if-match", read.header("etag"))).await, 200);
    assert_eq!(write(("if-match", read.header("etag"))).await, 412);
}

#[tokio::test(start_paused = true)]
async fn busy_sibling_refuses_a_write_and_names_its_operation() {
    let (cloud, net) = cloud();
    cloud.arm().has(&arm(NET), json!({}));
    let first = put(&net, &arm(&format!("{NET}/subnets/a"))).await;
    let second = put(&net, &arm(&format!("{NET}/subnets/b"))).await;
    assert_eq!(second.error(), (409, "AnotherOperationInProgress"));
    assert!(
        second
            .text("/error/message")
            .contains(first.header("azure-asyncoperation"))
    );
    assert_eq!(put(&net, &arm(&format!("{NET}2"))).await.status, 201);
    wait(10).await;
    assert_eq!(
        put(&net, &arm(&format!("{NET}/subnets/b"))).await.status,
        201
    );
}

#[tokio::test(start_paused = true)]
async fn parents_take_their_children() {
    let (cloud, net) = cloud();
    let (subnet, neighbour) = (arm(&format!("{NET}/subnets/a")), arm(&format!("{NET}2")));
    cloud
        .arm()
        .has(&subnet, json!({}))
        .has(&neighbour, json!({}));
    delete(&net, &arm(NET)).await;
    wait(10).await;
    assert_eq!(
        get(&net, &subnet).await.error(),
        (404, "ParentResourceNotFound")
    );
    assert_eq!(cloud.state(&neighbour), State::Live);

    assert_eq!(delete(&net, &arm_url(GROUP)).await.status, 202);
    assert_eq!(
        put(&net, &neighbour).await.error(),
        (409, "ResourceGroupBeingDeleted")
    );
    wait(10).await;
    assert_eq!(
        get(&net, &neighbour).await.error(),
        (404, "ResourceGroupNotFound")
    );
    assert_eq!(put(&net, &arm_url(GROUP)).await.status, 201);
    cloud.ledger().assert_gone(&neighbour);
}

#[tokio::test(start_paused = true)]
async fn create_that_outlasts_its_group_is_cancelled() {
    let (cloud, net) = cloud();
    cloud
        .arm()
        .operations_on("Microsoft.Network/virtualNetworks")
        .take(secs(60));
    let accepted = put(&net, &arm(NET)).await;
    delete(&net, &arm_url(GROUP)).await;
    wait(60).await;
    assert_eq!(
        get(&net, accepted.header("azure-asyncoperation"))
            .await
            .text("/status"),
        "Canceled"
    );
    cloud.ledger().assert_gone(&arm(NET));
}

#[tokio::test(start_paused = true)]
async fn repeatable_action_is_applied_once() {
    let (cloud, net) = cloud();
    cloud.allow_action("reset").allow_action("listKeys");
    cloud
        .arm()
        .has(&arm(NET), json!({}))
        .honours_repeatability("Microsoft.Network/virtualNetworks");
    let headers = [
        ("repeatability-request-id", "1"),
        ("repeatability-first-sent", "then"),
    ];
    for _ in 0..2 {
        try_send(
            &net,
            "POST",
            &arm(&format!("{NET}/reset")),
            &headers,
            Value::Null,
        )
        .await
        .unwrap();
        post(&net, &arm(&format!("{NET}/listKeys"))).await;
        wait(10).await;
    }
    let fates: Vec<_> = cloud.ledger().writes().iter().map(Write::fate).collect();
    assert_eq!(fates, [Fate::TookEffect, Fate::Replayed]);
}

#[tokio::test(start_paused = true)]
async fn buckets_drain_and_refill_less_the_rivals_share() {
    const LEFT: &str = "x-ms-ratelimit-remaining-subscription-reads";
    let (cloud, net) = cloud();
    assert!(!get(&net, &arm_url(GROUP)).await.headers.contains_key(LEFT));
    cloud.arm().throttles_with_rival(0.2);
    for left in (0..250).rev() {
        assert_eq!(
            get(&net, &arm_url(GROUP)).await.header(LEFT),
            left.to_string()
        );
    }
    let refused = get(&net, &arm_url(GROUP)).await;
    assert_eq!(
        (refused.error(), refused.header("retry-after")),
        ((429, "SubscriptionRequestsThrottled"), "1")
    );
    assert_eq!(
        put(&net, &arm(NET))
            .await
            .header("x-ms-ratelimit-remaining-subscription-writes"),
        "199"
    );
    assert_eq!(
        get(&net, &arm_url("/subscriptions/other/resourceGroups/g"))
            .await
            .header(LEFT),
        "249"
    );
    wait(1).await;
    assert_eq!(get(&net, &arm_url(GROUP)).await.header(LEFT), "19");
    assert_eq!(cloud.ledger().throttled(), 1);
}

#[tokio::test(start_paused = true)]
async fn body_of_an_odd_shape_is_stored_without_a_panic() {
    let (_, net) = cloud();
    assert_eq!(
        send(&net, "PUT", &arm(NET), json!({"properties": 7}))
            .await
            .text(STATE),
        "Creating"
    );
}
