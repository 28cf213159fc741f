//! Lines, pacing and the memory of durations.

use std::time::Duration;

use allocation_counter::measure;
use cloud_settle::prelude::*;
use cloud_settle::{ErrorKind, Settle};
use cloud_settle_mock::{CloudError, FakeCloud};
use cloud_settle_tests::fleet::{Clients, creates, node_pools};
use cloud_settle_tests::script::{Script, accepted, monitor, refusal, reply};
use cloud_settle_tests::{Front, arm, client, on_virtual_time, pool, request, secs};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::{VM, vm};

#[tokio::test(start_paused = true)]
async fn calls_that_one_cluster_refuses_take_turns_without_being_serialised() {
    for width in [1, 5] {
        let run = node_pools(width, Clients::Shared, 1).await;
        assert!(run.waste <= 30.0 && run.time_ratio <= 1.1, "{run:?}");
    }
    assert!(node_pools(1, Clients::Independent, 1).await.waste > 100.0);
}

/// A cluster that someone else's operation holds for `busy`, and a way to delete its pools.
async fn busy_cluster(
    busy: Duration,
) -> (
    FakeCloud,
    impl Fn(u32) -> reqwest_middleware::RequestBuilder,
) {
    let cloud = FakeCloud::new();
    for name in 0..4 {
        cloud
            .gcp()
            .has(&pool(name), json!({}))
            .operations()
            .take(busy);
    }
    let client = client(Settle::new(), cloud.in_memory());
    client.delete(pool(0)).bypass().send().await.unwrap();
    cloud.gcp().operations().take(secs(10));
    (cloud, move |name| client.delete(pool(name)))
}

#[tokio::test(start_paused = true)]
async fn a_dropped_leader_hands_over_and_the_order_holds() {
    let (cloud, delete) = busy_cluster(secs(60)).await;
    let (leader, second, third) = tokio::join!(biased; timeout(secs(20), delete(1).settle()), delete(2).settle(), delete(3).settle());
    assert!(leader.is_err() && second.is_ok() && third.is_ok() && cloud.elapsed() < secs(100));
    let applied: Vec<_> = cloud
        .ledger()
        .writes()
        .iter()
        .filter(|it| it.is_applied())
        .map(|it| it.url().to_owned())
        .collect();
    assert_eq!(applied, [pool(0), pool(2), pool(3)]);
}

#[tokio::test(start_paused = true)]
async fn a_line_holds_no_call_past_its_last_look() {
    let (cloud, delete) = busy_cluster(secs(200)).await;
    let (leader, hurried) =
        tokio::join!(biased; delete(1).settle(), delete(2).deadline(secs(30)).settle());
    assert!(
        leader.is_ok()
            && hurried.is_err_and(
                |it| it.kind() == ErrorKind::TimedOut && it.has_code("FAILED_PRECONDITION")
            )
    );
    assert_eq!(
        Vec::from_iter(
            cloud
                .ledger()
                .writes_to(&pool(2))
                .iter()
                .map(|it| it.at().as_secs())
        ),
        [0, 29]
    );
}

