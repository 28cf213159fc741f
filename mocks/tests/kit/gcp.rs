use cloud_settle_mock::{CloudError, State};
use serde_json::json;

use crate::client::{cloud, delete, get, post, secs, send, wait};

const PLACE: &str = "https://container.googleapis.com/v1/projects/demo/locations/us-central1-a";
const VMS: &str =
    "https://compute.googleapis.com/compute/v1/projects/demo/zones/us-central1-a/instances";
const CACHES: &str =
    "https://redis.googleapis.com/v1/projects/demo/locations/us-central1/instances";

fn pool(name: &str) -> String {
    format!("{PLACE}/clusters/main/nodePools/{name}")
}

#[tokio::test(start_paused = true)]
async fn busy_cluster_names_a_blocker_that_can_be_read() {
    let (cloud, net) = cloud();
    cloud
        .gcp()
        .has(&pool("a"), json!({}))
        .has(&pool("b"), json!({}))
        .deletes_of("nodePools")
        .take(secs(240));
    let first = delete(&net, &pool("a")).await;
    let refused = delete(&net, &pool("b")).await;
    assert_eq!(refused.error(), (400, "FAILED_PRECONDITION"));
    assert_eq!(refused.text("/error/errors/0/reason"), "failedPrecondition");
    let blocker = refused.text("/error/message").split(' ').nth(1).unwrap();
    assert_eq!(
        get(&net, &format!("{PLACE}/operations/{blocker}"))
            .await
            .text("/status"),
        "RUNNING"
    );
    assert!(
        !first.text("/targetLink").contains("demo")
            && first.text("/targetLink").contains("/zones/")
    );
    assert_eq!(
        get(&net, first.text("/targetLink")).await.text("/status"),
        "STOPPING"
    );
    wait(240).await;
    assert_eq!(
        get(&net, first.text("/selfLink")).await.text("/status"),
        "DONE"
    );
    assert_eq!(delete(&net, &pool("a")).await.error(), (404, "NOT_FOUND"));
    assert_eq!(delete(&net, &pool("b")).await.status, 200);
}

#[tokio::test(start_paused = true)]
async fn wider_cluster_refuses_with_429_and_keeps_each_pool_exclusive() {
    let (cloud, net) = cloud();
    cloud
        .gcp()
        .has(&format!("{PLACE}/clusters/main"), json!({}))
        .clusters_allow(2);
    let pools = format!("{PLACE}/clusters/main/nodePools");
    let create = async |name| send(&net, "POST", &pools, json!({"nodePool": {"name": name}})).await;
    assert_eq!(
        (create("a").await.status, create("b").await.status),
        (200, 200)
    );
    let refused = create("c").await;
    assert_eq!(refused.error(), (429, "RESOURCE_EXHAUSTED"));
    assert!(
        refused
            .text("/error/message")
            .starts_with("Too many operations")
    );
    assert_eq!(
        delete(&net, &pool("a"))
            .await
            .text("/error/details/0/reason"),
        "CLUSTER_ALREADY_HAS_OPERATION"
    );
    wait(10).await;
    delete(&net, &format!("{PLACE}/clusters/main")).await;
    wait(10).await;
    cloud.ledger().assert_gone(&pool("a"));
}

#[tokio::test(start_paused = true)]
async fn compute_replays_a_request_id_and_links_to_the_shared_host() {
    let (cloud, net) = cloud();
    let insert = async |query: &str| {
        send(
            &net,
            "POST",
            &format!("{VMS}{query}"),
            json!({"name": "vm"}),
        )
        .await
    };
    let first = insert("?requestId=1").await;
    assert!(
        first
            .text("/selfLink")
            .starts_with("https://www.googleapis.com/compute/v1/projects/demo/zones/")
    );
    assert_eq!(
        insert("?requestId=1").await.text("/name"),
        first.text("/name")
    );
    assert_eq!(insert("").await.error(), (409, "alreadyExists"));
    assert_eq!(
        delete(&net, &format!("{VMS}/vm")).await.error(),
        (400, "resourceNotReady")
    );
    wait(10).await;
    assert_eq!(
        get(&net, first.text("/selfLink")).await.text("/status"),
        "DONE"
    );
    assert_eq!(get(&net, VMS).await.text("/items/0/status"), "RUNNING");
    cloud
        .ledger()
        .assert_applied_once(first.text("/targetLink"));
    assert_eq!(cloud.ledger().writes_to(VMS).len(), 3);
}

#[tokio::test(start_paused = true)]
async fn global_compute_resource_is_patched_acted_on_and_deleted() {
    const IMAGE: &str =
        "https://compute.googleapis.com/compute/v1/projects/demo/global/images/base";
    let (cloud, net) = cloud();
    cloud.gcp().has(IMAGE, json!({}));
    send(&net, "PATCH", IMAGE, json!({"family": "f"})).await;
    wait(10).await;
    let fingerprint = get(&net, IMAGE).await.json["labelFingerprint"].clone();
    let action = send(
        &net,
        "POST",
        &format!("{IMAGE}/setLabels"),
        json!({"labels": {}, "labelFingerprint": fingerprint}),
    )
    .await;
    wait(10).await;
    assert_eq!(
        post(&net, &format!("{}/wait", action.text("/selfLink")))
            .await
            .text("/status"),
        "DONE"
    );
    assert_eq!(
        cloud.json(IMAGE),
        Some(json!({"family": "f", "labels": {}}))
    );
    delete(&net, IMAGE).await;
    wait(10).await;
    assert_eq!(get(&net, IMAGE).await.error(), (404, "notFound"));
}

