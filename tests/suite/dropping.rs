//! A future that is dropped, at each point where it can be.

use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use allocation_counter::measure;
use cloud_settle::Settle;
use cloud_settle::prelude::*;
use cloud_settle_mock::FakeCloud;
use cloud_settle_tests::{Front, arm, on_virtual_time, pool, request, secs};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{VM, vm};

/// Polls `call` until it has been pending `times` times, and drops it. Says whether it finished.
async fn cut_short(call: impl Future, times: usize) -> bool {
    let (mut call, mut left) = (Box::pin(call), times);
    poll_fn(|cx| match call.as_mut().poll(cx) {
        Poll::Ready(_) => Poll::Ready(true),
        Poll::Pending if left == 0 => Poll::Ready(false),
        Poll::Pending => {
            left -= 1;
            Poll::Pending
        }
    })
    .await
}

/// The VM's and the node pools' incidents at once. Says whether all the calls finished.
async fn incidents(front: Front, awaits: usize) -> bool {
    const NIC: &str = "Microsoft.Network/networkInterfaces/nic";
    let (cloud, settle) = (FakeCloud::new(), Settle::new().jitter_seed(1));
    let nics = json!([{"id": format!("/subscriptions/s/resourceGroups/g/providers/{NIC}")}]);
    cloud.arm().has(&arm(NIC), json!({})).has(
        &arm(VM),
        json!({"properties": {"networkProfile": {"networkInterfaces": nics}}}),
    );
    cloud.arm().throttles();
    for name in 0..4 {
        cloud.gcp().has(&pool(name), json!({}));
    }
    let network = cloud.in_memory().round_trip(Duration::from_millis(200));
    let call = |request| front.settle(&settle, &network, request);
    let delete = |name| call(request("DELETE", &pool(name), Value::Null));
    let calls = async {
        tokio::try_join!(
            call(vm("DELETE")),
            call(request("PUT", &arm(NIC), json!({}))),
            delete(0),
            delete(1),
            delete(2)
        )
        .unwrap()
    };
    let finished = cut_short(calls, awaits).await;

    let requests = cloud.ledger().requests();
    assert_eq!(
        tokio::runtime::Handle::current()
            .metrics()
            .num_alive_tasks(),
        0
    );
    sleep(secs(5)).await;
    assert_eq!(
        cloud.ledger().requests(),
        requests,
        "a request followed the drop at await {awaits}"
    );
    // A place in line that was not given up would hold this call back for minutes.
    let last = delete(3).await.unwrap();
    assert!(
        last.report().elapsed() < secs(30),
        "after the drop at await {awaits}: {last:?}"
    );
    finished
}

#[test]
fn nothing_follows_a_drop_and_nothing_leaks() {
    for front in Front::BOTH {
        // The first run fills the tables that last for the process.
        assert!(on_virtual_time(incidents(front, usize::MAX)));
        let mut awaits = 0;
        loop {
            let mut finished = false;
            let heap = measure(|| finished = on_virtual_time(incidents(front, awaits)));
            assert_eq!(
                heap.bytes_current, 0,
                "leaked by the drop at await {awaits}"
            );
            if finished {
                break;
            }
            awaits += 1;
        }
        assert!(awaits > 50);
    }
}

#[tokio::test(start_paused = true)]
async fn the_hook_has_the_token_before_any_drop_that_follows_acceptance() {
    for awaits in 0..4 {
        let cloud = FakeCloud::new();
        cloud.arm().has(&arm(VM), json!({}));
        let (store, token) = tokio::sync::watch::channel(None);
        let hooked = vm("POST")
            .on_progress(move |progress| drop(store.send_replace(Some(progress.resume_token()))));
        assert!(
            !cut_short(
                Front::Reqwest.settle(&Settle::new(), &cloud.in_memory(), hooked),
                awaits
            )
            .await
        );

        let resumed = vm("POST").resume(token.borrow().clone());
        Front::Tower
            .settle(&Settle::new(), &cloud.in_memory(), resumed)
            .await
            .unwrap();
        cloud.ledger().assert_applied_once(&arm(VM));
    }
}
