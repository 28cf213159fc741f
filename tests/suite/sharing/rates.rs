//! Keeping within rate limits.

use std::time::Duration;

use cloud_settle::Settle;
use cloud_settle::prelude::*;
use cloud_settle_mock::{CloudError, FakeCloud};
use cloud_settle_tests::fleet::{Clients, creates};
use cloud_settle_tests::script::{Script, reply};
use cloud_settle_tests::{Front, GROUP, arm, client, pool, secs};
use reqwest_middleware::ClientWithMiddleware;
use serde_json::json;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use super::{in_steps, successes};
use crate::{VM, vm};

const WRITES_LEFT: &str = "x-ms-ratelimit-remaining-subscription-writes";

/// A service that allows `rate` requests a second, and does not say so.
pub(super) fn limited_to(rate: f64) -> Script {
    let (mut tokens, mut then) = (rate, Instant::now());
    Script::from_fn(move |_, _| {
        (tokens, then) = (
            rate.min(tokens + rate * then.elapsed().as_secs_f64()),
            Instant::now(),
        );
        if tokens < 1.0 {
            return reply(429);
        }
        tokens -= 1.0;
        reply(200).json(json!({}))
    })
}

fn address(index: usize) -> String {
    arm(&format!("Microsoft.Network/publicIPAddresses/ip{index}"))
}

/// Resource Manager with its buckets, and operations of 5 s.
fn metered() -> (FakeCloud, ClientWithMiddleware) {
    let cloud = FakeCloud::new();
    let azure = cloud.arm();
    azure
        .has(&arm(VM), json!({}))
        .throttles()
        .operations()
        .take(secs(5));
    let network = cloud.in_memory().round_trip(Duration::from_millis(200));
    (cloud, client(Settle::new().jitter_seed(1), network))
}

/// Workers that read in a loop until the set is dropped.
fn readers(client: &ClientWithMiddleware, count: usize) -> JoinSet<()> {
    let read = |client: ClientWithMiddleware| async move {
        loop {
            client.get(arm(VM)).settle().await.unwrap();
        }
    };
    (0..count).map(|_| read(client.clone())).collect()
}

#[tokio::test(start_paused = true)]
async fn a_fleet_keeps_within_the_buckets_even_beside_a_rival() {
    let run = creates(1_000, 0.3, Clients::Shared, 1).await;
    assert!(run.waste <= 0.01 && run.time_ratio <= 1.25, "{run:?}");
}

#[tokio::test(start_paused = true)]
async fn a_server_that_counts_nothing_is_not_paced() {
    let (script, settle) = (Script::new([reply(200)]), Settle::new());
    for _ in 0..1_000 {
        Front::Tower
            .settle(&settle, &script, vm("PUT"))
            .await
            .unwrap();
    }
    assert!(script.elapsed().is_zero());
}

#[tokio::test(start_paused = true)]
async fn an_empty_bucket_delays_only_its_own_requests_and_leaves_no_debt() {
    let script = Script::new([reply(200).header(WRITES_LEFT, "0")]);
    let client = client(Settle::new(), script.clone());
    let put = |token: &str| client.put(arm(VM)).bearer_auth(token);
    put("a").settle().await.unwrap();
    put("b").settle().await.unwrap();
    client.get(arm(VM)).bearer_auth("a").settle().await.unwrap();
    assert!(script.elapsed().is_zero());

    // Each is sent before its deadline, and not all at one moment.
    assert_eq!(
        successes((0..500).map(|_| put("a").deadline(secs(10)))).await,
        500
    );
    let times = script.times();
    assert!(
        times[3] >= 1.0 && times[502] - times[100] > 2.0,
        "{times:?}"
    );
    let after = put("a").settle().await.unwrap();
    assert!(after.report().elapsed() <= secs(3));
}

#[tokio::test(start_paused = true)]
async fn a_limit_of_unknown_size_is_found_by_trial() {
    let mut requests = Vec::new();
    for settle in [Settle::new(), Settle::new().without_shared_state()] {
        let script = limited_to(20.0);
        let client = client(settle.jitter_seed(1), script.clone());
        assert_eq!(
            successes((0..1000).map(|it| client.get(pool(it)))).await,
            1000
        );
        assert!(script.elapsed() < secs(150));
        requests.push(script.seen().len());
    }
    assert!(requests[0] < requests[1] * 2 / 3, "{requests:?}");
}

