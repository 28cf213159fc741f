//! The caller's own delays.

use std::time::Duration;

use backon::BackoffBuilder;
use cloud_settle::prelude::*;
use cloud_settle::{ErrorKind, Schedule, Settle};
use cloud_settle_tests::script::{Script, accepted, monitor, reply};
use cloud_settle_tests::{Front, secs};

use crate::{play_with, vm};

async fn attempts(schedule: Schedule) -> Vec<f64> {
    let played = play_with(
        &Settle::new().retry_schedule(schedule),
        vm("PUT").deadline(secs(100)),
        [reply(429)],
    )
    .await;
    played.script.times()
}

#[tokio::test(start_paused = true)]
async fn a_retry_schedule_that_runs_out_hands_the_refusal_back() {
    let settle = Settle::new().retry_schedule(Schedule::new(|| [2, 5].map(secs)));
    let played = play_with(&settle, vm("PUT"), [reply(429)]).await;
    assert_eq!(
        (played.ending(), played.script.times()),
        (Err(ErrorKind::Failed), vec![0.0, 2.0, 7.0])
    );
}

#[tokio::test(start_paused = true)]
async fn backons_builders_fit_as_they_are() {
    let builder = backon::FibonacciBuilder::new().with_max_times(5);
    assert_eq!(
        attempts(Schedule::new(move || builder.build())).await,
        [0.0, 1.0, 2.0, 4.0, 7.0, 12.0]
    );
}

#[tokio::test(start_paused = true)]
async fn backoffs_policies_fit_behind_the_feature() {
    let constant = Schedule::from_backoff(|| backoff::backoff::Constant::new(secs(40)));
    assert_eq!(attempts(constant).await, [0.0, 40.0, 80.0, 99.0]);
    assert_eq!(
        attempts(Schedule::from_backoff(|| backoff::backoff::Stop {})).await,
        [0.0]
    );
}

#[tokio::test(start_paused = true)]
async fn a_poll_schedule_repeats_its_last_delay_and_yields_to_the_server() {
    let settle = Settle::new().poll_schedule(Schedule::new(|| [1, 20].map(secs)));
    let running = || monitor("InProgress");
    let replies = [
        accepted(),
        running(),
        running(),
        running().header("retry-after", "5"),
        monitor("Succeeded"),
    ];
    assert_eq!(
        play_with(&settle, vm("DELETE"), replies)
            .await
            .script
            .times(),
        [0.0, 1.0, 21.0, 41.0, 46.0]
    );
}

#[tokio::test(start_paused = true)]
async fn a_schedule_of_nothing_still_lets_time_pass() {
    let settle = Settle::new().poll_schedule(Schedule::fixed(Duration::ZERO));
    let played = play_with(
        &settle,
        vm("DELETE").deadline(Duration::from_millis(50)),
        [accepted(), monitor("InProgress")],
    )
    .await;
    assert_eq!(
        (played.ending(), played.script.seen().len()),
        (Err(ErrorKind::TimedOut), 50)
    );
}

#[tokio::test(start_paused = true)]
async fn a_schedule_keeps_its_place_across_steps() {
    let (script, settle) = (
        Script::new([reply(429)]),
        Settle::new().retry_schedule(Schedule::new(|| [2, 5, 9].map(secs))),
    );
    let error = Front::Tower
        .reconcile(
            &cloud_settle_tests::on_tokios_clock(settle),
            &script,
            vm("PUT"),
            secs(100),
        )
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), script.times()),
        (ErrorKind::Failed, vec![0.0, 2.0, 7.0, 16.0])
    );
}
