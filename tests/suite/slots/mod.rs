//! A reconciler's slot.

mod failing;
mod stale;
mod stored;
mod tokens;

use std::sync::Mutex;
use std::time::SystemTime;

use bytes::Bytes;
use cloud_settle::prelude::*;
use cloud_settle::{Caveat, Error, ErrorKind, Outcome, Pending, Settle, SettleLayer, Slot, Step};
use cloud_settle_tests::script::{Reply, Script, accepted, monitor, refusal, reply};
use cloud_settle_tests::{arm, client, on_tokios_clock, request, secs};
use http::Request;
use http_body_util::Full;
use serde_json::json;
use tokio::time::{sleep, timeout};
use tower::Layer;

use crate::{VM, vm};

/// A controller for one object, whose slot goes through its text between steps.
struct Controller {
    settle: Settle,
    script: Script,
    slot: Slot,
    /// The slots that were stored before a write left.
    stored: Mutex<Vec<Slot>>,
}

impl Controller {
    fn new(replies: impl Into<Vec<Reply>>) -> Self {
        Self {
            settle: on_tokios_clock(Settle::new()),
            script: Script::new(replies),
            slot: Slot::default(),
            stored: Mutex::default(),
        }
    }

    async fn step(&mut self, call: Request<Bytes>) -> Result<Result<Outcome, Pending>, Error> {
        self.slot = self.slot.to_string().parse().unwrap();
        let mut service = SettleLayer::new(self.settle.clone()).layer(self.script.clone());
        let store = |slot| {
            self.stored.lock().unwrap().push(slot);
            async { Ok::<_, Error>(()) }
        };
        let step = service.reconcile_with(call.map(Full::new), &mut self.slot, store);
        Ok(match step.await? {
            Step::Settled(settled) => Ok(settled.outcome()),
            Step::Pending(pending) => Err(pending),
        })
    }

    async fn pending(&mut self, call: Request<Bytes>) -> Pending {
        self.step(call).await.unwrap().unwrap_err()
    }

    async fn finish(&mut self, call: Request<Bytes>) -> Result<Outcome, Error> {
        loop {
            match self.step(call.clone()).await? {
                Ok(outcome) => return Ok(outcome),
                Err(pending) => sleep(pending.come_back_in()).await,
            }
        }
    }

    fn writes(&self) -> Vec<String> {
        let writes = self
            .script
            .seen()
            .into_iter()
            .filter(|it| !it.method.is_safe());
        (writes.map(|it| format!("{} {}", it.method, String::from_utf8_lossy(&it.body)))).collect()
    }
}

/// A controller whose wall clock stands at `seconds`.
fn at(seconds: u64, replies: Vec<Reply>) -> Controller {
    let now = move || SystemTime::UNIX_EPOCH + secs(1_800_000_000 + seconds);
    Controller {
        settle: Settle::new().wall_clock(now),
        ..Controller::new(replies)
    }
}

fn put(size: u32) -> Request<Bytes> {
    request("PUT", &arm(VM), json!({"size": size}))
}

#[tokio::test(start_paused = true)]
async fn an_early_step_changes_neither_the_slot_nor_the_text() {
    let running = reply(200).json(json!({"status": "InProgress", "percentComplete": 40}));
    let busy = refusal(409, "AnotherOperationInProgress", "Wait.");
    let mut it = Controller::new([busy, reply(404), accepted(), running]);
    for (reason, codes, percent) in [
        ("Retrying", 1, None),
        ("Running", 0, None),
        ("Running", 0, Some(40.0)),
    ] {
        let first = it.pending(put(1)).await;
        let (slot, requests) = (it.slot.clone(), it.script.seen().len());
        sleep(first.come_back_in() / 2).await;
        let early = it.pending(put(1)).await;
        assert_eq!((&it.slot, it.script.seen().len()), (&slot, requests));
        assert_eq!(
            (early.resume_token(), early.to_string()),
            (first.resume_token(), first.to_string())
        );
        assert_eq!(
            (
                early.reason().as_str(),
                early.codes().count(),
                early.percent()
            ),
            (reason, codes, percent)
        );
        sleep(early.come_back_in()).await;
    }
    assert_eq!(
        it.pending(put(1)).await.message(),
        "operation running; operation https://management.azure.com/operations/1; last state \"InProgress\""
    );
}