#[tokio::test(start_paused = true)]
async fn a_throttled_call_does_not_hold_up_one_that_is_not() {
    let cloud = FakeCloud::new();
    let throttled = CloudError::new(429, "TooManyRequests", "").retry_after(secs(1500));
    cloud.arm().has(GROUP, json!({}));
    cloud.next_write().to("ip0").is_refused(throttled);
    let client = client(Settle::new(), cloud.in_memory());
    let put = |index| client.put(address(index)).json(&json!({}));
    let (hot, waiting, (stepping, _)) =
        tokio::join!(biased; put(0).settle(), put(1).settle(), in_steps(put(2)));
    assert!(hot.is_ok() && waiting.is_ok() && stepping.is_ok());
    for index in [1, 2] {
        assert!(cloud.ledger().writes_to(&address(index))[0].at().is_zero());
    }
}

#[tokio::test(start_paused = true)]
async fn a_storm_of_429s_in_one_region_does_not_slow_another() {
    let (settle, storm, calm) = (
        Settle::new(),
        Script::new([reply(429)]),
        Script::new([reply(429), reply(200)]),
    );
    let stormy = client(settle.clone(), storm);
    let _storm: JoinSet<_> = (0..500).map(|it| stormy.get(pool(it)).settle()).collect();
    sleep(secs(30)).await;
    let elsewhere = client(settle, calm).get(pool(0).replace("/l/", "/other/"));
    assert!(elsewhere.settle().await.unwrap().report().elapsed() < secs(2));
}

#[tokio::test(start_paused = true)]
async fn calls_do_not_come_back_together_after_an_outage() {
    let ends = Instant::now() + secs(200);
    let script = Script::from_fn(move |_, _| match Instant::now() < ends {
        true => reply(429).header("retry-after", "30"),
        false => reply(200).json(json!({})),
    });
    let client = client(Settle::new().jitter_seed(1), script.clone());
    assert_eq!(
        successes((0..1000).map(|it| client.get(pool(it)))).await,
        1000
    );
    let times = script.times();
    assert!(times[1000..].windows(200).all(|it| it[199] - it[0] > 1.0));
}

#[tokio::test(start_paused = true)]
async fn polls_and_no_wait_calls_get_through_beside_looping_readers() {
    let (_cloud, client) = metered();
    let _readers = readers(&client, 100);
    sleep(secs(30)).await;
    let created = client.put(address(0)).json(&json!({})).settle().await;
    assert!(created.unwrap().report().elapsed() < secs(15));

    let began = Instant::now();
    let (read, steps) = in_steps(client.get(arm(VM))).await;
    assert!(read.is_ok() && steps == 2 && began.elapsed() < secs(3));
}

#[tokio::test(start_paused = true)]
async fn a_no_wait_call_comes_back_once_to_a_token_that_is_kept_for_it() {
    let (cloud, client) = metered();
    let calls: JoinSet<_> = (0..1000).map(|_| in_steps(client.get(arm(VM)))).collect();
    let results = calls.join_all().await;
    assert!(
        results
            .iter()
            .all(|(result, steps)| result.is_ok() && *steps <= 2)
    );
    assert_eq!(cloud.ledger().throttled(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_tenants_bucket_and_a_services_own_count_are_kept_to() {
    let group = "https://management.azure.com/providers/Microsoft.Management/managementGroups/g?api-version=1";
    for (url, header) in [
        (group, "x-ms-ratelimit-remaining-tenant-reads"),
        (
            &arm(VM),
            "x-ms-ratelimit-remaining-subscription-resource-requests",
        ),
    ] {
        let script = Script::new([reply(200).header(header, "0")]);
        let client = client(Settle::new(), script.clone());
        for _ in 0..2 {
            client.get(url).settle().await.unwrap();
        }
        assert!(script.times()[1] > 0.1, "{header}");
    }
}