#[tokio::test(start_paused = true)]
async fn longrunning_operation_ends_with_its_response() {
    let (_, net) = cloud();
    let accepted = send(
        &net,
        "POST",
        &format!("{CACHES}?instanceId=cache"),
        json!({"tier": "BASIC"}),
    )
    .await;
    assert_eq!(accepted.json.get("done"), None);
    assert_eq!(
        post(&net, &format!("{CACHES}/cache:failover"))
            .await
            .error(),
        (409, "ABORTED")
    );
    wait(10).await;
    let done = get(
        &net,
        &format!("https://redis.googleapis.com/v1/{}", accepted.text("/name")),
    )
    .await;
    assert_eq!(
        (&done.json["done"], done.text("/response/tier")),
        (&json!(true), "BASIC")
    );
    assert_eq!(
        post(&net, &format!("{CACHES}/cache:failover")).await.status,
        200
    );
}

#[tokio::test(start_paused = true)]
async fn failed_create_leaves_a_wreck_except_on_compute() {
    let (cloud, net) = cloud();
    cloud
        .next_write()
        .times(2)
        .fails_in_its_operation(CloudError::new(403, "quotaExceeded", "No CPUs."));
    let vm = send(&net, "POST", VMS, json!({"name": "vm"})).await;
    let cache = post(&net, &format!("{CACHES}?instanceId=cache")).await;
    wait(10).await;
    assert_eq!(
        get(&net, vm.text("/selfLink"))
            .await
            .text("/error/errors/0/code"),
        "QUOTA_EXCEEDED"
    );
    let done = get(
        &net,
        &format!("https://redis.googleapis.com/v1/{}", cache.text("/name")),
    )
    .await;
    assert_eq!(done.json["error"]["code"], 7);
    assert_eq!(cloud.state(&format!("{VMS}/vm")), State::Absent);
    assert_eq!(cloud.state(&format!("{CACHES}/cache")), State::Broken);
}

#[tokio::test(start_paused = true)]
async fn soft_deleted_types_show_their_markers_until_purged() {
    for (path, field, marker) in [
        (
            "cloudresourcemanager.googleapis.com/v1/projects/demo",
            "lifecycleState",
            json!("DELETE_REQUESTED"),
        ),
        (
            "cloudresourcemanager.googleapis.com/v3/folders/42",
            "state",
            json!("DELETE_REQUESTED"),
        ),
        (
            "iam.googleapis.com/v1/projects/demo/roles/deployer",
            "deleted",
            json!(true),
        ),
        (
            "iam.googleapis.com/v1/projects/demo/locations/global/workloadIdentityPools/ci",
            "state",
            json!("DELETED"),
        ),
    ] {
        let ((cloud, net), url) = (cloud(), format!("https://{path}"));
        cloud.gcp().has(&url, json!({}));
        for (method, verb, state) in [
            ("DELETE", "", State::SoftDeleted),
            ("POST", ":undelete", State::Live),
            ("DELETE", "", State::SoftDeleted),
        ] {
            assert_eq!(
                send(&net, method, &format!("{url}{verb}"), json!({}))
                    .await
                    .status,
                200
            );
            wait(10).await;
            cloud.ledger().assert_state(&url, state);
        }
        assert_eq!(get(&net, &url).await.json[field], marker);
        wait(30 * 86_400).await;
        cloud.ledger().assert_gone(&url);
    }
}

#[tokio::test(start_paused = true)]
async fn create_with_no_id_makes_a_new_resource_each_time() {
    const FOLDERS: &str = "https://cloudresourcemanager.googleapis.com/v3/folders";
    let (cloud, net) = cloud();
    post(&net, FOLDERS).await;
    post(&net, FOLDERS).await;
    assert_eq!(
        get(&net, FOLDERS).await.json["folders"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_eq!(cloud.ledger().duplicates_of(FOLDERS).len(), 1);
}

#[tokio::test(start_paused = true)]
async fn quota_is_spent_by_service_and_returns_each_minute() {
    let (cloud, net) = cloud();
    cloud.gcp().quota_per_minute(1);
    for (url, refusal) in [
        (VMS, (403, "rateLimitExceeded")),
        (CACHES, (429, "RESOURCE_EXHAUSTED")),
    ] {
        assert_eq!(get(&net, url).await.status, 200);
        assert_eq!(get(&net, url).await.error(), refusal);
    }
    wait(60).await;
    assert_eq!(get(&net, VMS).await.status, 200);
}
