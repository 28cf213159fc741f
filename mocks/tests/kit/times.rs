use std::time::SystemTime;

use serde_json::json;

use crate::client::{Reply, arm, cloud, get, put, secs, send, wait};

const NETWORKS: &str = "https://compute.googleapis.com/compute/v1/projects/p/global/networks";

/// How many whole seconds before the response's `Date` a time in its body is.
fn age(reply: &Reply, pointer: &str) -> u64 {
    let date: SystemTime = httpdate::parse_http_date(reply.header("date")).unwrap();
    let then = humantime::parse_rfc3339(reply.text(pointer)).unwrap();
    // `Date` drops the fraction of a second.
    (date + secs(1)).duration_since(then).unwrap().as_secs()
}

#[tokio::test(start_paused = true)]
async fn dates_and_creation_times_follow_the_clouds_clock() {
    let (cloud, transport) = cloud();
    let (disk, seeded) = (
        arm("Microsoft.Compute/disks/new"),
        arm("Microsoft.Compute/disks/old"),
    );
    cloud.arm().has(&seeded, json!({}));
    put(&transport, &disk).await;
    send(&transport, "POST", NETWORKS, json!({"name": "a"})).await;
    wait(600).await;
    put(&transport, &disk).await;
    wait(100).await;

    let read = get(&transport, &disk).await;
    assert!((700..=701).contains(&age(&read, "/systemData/createdAt")));
    assert!((90..=91).contains(&age(&read, "/systemData/lastModifiedAt")));
    let read = get(&transport, &format!("{NETWORKS}/a")).await;
    assert!((700..=701).contains(&age(&read, "/creationTimestamp")));
    assert!(age(&get(&transport, &seeded).await, "/systemData/createdAt") > 3600);
}
