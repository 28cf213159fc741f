use cloud_settle_mock::{FakeCloud, Fate, Write};
use serde_json::{Value, json};

use crate::client::{arm, send, try_send, wait};
use crate::{GCE_VM, cloud};

const SITE: &str = "Microsoft.Web/sites/site";
const CACHE: &str = "https://redis.googleapis.com/v1/projects/p/locations/l/instances/a";

/// Posts to `url` with the Azure key `key`, and waits.
async fn post(cloud: &FakeCloud, url: &str, key: &str, body: Value, then_wait: u64) {
    let headers = [
        ("repeatability-request-id", key),
        ("repeatability-first-sent", "then"),
    ];
    try_send(&cloud.in_memory(), "POST", url, &headers, body)
        .await
        .unwrap();
    wait(then_wait).await;
}

fn fates(cloud: &FakeCloud) -> Vec<Fate> {
    cloud.ledger().writes().iter().map(Write::fate).collect()
}

#[tokio::test(start_paused = true)]
async fn repeat_after_the_key_is_forgotten_is_a_duplicate() {
    let queries = "https://bigquery.googleapis.com/bigquery/v2/projects/p/queries";
    for (url, body, minutes) in [
        (arm(&format!("{SITE}/restart")), json!({}), 5),
        (queries.to_owned(), json!({"requestId": "k"}), 15),
        (format!("{GCE_VM}/reset?requestId=k"), json!({}), 60),
    ] {
        let cloud = FakeCloud::new();
        cloud
            .arm()
            .has(&arm(SITE), json!({}))
            .honours_repeatability("Microsoft.Web/sites");
        cloud.gcp().has(GCE_VM, json!({}));
        for then_wait in [minutes * 60, 1, 10] {
            post(&cloud, &url, "k", body.clone(), then_wait).await;
        }
        assert_eq!(
            fates(&cloud),
            [Fate::TookEffect, Fate::Replayed, Fate::TookEffect],
            "{url}"
        );
        assert_eq!(cloud.ledger().duplicates_of(&url).len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn repeat_to_a_service_without_keys_is_a_duplicate() {
    let (cloud, _) = cloud();
    let database = "https://sqladmin.googleapis.com/v1/projects/p/instances/db";
    cloud.arm().has(&arm(SITE), json!({}));
    cloud.gcp().has(CACHE, json!({})).has(database, json!({}));
    for url in [
        arm(&format!("{SITE}/restart")),
        format!("{CACHE}:failover"),
        format!("{database}/restart"),
    ] {
        post(&cloud, &url, "k", Value::Null, 10).await;
        post(&cloud, &url, "k", Value::Null, 10).await;
    }
    assert_eq!(cloud.ledger().duplicates().len(), 3);

    let keyed = format!("{CACHE}:failover?requestId=k");
    let refusal = send(&cloud.in_memory(), "POST", &keyed, Value::Null).await;
    assert_eq!(refusal.error(), (400, "INVALID_ARGUMENT"));

    cloud.gcp().honours_request_ids("redis");
    for _ in 0..2 {
        post(
            &cloud,
            &format!("{CACHE}:failover?requestId=new"),
            "",
            Value::Null,
            10,
        )
        .await;
    }
    assert_eq!(fates(&cloud)[7..], [Fate::TookEffect, Fate::Replayed]);
}

#[tokio::test(start_paused = true)]
async fn writes_with_different_keys_are_not_duplicates() {
    let (cloud, _) = cloud();
    cloud.arm().has(&arm(SITE), json!({}));
    for key in ["a", "b"] {
        post(
            &cloud,
            &arm(&format!("{SITE}/restart")),
            key,
            Value::Null,
            10,
        )
        .await;
    }
    assert_eq!(
        (cloud.ledger().applied(), cloud.ledger().duplicates().len()),
        (2, 0)
    );
}

#[tokio::test(start_paused = true)]
async fn repeated_create_that_is_refused_is_no_duplicate() {
    let (cloud, net) = cloud();
    let url = format!("{}?requestId=k", GCE_VM.trim_end_matches("/vm"));
    send(&net, "POST", &url, json!({"name": "vm"})).await;
    wait(61 * 60).await;
    assert_eq!(
        send(&net, "POST", &url, json!({"name": "vm"}))
            .await
            .error(),
        (409, "alreadyExists")
    );
    cloud.ledger().assert_no_duplicates();
}
