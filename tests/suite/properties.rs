//! What holds over any sequence of answers. Each case has a seed, which a failure prints.

use std::time::Duration;

use bytes::Bytes;
use cloud_settle::prelude::*;
use cloud_settle::{ErrorKind, Settle, Until};
use cloud_settle_tests::script::{Reply, Script, Seen, Tail, accepted, monitor, refusal, reply};
use cloud_settle_tests::{Front, on_tokios_clock, pool, request, secs};
use fastrand::Rng;
use http::Request;
use serde_json::{Value, json};

use crate::vm;

const CASES: u64 = 3_000;
const BUSY: &str = "AnotherOperationInProgress";

fn ok(body: Value) -> Reply {
    reply(200).json(body)
}

fn gke(status: &str) -> Value {
    json!({"status": status, "selfLink": "https://container.googleapis.com/v1/projects/p/operations/1"})
}

/// Answers that are no evidence of success to a monitor's reader, on either cloud.
fn discouraging() -> Vec<Reply> {
    let mut replies = vec![
        Reply::NotSent,
        Reply::Lost,
        Reply::Hang,
        monitor("InProgress"),
        monitor("Canceled"),
        monitor("SomethingNew"),
        ok(gke("RUNNING")),
        ok(json!({"name": "operations/1", "response": {}})),
        ok(json!({"status": "DONE", "done": true, "error": {"code": 13, "message": "broken"}})),
        ok(json!({})),
        ok(json!([{"status": "Succeeded"}])),
        reply(200),
        reply(200).text("<html>Succeeded</html>"),
        reply(200).text(r#"{"status": "Succeeded", "done": true"#),
        monitor("Succeeded").then(Tail::Reset),
        reply(202),
        refusal(409, BUSY, ""),
        refusal(400, "NicInUse", ""),
        reply(302).header("location", "/elsewhere"),
    ];
    replies.extend([400, 401, 403, 408, 409, 412, 429, 500, 502, 503, 504].map(reply));
    replies
}

fn any_answer() -> Vec<Reply> {
    let state = |state| ok(json!({"properties": {"provisioningState": state}}));
    let mut replies = discouraging();
    replies.extend([
        accepted(),
        accepted().header("location", "/results/1"),
        reply(202).header("location", "/results/1"),
        reply(202).header("location", "https://example.test/"),
        monitor("Succeeded"),
        ok(json!({"status": "Failed", "error": {"code": BUSY}})),
        ok(gke("DONE")),
        ok(json!({"done": true})),
        state("Succeeded"),
        state("Deleting"),
        state("Failed"),
        reply(204),
        reply(404),
    ]);
    replies
}

/// Draws from `replies`, in runs, and sometimes with a wait.
fn script(mut rng: Rng, first: Option<Reply>, replies: Vec<Reply>) -> Script {
    let mut pick = rng.usize(..replies.len());
    Script::from_fn(move |index, method| match &first {
        Some(first) if index == 0 || !method.is_safe() => first.clone(),
        _ => {
            if rng.u8(..3) > 0 {
                pick = rng.usize(..replies.len());
            }
            match ["0", "1", "45", "-1", "99999999999999999999"].get(rng.usize(..30)) {
                Some(wait) => replies[pick].clone().header("retry-after", wait),
                None => replies[pick].clone(),
            }
        }
    })
}

fn any_call(rng: &mut Rng) -> Request<Bytes> {
    let method = ["GET", "PUT", "PATCH", "POST", "DELETE"][rng.usize(..5)];
    let call = match rng.u8(..4) {
        0 => request(method, &pool("a"), Value::Null),
        1 => request(method, "https://example.test/things/1", Value::Null),
        _ => vm(method),
    };
    match rng.u8(..6) {
        0 => call.until(Until::gone()),
        1 => call.until(Until::ready()),
        _ => call,
    }
}

/// Makes the call, and checks that it ended in time and without haste. Says whether it ended well.
async fn run(rng: &mut Rng, script: &Script, call: Request<Bytes>, seed: u64) -> bool {
    let (settle, front) = (
        on_tokios_clock(Settle::new().jitter_seed(seed)),
        Front::BOTH[rng.usize(..2)],
    );
    let deadline = Duration::from_millis(rng.u64(..[2_000, 60_000, 900_000][seed as usize % 3]));
    let result = match rng.bool() {
        true => front.settle(&settle, script, call.deadline(deadline)).await,
        false => front.reconcile(&settle, script, call, deadline).await,
    };
    let seen = script.seen();
    assert!(
        script.elapsed() <= deadline && seen.iter().all(|it| it.at < deadline),
        "seed {seed} is late"
    );
    assert!(
        seen.windows(8).all(|it| it[7].at - it[0].at >= secs(1)),
        "seed {seed} spins: {seen:#?}"
    );
    let is_spurious = |it: &cloud_settle::Error| {
        matches!(
            it.kind(),
            ErrorKind::Usage | ErrorKind::Token | ErrorKind::Pending
        )
    };
    assert!(
        !result.as_ref().is_err_and(is_spurious),
        "seed {seed}: {result:?}"
    );
    result.is_ok()
}

/// Whether this answer, to a write or to a poll, says that the write did not take effect.
fn disowns(seen: &Seen) -> bool {
    match &seen.reply {
        Reply::NotSent => !seen.method.is_safe(),
        // `Location` gives the operation's own error, but these statuses are about the poll.
        Reply::Answer(answer, _) if seen.method.is_safe() => {
            let status = answer.status();
            let is_result = status.is_success()
                || (seen.url.contains("/results/")
                    && status.is_client_error()
                    && !matches!(status.as_u16(), 401 | 403..=405 | 408 | 429));
            let body = String::from_utf8_lossy(answer.body());
            is_result && (status.is_client_error() || body.contains(BUSY))
        }
        // GCP's 408 is for a request that it never finished reading.
        Reply::Answer(answer, _) => {
            answer.status().is_client_error()
                && (answer.status() != 408 || seen.url.contains("googleapis"))
        }
        Reply::Lost | Reply::Hang => false,
    }
}

#[tokio::test(start_paused = true)]
async fn any_call_ends_in_time_and_never_repeats_an_unsafe_write() {
    let mut repeats = 0;
    for seed in 0..CASES {
        let mut rng = Rng::with_seed(seed);
        let (call, script) = (any_call(&mut rng), script(rng.fork(), None, any_answer()));
        let is_unsafe = !call.method().is_idempotent();
        run(&mut rng, &script, call, seed).await;

        let (seen, mut may_have_effect, mut is_accepted) = (script.seen(), false, false);
        for exchange in seen.iter().filter(|_| is_unsafe) {
            let is_write = !exchange.method.is_safe();
            assert!(!(is_write && may_have_effect), "seed {seed}: {seen:#?}");
            let is_answered =
                matches!(&exchange.reply, Reply::Answer(it, Tail::End) if it.status().is_success());
            is_accepted = if is_write { is_answered } else { is_accepted };
            // A PATCH that was never accepted is repeated once a read has not shown it.
            let is_read_back = seen[0].method == "PATCH"
                && !is_accepted
                && is_answered
                && exchange.url.split('?').next() == seen[0].url.split('?').next();
            may_have_effect = (may_have_effect || is_write) && !disowns(exchange) && !is_read_back;
            repeats += u64::from(is_write && !exchange.at.is_zero());
        }
    }
    assert!(repeats > 50, "only {repeats} repeats were tried");
}

#[tokio::test(start_paused = true)]
async fn an_operation_never_succeeds_without_evidence() {
    for seed in 0..CASES {
        let mut rng = Rng::with_seed(seed);
        let method = ["PUT", "PATCH", "POST", "DELETE"][rng.usize(..4)];
        let (call, first) = match rng.u8(..3) {
            0 => (vm(method), accepted()),
            1 => (request(method, &pool("a"), Value::Null), ok(gke("PENDING"))),
            _ => (
                request(method, &pool("a"), Value::Null),
                ok(json!({"name": "operations/1"})),
            ),
        };
        let script = script(rng.fork(), Some(first), discouraging());
        assert!(
            !run(&mut rng, &script, call, seed).await,
            "seed {seed}: {:#?}",
            script.seen()
        );
    }
}
