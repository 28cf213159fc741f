//! Waiting for the calls of ours that a refusal names.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use cloud_settle::prelude::*;
use cloud_settle::{ErrorKind, Reason, Schedule, Settle};
use cloud_settle_mock::{CloudError, FakeCloud};
use cloud_settle_tests::{GROUP, any_order, arm, client, secs};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::in_steps;
use crate::VM;

const NIC: &str = "Microsoft.Network/networkInterfaces/nic";
const DISK: &str = "Microsoft.Compute/disks/data";

fn id(resource: &str) -> String {
    format!("/subscriptions/s/resourceGroups/g/providers/{resource}")
}

fn nonsense(about: &str) -> CloudError {
    CloudError::new(400, "Zork", format!("Plugh {} xyzzy.", id(about)))
}

fn machine() -> Value {
    json!({"properties": {"networkProfile": {"networkInterfaces": [{"id": id(NIC)}]}}})
}

/// A machine with a NIC. Its delete takes 10 minutes, and no rule knows any refusal.
fn cloud() -> FakeCloud {
    let cloud = FakeCloud::new();
    let azure = cloud.scramble_errors().arm();
    azure
        .has(&arm(NIC), json!({}))
        .has(&arm(DISK), json!({}))
        .has(&arm(VM), machine());
    azure.deletes_of_resource(&arm(VM)).take(secs(600));
    cloud
}