#[tokio::test(start_paused = true)]
async fn a_settled_write_is_not_sent_again_until_the_slot_is_cleared() {
    let (script, mut slot) = (Script::new([reply(200)]), Slot::default());
    let client = client(Settle::new(), script.clone());
    for (is_cleared, methods, caveats) in [
        (false, "POST", &[][..]),
        (false, "POST", &[Caveat::StatusOnly]),
        (true, "POST POST", &[]),
    ] {
        if is_cleared {
            slot.clear();
        }
        let step = client
            .post(vm("POST").uri().to_string())
            .reconcile(&mut slot)
            .await;
        let Ok(Step::Settled(settled)) = step else {
            panic!("{step:?}")
        };
        assert_eq!(
            (&*script.methods(), settled.report().caveats()),
            (methods, caveats)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_read_is_made_each_time() {
    let mut it = Controller::new([reply(200), reply(404)]);
    assert_eq!(it.finish(vm("GET")).await.unwrap(), Outcome::Succeeded);
    assert_eq!(it.finish(vm("GET")).await.unwrap(), Outcome::Gone);
    assert!(it.slot.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_changed_call_waits_for_the_old_operation_however_that_ends() {
    let busy = reply(200)
        .json(json!({"status": "Failed", "error": {"code": "AnotherOperationInProgress"}}));
    for end in [monitor("Succeeded"), monitor("Failed"), busy, reply(400)] {
        for (wanted, write) in [(put(2), r#"PUT {"size":2}"#), (vm("DELETE"), "DELETE ")] {
            let mut it =
                Controller::new([accepted(), monitor("InProgress"), end.clone(), reply(200)]);
            it.pending(put(1)).await;
            let before = it.slot.clone();
            it.pending(wanted.clone()).await;
            assert_eq!(it.slot, before);
            assert_eq!(it.finish(wanted).await.unwrap(), Outcome::Succeeded);
            assert_eq!(it.writes(), [r#"PUT {"size":1}"#, write]);
            assert!(
                it.script.seen()[1]
                    .url
                    .ends_with("/operations/1?api-version=2024-07-01")
            );
            assert!(it.script.methods().starts_with("PUT GET GET"));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_that_was_only_refused_is_dropped_for_the_new_one() {
    let mut it = Controller::new([refusal(409, "AnotherOperationInProgress", ""), reply(200)]);
    it.pending(put(1)).await;
    assert_eq!(it.step(put(2)).await.unwrap().unwrap(), Outcome::Succeeded);
    assert_eq!(it.writes(), [r#"PUT {"size":1}"#, r#"PUT {"size":2}"#]);
}

#[tokio::test(start_paused = true)]
async fn an_edit_that_is_undone_in_time_costs_no_write() {
    let mut it = Controller::new([accepted(), monitor("InProgress"), monitor("Succeeded")]);
    sleep(it.pending(put(1)).await.come_back_in()).await;
    it.pending(put(2)).await;
    assert_eq!(it.finish(put(1)).await.unwrap(), Outcome::Succeeded);
    assert_eq!(it.writes().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_crash_during_an_edit_does_not_leave_the_old_spec_looking_settled() {
    let mut it = Controller::new([reply(200)]);
    it.finish(put(1)).await.unwrap();
    it.finish(put(2)).await.unwrap();
    it.slot = it.stored.get_mut().unwrap().pop().unwrap();
    it.finish(put(1)).await.unwrap();
    assert_eq!(it.writes().last().unwrap(), r#"PUT {"size":1}"#);
}

#[tokio::test(start_paused = true)]
async fn a_step_that_is_dropped_with_its_post_in_flight_leaves_that_in_the_slot() {
    let mut it = Controller::new([Reply::Hang]);
    timeout(secs(1), it.step(vm("POST"))).await.unwrap_err();
    let error = it.finish(vm("POST")).await.unwrap_err();
    assert_eq!(
        (error.kind(), &*it.script.methods()),
        (ErrorKind::Unknown, "POST")
    );
}

#[tokio::test(start_paused = true)]
async fn the_credentials_of_the_new_call_do_not_go_to_the_old_calls_origin() {
    let mut it = Controller::new([accepted(), reply(200)]);
    it.pending(put(1)).await;
    it.finish(request("PUT", "https://example.test/a", json!({})))
        .await
        .unwrap();
    assert_eq!(it.script.methods(), "PUT PUT");
}

#[tokio::test(start_paused = true)]
async fn a_read_cannot_make_the_slot_forget_a_write() {
    let mut controller = Controller::new([Reply::Lost, reply(200)]);

    for (method, kind) in [
        ("POST", ErrorKind::Unknown),
        ("GET", ErrorKind::Usage),
        ("POST", ErrorKind::Unknown),
    ] {
        let error = controller.finish(vm(method)).await.unwrap_err();
        assert_eq!((error.kind(), controller.slot.is_settled()), (kind, false));
    }

    assert_eq!(controller.script.seen().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn an_empty_slot_takes_over_a_token() {
    let mut controller = Controller::new([accepted(), monitor("Succeeded")]);
    let token = controller.pending(vm("POST")).await.resume_token().clone();
    controller.slot.clear();

    controller.finish(vm("POST").resume(token)).await.unwrap();

    assert!(controller.slot.is_settled());
    assert_eq!(controller.writes().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_running_post_is_followed_with_its_new_signature() {
    let post = |sig| {
        request(
            "POST",
            &format!("https://a.test/r?se={sig}&sig={sig}"),
            json!({}),
        )
    };
    let mut it = Controller::new([reply(202).header("location", "/op?se=a&sig=a"), reply(200)]);
    it.pending(post("a")).await;
    it.finish(post("b")).await.unwrap();
    assert_eq!(it.script.methods(), "POST GET");
    assert_eq!(it.script.seen()[1].url, "https://a.test/op?se=b&sig=b");
}

#[tokio::test(start_paused = true)]
async fn the_order_of_a_query_does_not_make_another_call() {
    let post = |query| request("POST", &format!("https://a.test/r?{query}"), json!({}));
    let mut it = Controller::new([reply(202).header("location", "/op?a=1"), reply(200)]);
    it.pending(post("a=1&b=2")).await;
    it.finish(post("b=2&a=1")).await.unwrap();
    it.finish(post("a=1&b=2")).await.unwrap();
    assert_eq!(it.script.methods(), "POST GET");
    assert_eq!(it.script.seen()[1].url, "https://a.test/op?a=1");
}
