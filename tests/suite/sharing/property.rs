//! Random workloads, each played with and without shared state.

use std::time::Duration;

use cloud_settle::Settle;
use cloud_settle::prelude::*;
use cloud_settle_mock::{CloudError, FakeCloud, Recording};
use cloud_settle_tests::{arm, client, on_virtual_time, pool, secs};
use fastrand::Rng;
use serde_json::json;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::rates::limited_to;
use super::{busy, in_steps, subnet};

/// Gives the number of calls that settle.
async fn play(settle: Settle, seed: u64) -> usize {
    let (mut rng, cloud) = (Rng::with_seed(seed), FakeCloud::seeded(seed));
    let (azure, gcp) = (cloud.record(Recording::Off).arm(), cloud.gcp());
    let longest = secs(rng.u64(5..60));
    azure
        .throttles_with_rival(rng.f64() * 0.5)
        .operations()
        .take_between(secs(1), longest);
    gcp.clusters_allow(rng.usize(1..4))
        .operations()
        .take_between(secs(1), longest);
    if rng.bool() {
        cloud.scramble_errors();
    }
    let throttled = CloudError::new(429, "TooManyRequests", "").retry_after(secs(rng.u64(1..600)));
    cloud
        .next_write()
        .to("stuck")
        .during(secs(7200))
        .is_refused(busy());
    cloud
        .next_write()
        .to("hot")
        .during(secs(7200))
        .is_refused(throttled);
    let outage = if rng.bool() {
        busy()
    } else {
        CloudError::new(429, "TooManyRequests", "")
    };
    cloud
        .next_write()
        .during(secs(rng.u64(1..120)))
        .is_refused(outage);

    let settle = settle.jitter_seed(seed).deadline(secs(rng.u64(900..1800)));
    let service = client(settle.clone(), limited_to(rng.u32(2..30).into()));
    let client = client(
        settle,
        cloud
            .in_memory()
            .round_trip(Duration::from_millis(rng.u64(..500))),
    );
    let (mut calls, spread) = (JoinSet::new(), rng.u64(1..60_000));
    for index in 0..rng.u32(20..80) {
        let disk = arm(&format!("Microsoft.Compute/disks/d{index}"));
        azure.has(&subnet(index), json!({}));
        gcp.has(&pool(index), json!({}));
        let kind = rng.u8(..12);
        let call = match kind {
            0 => client.delete(subnet(format!("stuck{index}"))),
            1 => client.put(subnet(format!("hot{index}"))).json(&json!({})),
            2 | 3 => client.delete(subnet(index)),
            4 | 5 => client.delete(pool(index)),
            6 | 7 => client.put(disk).json(&json!({})),
            8 => client.get(subnet(index)),
            _ => service.get(pool(index)).deadline(secs(rng.u64(30..300))),
        };
        // A reconciler never gives up on a call that is always refused.
        let (start, has_steps) = (
            Duration::from_millis(rng.u64(..spread)),
            kind > 1 && rng.bool(),
        );
        calls.spawn(async move {
            sleep(start).await;
            match has_steps {
                true => in_steps(call).await.0.is_ok(),
                false => call.settle().await.is_ok(),
            }
        });
    }
    calls.join_all().await.into_iter().filter(|it| *it).count()
}

#[test]
fn sharing_never_has_fewer_successes() {
    let mut gained = 0;
    for seed in 0..10 {
        let shared = on_virtual_time(play(Settle::new(), seed));
        let alone = on_virtual_time(play(Settle::new().without_shared_state(), seed));
        assert!(
            shared >= alone,
            "seed {seed}: {shared} with shared state, {alone} without"
        );
        gained += shared - alone;
    }
    assert!(gained > 0, "no workload was hard enough");
}
