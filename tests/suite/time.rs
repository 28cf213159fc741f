//! The deadline and the server's waits, against servers that abuse both.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use cloud_settle::ErrorKind::{Failed, TimedOut};
use cloud_settle::prelude::*;
use cloud_settle::{Settle, SettleLayer};
use cloud_settle_mock::{CloudError, FakeCloud};
use cloud_settle_tests::script::{Reply, Script, Tail, accepted, monitor, refusal, reply};
use cloud_settle_tests::{Front, pool, request, secs};
use http_body_util::Full;
use serde_json::{Value, json};
use tower::{BoxError, Layer};

use crate::{SUCCEEDED, play, play_with, vm};

#[tokio::test(start_paused = true)]
async fn every_form_of_the_servers_wait_is_kept() {
    let settle = Settle::new().wall_clock(|| SystemTime::UNIX_EPOCH + secs(1_000_000_000));
    let dated = reply(429).header("date", "Wed, 01 Jan 2020 00:00:00 GMT");
    let retry_info =
        json!({"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "90s"});
    let in_body = reply(429).json(json!({"error": {"code": 429, "details": [retry_info]}}));
    for first in [
        reply(429).header("retry-after", "90"),
        reply(429).header("retry-after-ms", "90000"),
        reply(429).header("x-ms-retry-after-ms", "90000"),
        reply(429).header("retry-after", "Sun, 09 Sep 2001 01:48:10 GMT"),
        dated.header("retry-after", "Wed, 01 Jan 2020 00:01:30 GMT"),
        in_body,
    ] {
        let played = play_with(
            &settle,
            request("GET", &pool("a"), Value::Null),
            [first.clone(), reply(200)],
        )
        .await;
        assert_eq!(played.script.times(), [0.0, 90.0], "{first:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_wait_that_is_junk_or_nothing_makes_no_hot_loop() {
    for wait in [
        &b"0"[..],
        b"-5",
        b"0.0001",
        b"",
        b"soon",
        b"NaN",
        b"\xff",
        b"Thu, 01 Jan 1970 00:00:00 GMT",
    ] {
        for first in [reply(429), accepted()] {
            let replies = [
                first.header("retry-after", wait),
                reply(429).header("retry-after", wait),
            ];
            let played = play(vm("DELETE").deadline(secs(60)), replies).await;
            assert_eq!(played.ending(), Err(TimedOut));
            assert!(played.script.seen().len() <= 61 && played.elapsed <= secs(60));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_wait_past_the_deadline_ends_the_call_at_once() {
    let huge = format!("1{}", "0".repeat(30));
    for (wait, deadline) in [("61", secs(60)), (&huge, secs(60)), (&huge, Duration::MAX)] {
        let throttled = refusal(429, "TooManyRequests", "").header("retry-after", wait);
        for front in Front::BOTH {
            let script = Script::new([throttled.clone()]);
            let error = front
                .settle(&Settle::new(), &script, vm("PUT").deadline(deadline))
                .await
                .unwrap_err();
            assert_eq!((error.kind(), script.elapsed()), (TimedOut, Duration::ZERO));
            assert!(error.has_code("TooManyRequests"));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_least_and_the_greatest_bounds_work() {
    play(vm("PUT").deadline(Duration::ZERO), [reply(200)])
        .await
        .assert(Err(TimedOut), "");
    let unbounded = Settle::new()
        .deadline(Duration::MAX)
        .attempt_timeout(Duration::MAX)
        .max_body(usize::MAX);
    play_with(
        &unbounded,
        vm("PUT"),
        [reply(429), accepted(), monitor("Succeeded")],
    )
    .await
    .assert(SUCCEEDED, "PUT PUT GET GET");
}

#[tokio::test(start_paused = true)]
async fn the_last_look_is_a_second_before_the_deadline() {
    let played = play(
        vm("DELETE").deadline(secs(600)),
        [accepted(), monitor("InProgress")],
    )
    .await;
    assert_eq!(
        (played.ending(), played.script.times().pop()),
        (Err(TimedOut), Some(599.0))
    );
    assert_eq!(played.error().last_state(), Some("InProgress"));
    assert!(played.error().resume_token().is_some());
}

#[tokio::test(start_paused = true)]
async fn a_busy_cloud_is_waited_for_with_no_cap_but_the_deadline() {
    let played = play(
        vm("DELETE").deadline(secs(24 * 3600)),
        [refusal(409, "AnotherOperationInProgress", "")],
    )
    .await;
    assert_eq!(
        (played.ending(), played.elapsed),
        (Err(TimedOut), secs(24 * 3600 - 1))
    );
    let gaps: Vec<_> = played
        .script
        .times()
        .windows(2)
        .map(|it| it[1] - it[0])
        .collect();
    assert!(gaps[0] <= 1.2 && gaps.iter().all(|gap| *gap <= 60.0));
    assert!(
        gaps[10..20].windows(2).all(|it| it[0] != it[1]),
        "no jitter: {gaps:?}"
    );
}

#[tokio::test(start_paused = true)]
async fn patience_ends_with_the_clouds_own_error() {
    let played = play(vm("DELETE"), [refusal(400, "NicInUse", "")]).await;
    assert_eq!(
        (played.ending(), played.elapsed.as_secs()),
        (Err(Failed), 300)
    );
    assert!(played.error().has_code("NicInUse"));
}

#[tokio::test(start_paused = true)]
async fn a_silent_attempt_is_dropped_after_100_seconds() {
    let stalled = reply(200).text("{").then(Tail::Trickle(secs(3600)));
    for first in [Reply::Hang, stalled] {
        let played = play(vm("GET"), [first, reply(200)]).await;
        assert_eq!(played.assert(SUCCEEDED, "GET GET").elapsed.as_secs(), 101);
    }
}

#[tokio::test(start_paused = true)]
async fn a_trickle_or_a_hang_ends_at_the_deadline() {
    let trickle = reply(200).text("{").then(Tail::Trickle(secs(1)));
    for (method, replies) in [
        ("GET", vec![trickle.clone()]),
        ("POST", vec![accepted(), trickle]),
        ("PUT", vec![Reply::Hang]),
    ] {
        for request in [vm(method), vm(method).never_resend().deadline(secs(90))] {
            let played =
                play_with(&Settle::new().deadline(secs(150)), request, replies.clone()).await;
            assert!(
                played.result.is_err() && [secs(90), secs(150)].contains(&played.elapsed),
                "{:?}",
                played.result
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_poll_url_each_time_is_paced_like_any_other() {
    let script =
        Script::from_fn(|index, _| reply(202).header("location", format!("/operations/{index}")));
    let error = Front::Tower
        .settle(&Settle::new(), &script, vm("DELETE"))
        .await
        .unwrap_err();
    assert_eq!((error.kind(), script.elapsed()), (TimedOut, secs(1799)));
    let seen = script.seen();
    assert!(seen.len() < 120 && seen[50].url.contains("/operations/49?"));
}

#[tokio::test(start_paused = true)]
async fn a_step_whose_wait_outlasts_its_deadline_is_pending() {
    for first in [accepted(), reply(429)] {
        let (script, settle) = (
            Script::new([first.header("retry-after", "60")]),
            Settle::new(),
        );
        let step = || vm("DELETE").no_wait().deadline(secs(30));
        let pending = Front::Tower.settle(&settle, &script, step()).await;
        let pending = pending.unwrap_err();
        assert_eq!(pending.come_back_in(), Some(secs(60)));

        let early = step().resume(pending.resume_token().cloned());
        let early = Front::Tower.settle(&settle, &script, early).await;
        assert!(early.unwrap_err().come_back_in() > Some(secs(59)));
        assert_eq!(script.methods(), "DELETE");
    }
}

#[tokio::test(start_paused = true)]
async fn an_unsafe_write_is_last_sent_while_its_response_can_still_come() {
    for round_trip in [0, 2, 20].map(secs) {
        let cloud = FakeCloud::new();
        let busy = CloudError::new(409, "AnotherOperationInProgress", "busy");
        cloud.next_write().during(secs(3600)).is_refused(busy);
        let network = cloud.in_memory().round_trip(round_trip);
        let call = vm("POST").deadline(secs(600));
        let error = Front::Tower.settle(&Settle::new(), &network, call).await;
        let error = error.unwrap_err();
        assert_eq!(error.kind(), TimedOut, "{round_trip:?}");
        assert!(!error.may_have_taken_effect() && cloud.elapsed() >= secs(560));
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_upload_is_not_taken_for_a_silent_one() {
    // 15 MiB at 1 Mbit/s.
    let link = tower::service_fn(|_: http::Request<Full<Bytes>>| async {
        tokio::time::sleep(secs(126)).await;
        Ok::<_, BoxError>(http::Response::new(Full::<Bytes>::default()))
    });
    let upload = http::Request::put("https://example.test/blob").body(vec![0; 15 << 20].into());
    let mut service = SettleLayer::default().layer(link);
    let settled = service.settle(upload.unwrap()).await.unwrap();
    assert_eq!(settled.report().attempts(), 1);
}

#[test]
fn a_runtime_without_timers_panics_before_a_write_leaves() {
    let runtime = || {
        tokio::runtime::Builder::new_current_thread()
            .build()
            .unwrap()
    };
    let script = Script::new([Reply::Hang]);
    let call = || runtime().block_on(Front::Tower.settle(&Settle::new(), &script, vm("POST")));
    assert!(catch_unwind(AssertUnwindSafe(call)).is_err());
    assert_eq!(script.methods(), "");
}
