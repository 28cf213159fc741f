//! What the clones of one `Settle` share, and that a call is no worse off for it.

mod dependencies;
mod property;
mod queues;
mod rates;

use allocation_counter::measure;
use cloud_settle::prelude::*;
use cloud_settle::{Error, Outcome, Settle, Step};
use cloud_settle_mock::{CloudError, FakeCloud};
use cloud_settle_tests::script::{Script, accepted, monitor, reply};
use cloud_settle_tests::{arm, client, on_virtual_time, secs};
use reqwest_middleware::RequestBuilder;
use serde_json::json;
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::VM;

fn subnet(name: impl std::fmt::Display) -> String {
    arm(&format!(
        "Microsoft.Network/virtualNetworks/v/subnets/{name}"
    ))
}

fn busy() -> CloudError {
    CloudError::new(409, "AnotherOperationInProgress", "busy")
}

/// Runs the calls side by side, and counts those that settle.
async fn successes(calls: impl IntoIterator<Item = RequestBuilder>) -> usize {
    let calls: JoinSet<_> = calls.into_iter().map(|it| it.settle()).collect();
    calls.join_all().await.iter().flatten().count()
}

/// Makes a call as a reconciler would, and gives its result and the number of its steps.
async fn in_steps(call: RequestBuilder) -> (Result<Outcome, Error>, u32) {
    let (mut token, mut steps) = (None, 0);
    loop {
        steps += 1;
        match call.try_clone().unwrap().resume(token).step().await {
            Ok(Step::Pending(pending)) => {
                token = Some(pending.resume_token().clone());
                sleep(pending.come_back_in()).await;
            }
            Ok(Step::Settled(settled)) => return (Ok(settled.outcome()), steps),
            Err(error) => return (Err(error), steps),
        }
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
        many < some * 5 / 4 && many < 1_000_000,
        "{some} and {many} bytes"
    );
}
