use std::collections::BTreeSet;

use serde_json::{Value, json};
use tokio::time::timeout;

use crate::client::{arm, get, put, secs, try_send, wait};
use crate::{SHARE, cloud, write};

#[tokio::test(start_paused = true)]
async fn stale_read_shows_each_earlier_state() {
    let (cloud, net) = cloud();
    cloud.gcp().has(SHARE, json!({"size": 1}));
    write(&net, "PATCH", SHARE, json!({"size": 2})).await;
    wait(10).await;
    write(&net, "DELETE", SHARE, Value::Null).await;
    for (lag, state, size) in [
        (5, "DELETING", 2),
        (15, "READY", 2),
        (25, "READY", 1),
        (999, "READY", 1),
    ] {
        cloud.next_read().times(2).is_stale_by(secs(lag));
        let read = get(&net, SHARE).await;
        assert_eq!(
            (read.text("/state"), &read.json["size"]),
            (state, &json!(size))
        );
        assert_eq!(
            get(&net, SHARE.trim_end_matches("/share")).await.json["instances"][0],
            read.json
        );
    }
    assert_eq!(
        (get(&net, SHARE).await.status, cloud.ledger().faults()),
        (404, 8)
    );
}

#[tokio::test(start_paused = true)]
async fn stale_read_passes_over_writes_and_polls() {
    let (cloud, net) = cloud();
    let app = arm("Microsoft.App/containerApps/a");
    cloud.next_request().is_stale_by(secs(60));
    let accepted = put(&net, &app).await;
    wait(10).await;
    assert_eq!(
        get(&net, accepted.header("azure-asyncoperation"))
            .await
            .text("/status"),
        "Succeeded"
    );
    assert_eq!(
        [get(&net, &app).await.status, get(&net, &app).await.status],
        [404, 200]
    );
}

#[tokio::test(start_paused = true)]
async fn chaos_has_stale_reads_only_when_asked() {
    let (cloud, net) = cloud();
    cloud.gcp().has(SHARE, json!({"size": 1}));
    write(&net, "PATCH", SHARE, json!({"size": 2})).await;
    let sizes = async || {
        let mut sizes = BTreeSet::new();
        for _ in 0..200 {
            if let Ok(Ok(reply)) =
                timeout(secs(1), try_send(&net, "GET", SHARE, &[], Value::Null)).await
            {
                sizes.extend(reply.json["size"].as_u64());
            }
        }
        Vec::from_iter(sizes)
    };
    cloud.chaos(0.5);
    assert_eq!(sizes().await, [2]);
    cloud.chaos_with_stale_reads(0.5, secs(3600));
    assert_eq!(sizes().await, [1, 2]);
}