#[tokio::test(start_paused = true)]
async fn a_whole_stack_settles_in_any_order() {
    for seed in 0..4 {
        let round_trip = Duration::from_millis(seed / 2 * 200);
        let run = any_order::run(Settle::new(), round_trip, seed).await;
        assert!(
            run.is_settled && run.time_ratio < 1.4 && run.refused_per_resource <= 3.0,
            "{seed}: {run:?}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_refused_write_waits_for_the_call_that_the_error_names_and_says_so() {
    let (cloud, awaited) = (cloud(), Arc::new(Mutex::new(Vec::new())));
    let log = awaited.clone();
    let settle = Settle::new().on_progress(move |progress| {
        if progress.reason() == Reason::Dependency {
            log.lock()
                .unwrap()
                .extend(progress.awaited_call().map(str::to_owned));
        }
    });
    let client = client(settle, cloud.in_memory());
    // The refusal comes before the other call has been polled at all.
    tokio::try_join!(biased; client.delete(arm(NIC)).settle(), client.delete(arm(VM)).settle())
        .unwrap();
    assert_eq!(cloud.ledger().writes_to(&arm(NIC)).len(), 2);
    assert!(cloud.elapsed() < secs(625));
    assert_eq!(
        *awaited.lock().unwrap(),
        [format!("DELETE {GROUP}/providers/{VM}")]
    );
}

#[tokio::test(start_paused = true)]
async fn no_wait_calls_wait_for_each_other() {
    let cloud = cloud();
    let client = client(Settle::new(), cloud.in_memory());
    let ((nic, _), (vm, _)) = tokio::join!(
        in_steps(client.delete(arm(NIC))),
        in_steps(client.delete(arm(VM)))
    );
    assert!(nic.is_ok() && vm.is_ok() && cloud.elapsed() < secs(700));
    assert_eq!(cloud.ledger().refused(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_write_is_sent_again_while_what_it_refers_to_is_new() {
    for (delay, is_excused) in [(1, true), (60, false)] {
        let cloud = cloud();
        let client = client(Settle::new(), cloud.in_memory());
        client
            .put(arm(NIC))
            .json(&json!({}))
            .settle()
            .await
            .unwrap();
        sleep(secs(delay)).await;
        cloud
            .next_write()
            .during(secs(10))
            .is_refused(CloudError::new(400, "Zork", "Plugh."));
        let result = client.put(arm(VM)).json(&machine()).settle().await;
        assert_eq!(result.is_ok(), is_excused, "{result:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_holder_that_is_not_ours_fails_the_call_and_so_does_one_that_is_dropped() {
    let cloud = cloud();
    let client = client(Settle::new(), cloud.in_memory());
    let (nic, disk) = tokio::join!(
        client.delete(arm(NIC)).settle(),
        client.delete(arm(DISK)).settle()
    );
    let error = nic.unwrap_err();
    assert!(disk.is_ok() && error.kind() == ErrorKind::Failed && error.report().attempts() == 1);

    let (nic, _) = tokio::join!(
        client.delete(arm(NIC)).settle(),
        timeout(secs(30), client.delete(arm(VM)).settle())
    );
    assert_eq!(nic.unwrap_err().report().elapsed(), secs(30));
}

#[tokio::test(start_paused = true)]
async fn two_calls_that_name_each_other_both_fail_in_bounded_time() {
    let cloud = cloud();
    cloud
        .next_write()
        .to("nic")
        .during(secs(3600))
        .is_refused(nonsense(DISK));
    cloud
        .next_write()
        .to("data")
        .during(secs(3600))
        .is_refused(nonsense(NIC));
    let client = client(Settle::new(), cloud.in_memory());
    let (nic, disk) = tokio::join!(
        client.delete(arm(NIC)).settle(),
        client.delete(arm(DISK)).settle()
    );
    assert_eq!(
        [nic, disk].map(|it| it.unwrap_err().kind()),
        [ErrorKind::Failed; 2]
    );
    assert!(cloud.elapsed() < secs(300));
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_itself_stuck_is_not_waited_for_in_silence() {
    let cloud = cloud();
    cloud
        .next_write()
        .to("virtualMachines")
        .during(secs(3600))
        .is_refused(super::busy());
    cloud.next_write().to("data").is_refused(nonsense(VM));
    let client = client(Settle::new(), cloud.in_memory());
    let (_, disk) = tokio::join!(
        client.delete(arm(VM)).settle(),
        client.delete(arm(DISK)).settle()
    );
    assert!(disk.unwrap().report().elapsed() < secs(90));
}

#[tokio::test(start_paused = true)]
async fn a_call_of_ours_overrides_neither_never_twice_nor_an_error_that_lasts() {
    let message = format!("Because of {}.", id(NIC));
    let error = |status, code| CloudError::new(status, code, message.clone());
    for case in 0..6 {
        let cloud = cloud();
        let (fault, mut settle) = (cloud.next_write().to("restart"), Settle::new());
        match case {
            0 => fault.has_its_answer_replaced(error(500, "Zork")),
            1 => fault.fails_in_its_operation(error(400, "Zork")),
            2 => fault.is_refused(error(409, "QuotaExceeded")),
            3 => fault.is_refused(error(403, "AuthorizationFailed")),
            _ => fault.is_refused(error(400, "Zork")),
        }
        if case == 4 {
            settle = settle.retry_schedule(Schedule::new(std::iter::empty));
        }
        cloud
            .arm()
            .operations_on_resource(&arm(NIC))
            .take(secs(100));
        let client = client(settle, cloud.in_memory());
        let restart = client.post(arm(&format!("{VM}/restart")));
        let restart = if case == 5 {
            restart.never_resend()
        } else {
            restart
        };
        let (nic, restart) =
            tokio::join!(biased; client.put(arm(NIC)).json(&json!({})).settle(), restart.settle());
        assert!(nic.is_ok());
        assert_eq!(restart.unwrap_err().report().attempts(), 1, "case {case}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_update_does_not_bring_back_what_a_later_call_deletes() {
    let cloud = cloud();
    cloud.next_write().is_refused(nonsense(DISK));
    let client = client(Settle::new(), cloud.in_memory());
    let (update, delete) = tokio::join!(biased; client.put(arm(DISK)).json(&json!({})).settle(), client.delete(arm(DISK)).settle());
    assert!(update.is_err() && delete.is_ok());
    cloud.ledger().assert_gone(&arm(DISK));
}

#[tokio::test(start_paused = true)]
async fn a_failed_operation_is_not_run_again_because_of_its_parent_or_itself() {
    let cloud = cloud();
    let client = client(Settle::new(), cloud.in_memory().round_trip(secs(1)));
    client.put(arm(VM)).json(&machine()).settle().await.unwrap();
    for url in [arm(VM), arm(&format!("{VM}/extensions/script"))] {
        cloud
            .next_write()
            .fails_in_its_operation(CloudError::new(400, "Zork", "Plugh."));
        let error = client.put(url).json(&machine()).settle().await.unwrap_err();
        assert_eq!(
            (error.kind(), error.report().attempts()),
            (ErrorKind::Failed, 1)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn an_action_is_sent_again_while_its_resource_is_new_but_a_second_put_is_not() {
    let cloud = cloud();
    let client = client(Settle::new(), cloud.in_memory());
    let put = || client.put(arm(VM)).json(&machine());
    put().settle().await.unwrap();
    cloud
        .next_write()
        .times(3)
        .is_refused(CloudError::new(400, "Zork", "Plugh."));
    assert_eq!(put().settle().await.unwrap_err().report().attempts(), 1);
    let restarted = client.post(arm(&format!("{VM}/restart"))).settle().await;
    assert_eq!(restarted.unwrap().report().attempts(), 3);
}
