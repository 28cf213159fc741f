//! Taking turns at a busy parent.

use std::time::Duration;

use cloud_settle::prelude::*;
use cloud_settle::{ErrorKind, Reason, Schedule, Settle, Step};
use cloud_settle_mock::FakeCloud;
use cloud_settle_tests::fleet::{Clients, node_pool_steps, node_pools};
use cloud_settle_tests::{client, pool, secs};
use serde_json::json;
use tokio::time::{sleep, timeout};

use super::{busy, in_steps, subnet, successes};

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
async fn a_dropped_head_hands_over_and_the_order_holds() {
    let (cloud, delete) = busy_cluster(secs(60)).await;
    let (head, second, third) = tokio::join!(biased; timeout(secs(20), delete(1).settle()), delete(2).settle(), delete(3).settle());
    assert!(head.is_err() && second.is_ok() && third.is_ok() && cloud.elapsed() < secs(100));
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
async fn a_queue_holds_no_call_past_its_final_request() {
    let (cloud, delete) = busy_cluster(secs(200)).await;
    let (head, hurried) =
        tokio::join!(biased; delete(1).settle(), delete(2).deadline(secs(30)).settle());
    let error = hurried.unwrap_err();
    assert!(
        head.is_ok()
            && error.kind() == ErrorKind::TimedOut
            && error.has_code("FAILED_PRECONDITION")
    );
    assert_eq!(
        cloud.ledger().writes_to(&pool(2)).pop().unwrap().at(),
        secs(29)
    );
}

/// A network with subnets `0..count`, whose deletes take `each`.
fn network(count: u32, each: Duration) -> FakeCloud {
    let cloud = FakeCloud::new();
    for name in 0..count {
        cloud
            .arm()
            .has(&subnet(name), json!({}))
            .operations()
            .take(each);
    }
    cloud
}

#[tokio::test(start_paused = true)]
async fn stuck_calls_at_the_front_do_not_hold_up_the_rest() {
    for stuck in [1, 30] {
        let cloud = network(20, secs(10));
        cloud
            .next_write()
            .to("stuck")
            .during(secs(3600))
            .is_refused(busy());
        cloud.next_write().during(secs(5)).is_refused(busy());
        let client = client(Settle::new().jitter_seed(1), cloud.in_memory());
        let names = (0..stuck)
            .map(|it| format!("stuck{it}"))
            .chain((0..20).map(|it| it.to_string()));
        let deletes = names.map(|name| client.delete(subnet(name)).deadline(secs(600)));
        assert_eq!(successes(deletes).await, 20, "{stuck} stuck");
    }
}

#[tokio::test(start_paused = true)]
async fn a_head_that_is_told_to_wait_for_long_gives_way() {
    let cloud = network(2, secs(10));
    cloud.next_write().is_refused(busy().retry_after(secs(900)));
    cloud.next_write().is_refused(busy());
    let client = client(Settle::new(), cloud.in_memory());
    let (first, second) =
        tokio::join!(biased; client.delete(subnet(0)).settle(), client.delete(subnet(1)).settle());
    assert!(first.unwrap().report().elapsed() >= secs(900));
    assert!(second.unwrap().report().elapsed() < secs(20));
}

#[tokio::test(start_paused = true)]
async fn a_call_with_a_near_deadline_goes_ahead() {
    let cloud = network(12, secs(60));
    let client = client(Settle::new(), cloud.in_memory());
    let deadline = |name| secs(if name < 10 { 1800 } else { 300 });
    let deletes = (0..12).map(|name| client.delete(subnet(name)).deadline(deadline(name)));
    assert_eq!(successes(deletes).await, 12);
}

#[tokio::test(start_paused = true)]
async fn a_queue_does_not_use_up_the_callers_attempts_early() {
    let cloud = network(3, secs(1));
    cloud.next_write().during(secs(150)).is_refused(busy());
    let settle = Settle::new().retry_schedule(Schedule::new(|| [secs(60); 5]));
    let client = client(settle, cloud.in_memory());
    assert_eq!(
        successes((0..3).map(|it| client.delete(subnet(it)))).await,
        3
    );
}

#[tokio::test(start_paused = true)]
async fn no_wait_calls_take_turns_too() {
    let run = node_pool_steps(Clients::Shared, 1).await;
    assert!(
        run.refused <= 40.0 && run.requests <= 1200.0 && run.time_ratio <= 1.15,
        "{run:?}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_queued_step_sends_nothing_and_an_abandoned_one_holds_nobody_up() {
    let cloud = network(4, secs(60));
    let client = client(Settle::new(), cloud.in_memory());
    let abandoned = async {
        sleep(secs(1)).await;
        let Ok(Step::Pending(first)) = client.delete(subnet(1)).step().await else {
            panic!("it is not refused");
        };
        sleep(secs(5)).await;
        let token = first.resume_token().clone();
        let Ok(Step::Pending(second)) = client.delete(subnet(1)).resume(Some(token)).step().await
        else {
            panic!("it is not queued");
        };
        assert_eq!(
            (second.reason(), second.resume_token()),
            (Reason::Queued, first.resume_token())
        );
    };
    let behind = async {
        sleep(secs(2)).await;
        tokio::join!(
            client.delete(subnet(2)).settle(),
            in_steps(client.delete(subnet(3)))
        )
    };
    let (running, (), (waiting, (stepping, _))) =
        tokio::join!(client.delete(subnet(0)).settle(), abandoned, behind);
    assert!(running.is_ok() && waiting.is_ok() && stepping.is_ok());
    assert_eq!(cloud.ledger().writes_to(&subnet(1)).len(), 1);
    assert!(cloud.elapsed() < secs(230), "{}", cloud.timeline());
}
