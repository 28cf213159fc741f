//! Compute's operations, on a simulated server whose `wait` answers when the operation ends, or
//! after two minutes.

use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use cloud_settle::prelude::*;
use cloud_settle::{Settle, SettleLayer};
use cloud_settle_tests::{on_virtual_time, request, secs};
use http::{Method, Request, Response};
use http_body_util::Full;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until};
use tower::Layer;

use crate::Point;

const ZONE: &str = "https://compute.googleapis.com/compute/v1/projects/p/zones/z";
const LONGEST_WAIT: Duration = secs(120);
/// The time that a request or a response takes to travel.
const ONE_WAY: Duration = Duration::from_millis(100);

/// One delete for each whole number of seconds from 5 to 180, each by a new client.
pub(crate) fn measure(client: impl Fn() -> Settle) -> Point {
    let durations = 5..=180;
    let (mut polls, mut lag) = (0, Duration::ZERO);
    on_virtual_time(async {
        for duration in durations.clone() {
            let ends = Instant::now() + ONE_WAY + secs(duration);
            let server = tower::service_fn(move |request| answer(request, ends));
            let mut service = SettleLayer::new(client().jitter_seed(duration)).layer(server);
            let delete = request("DELETE", &format!("{ZONE}/instances/vm"), Value::Null);
            let deleted = service.settle(delete.map(Full::new)).await.unwrap();
            polls += deleted.report().polls();
            lag += ends.elapsed();
        }
    });
    let count = durations.count() as f64;
    Point {
        polls: f64::from(polls) / count,
        lag: lag.as_secs_f64() / count,
    }
}

async fn answer(
    request: Request<Full<Bytes>>,
    ends: Instant,
) -> Result<Response<Full<Bytes>>, Infallible> {
    sleep(ONE_WAY).await;
    if request.method() == Method::POST && request.uri().path().ends_with("/wait") {
        sleep_until(ends.min(Instant::now() + LONGEST_WAIT)).await;
    }
    let operation = json!({
        "kind": "compute#operation",
        "selfLink": format!("{ZONE}/operations/1"),
        "status": if Instant::now() >= ends { "DONE" } else { "RUNNING" },
    });
    sleep(ONE_WAY).await;
    Ok(Response::new(Full::from(operation.to_string())))
}
