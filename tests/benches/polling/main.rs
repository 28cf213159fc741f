//! Polls against lag, where the server names no wait. The score is their product: lower is better.
//!
//! Every row is the library itself, on a virtual clock. A peer is simulated by giving the library
//! that peer's default schedule. `cargo bench --bench polling -- --plot` redraws the manual's plot.

mod compute;
mod plot;
mod workload;

use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use cloud_settle::prelude::*;
use cloud_settle::{Schedule, Settle, SettleLayer};
use cloud_settle_tests::{arm, on_virtual_time, request, secs};
use http::{Method, Request, Response};
use http_body_util::Full;
use serde_json::{Value, json};
use tokio::time::Instant;
use tower::Layer;

use self::workload::Operation;

#[derive(Clone, Copy)]
struct Point {
    polls: f64,
    lag: f64,
}

impl Point {
    fn score(self) -> f64 {
        self.polls * self.lag
    }
}

fn main() -> std::io::Result<()> {
    let (source, mut operations) = workload::load();
    println!("{} operations: {source}\n", operations.len());
    let peer = |schedule| measure(&operations, &Settle::new().poll_schedule(schedule), false);
    let rows = [
        ("Azure SDKs (simulated)", peer(Schedule::fixed(secs(30)))),
        ("HashiCorp (simulated)", peer(Schedule::fixed(secs(10)))),
        (
            "Google Rust SDK (simulated)",
            peer(Schedule::new(|| growing(2.0, 60.0))),
        ),
        (
            "Google Python SDK (simulated)",
            peer(Schedule::new(|| growing(1.5, 20.0))),
        ),
        (
            "cloud-settle, new client",
            measure(&operations, &Settle::new().jitter_seed(1), true),
        ),
        (
            "cloud-settle, remembering",
            measure(&operations, &Settle::new().jitter_seed(1), false),
        ),
    ];
    fastrand::Rng::with_seed(1).shuffle(&mut operations);
    let shuffled = measure(&operations, &Settle::new().jitter_seed(1), false);
    let waiting = compute::measure(Settle::new);
    let polling = compute::measure(|| Settle::new().without_shared_state());
    let others = [
        ("cloud-settle, remembering, shuffled", shuffled),
        ("Compute (simulated), with `wait`", waiting),
        ("Compute (simulated), plain polls", polling),
    ];

    println!("{:<40}{:>8}{:>9}{:>8}", "", "polls", "lag", "score");
    for (name, point) in rows.iter().chain(&others) {
        println!(
            "{name:<40}{:>8.1}{:>7.2} s{:>8.1}",
            point.polls,
            point.lag,
            point.score()
        );
    }
    if std::env::args().any(|it| it == "--plot") {
        std::fs::write(
            concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/polling.svg"),
            plot::draw(&rows),
        )?;
    }
    let [.., (_, new), (_, remembering)] = rows;
    let show = |it: Point| json!({"polls": it.polls, "lag_s": it.lag, "score": it.score()});
    println!(
        "{}",
        json!({
            "new": show(new),
            "remembering": show(remembering),
            "shuffled": show(shuffled),
            "compute": show(waiting),
            "compute_plain": show(polling),
        })
    );
    Ok(())
}

/// From 1 s.
fn growing(factor: f64, cap: f64) -> impl Iterator<Item = Duration> {
    std::iter::successors(Some(1.0), move |it| Some(cap.min(it * factor)))
        .map(Duration::from_secs_f64)
}

fn measure(operations: &[Operation], settle: &Settle, forgets: bool) -> Point {
    let settle = if forgets {
        settle.clone().without_shared_state()
    } else {
        settle.clone()
    };
    let layer = SettleLayer::new(settle.deadline(secs(24 * 3600)));
    let (mut polls, mut lag) = (0, Duration::ZERO);
    on_virtual_time(async {
        for Operation {
            method,
            path,
            duration,
        } in operations
        {
            let ends = Instant::now() + *duration;
            let server = tower::service_fn(move |request| async move {
                Ok::<_, Infallible>(answer(&request, ends))
            });
            let call = request(method, &arm(path), Value::Null).map(Full::new);
            polls += layer
                .layer(server)
                .settle(call)
                .await
                .unwrap()
                .report()
                .polls();
            lag += ends.elapsed();
        }
    });
    let count = operations.len() as f64;
    Point {
        polls: f64::from(polls) / count,
        lag: lag.as_secs_f64() / count,
    }
}

/// The `Location` protocol, in which the last poll is the result, so every read is a poll.
fn answer(request: &Request<Full<Bytes>>, ends: Instant) -> Response<Full<Bytes>> {
    let is_done = request.method() == Method::GET && Instant::now() >= ends;
    let response = Response::builder().header("location", "/operationResults/1");
    response
        .status(if is_done { 200 } else { 202 })
        .body(Full::from("{}"))
        .unwrap()
}