#[tokio::test(start_paused = true)]
async fn a_leader_with_a_problem_of_its_own_does_not_hold_the_line_for_good() {
    let cloud = FakeCloud::new();
    let subnet = |name| {
        arm(&format!(
            "Microsoft.Network/virtualNetworks/v/subnets/{name}"
        ))
    };
    let busy = || CloudError::new(409, "AnotherOperationInProgress", "busy");
    cloud
        .arm()
        .has(&subnet("stuck"), json!({}))
        .has(&subnet("free"), json!({}));
    cloud
        .next_write()
        .to("stuck")
        .during(secs(3600))
        .is_refused(busy());
    cloud.next_write().to("free").is_refused(busy());
    let client = client(Settle::new(), cloud.in_memory());
    let (_, free) = tokio::join!(biased; client.delete(subnet("stuck")).settle(), client.delete(subnet("free")).settle());
    assert!(free.unwrap().report().elapsed() < secs(330));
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
async fn an_empty_bucket_delays_a_call_but_not_past_its_last_look() {
    let script =
        Script::new([reply(200).header("x-ms-ratelimit-remaining-subscription-writes", "0")]);
    let client = client(Settle::new(), script.clone());
    client.put(arm(VM)).settle().await.unwrap();
    assert_eq!(
        client
            .put(arm(VM))
            .no_wait()
            .settle()
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::Pending
    );
    client.get(arm(VM)).settle().await.unwrap();
    assert!(script.elapsed().is_zero());

    let calls: JoinSet<_> = (0..50)
        .map(|_| client.put(arm(VM)).deadline(secs(3)).settle())
        .collect();
    assert!(calls.join_all().await.iter().all(Result::is_ok));
    assert!(script.times()[2] >= 1.0 && script.elapsed() == secs(2));
}

#[tokio::test(start_paused = true)]
async fn a_rate_limit_pauses_its_scope_but_a_busy_429_does_not() {
    let other_subscription = || request("PUT", &arm(VM).replace("/s/", "/t/"), Value::Null);
    for (code, second, held_until) in [
        ("TooManyRequests", vm("PUT"), 30.0),
        ("TooManyRequests", other_subscription(), 1.0),
        ("RetryableError", vm("PUT"), 1.0),
    ] {
        let (first, others, settle) = (
            Script::new([
                refusal(429, code, "").header("retry-after", "30"),
                reply(200),
            ]),
            Script::new([reply(200)]),
            Settle::new(),
        );
        let later = async {
            sleep(secs(1)).await;
            Front::Reqwest.settle(&settle, &others, second).await
        };
        tokio::try_join!(Front::Tower.settle(&settle, &first, vm("PUT")), later).unwrap();
        assert_eq!(others.times(), [held_until], "{code}");
    }
}

#[tokio::test(start_paused = true)]
async fn remembering_skips_polls_and_still_notices_a_fast_operation() {
    let cloud = FakeCloud::new();
    let client = client(Settle::new().jitter_seed(1), cloud.in_memory());
    let restart = async |took| {
        cloud
            .arm()
            .has(&arm(VM), json!({}))
            .operations()
            .take(secs(took));
        client
            .post(arm(&format!("{VM}/restart")))
            .settle()
            .await
            .unwrap()
            .report()
            .clone()
    };
    let (first, second) = (restart(900).await, restart(900).await);
    assert!(second.polls() * 2 < first.polls(), "{first:?} {second:?}");
    for fast in [1, 3, 10, 30, 100, 300] {
        let _ = (restart(900).await, restart(900).await);
        let usual = 2.2 * (fast as f64).powf(0.35);
        assert!(
            restart(fast).await.elapsed().as_secs_f64() <= 2.0 * fast as f64 + usual,
            "{fast} s"
        );
    }
}

#[test]
fn shared_state_is_bounded_however_many_scopes_there_are() {
    let held_after = |scopes: u32| {
        let settle = Settle::new();
        on_virtual_time(async {
            let call = |index| {
                let script = Script::new([
                    reply(429).header("retry-after", "5"),
                    accepted(),
                    monitor("Succeeded"),
                ]);
                let url = arm(&format!("A.B/type{index}/r")).replace("/s/", &format!("/s{index}/"));
                client(settle.clone(), script).delete(url).settle()
            };
            assert!(
                (0..scopes)
                    .map(call)
                    .collect::<JoinSet<_>>()
                    .join_all()
                    .await
                    .iter()
                    .all(Result::is_ok)
            );
        });
        -measure(|| drop(settle)).bytes_current
    };
    let (some, many) = (held_after(1_100), held_after(4_000));
    assert!(
        many < some * 5 / 4 && many < 500_000,
        "{some} and {many} bytes"
    );
}
