//! An operation's `wait` method, which answers when the operation ends.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use cloud_settle::prelude::*;
use cloud_settle::{Error, ErrorKind, Report, Schedule, Settle, SettleLayer};
use cloud_settle_tests::{request, secs};
use futures_util::future::join_all;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until};
use tower::{BoxError, Layer};

const ZONE: &str = "https://compute.googleapis.com/compute/v1/projects/p/zones/z";

/// What the server does with a `wait`.
#[derive(Clone, Copy)]
enum Wait {
    Holds,
    AnswersAtOnce,
    Refuses(u16),
    /// The caller's HTTP client gives up on it after 30 s.
    TimesOut,
}

/// A server on which every operation ends at one time.
#[derive(Clone)]
struct Server {
    wait: Wait,
    ends: Instant,
    /// Each request's method, last segment and body.
    seen: Arc<Mutex<Vec<String>>>,
}

impl Server {
    fn new(wait: Wait, seconds: u64) -> Self {
        let (ends, seen) = (Instant::now() + secs(seconds), Arc::default());
        Self { wait, ends, seen }
    }

    async fn answer(
        self,
        request: Request<Full<Bytes>>,
    ) -> Result<Response<Full<Bytes>>, BoxError> {
        let (head, body) = request.into_parts();
        let last = head.uri.path().rsplit('/').next().unwrap();
        let body = String::from_utf8(body.collect().await?.to_bytes().into())?;
        let line = format!("{} {last}{body}", head.method);
        self.seen.lock().unwrap().push(line);
        match self.wait {
            _ if !last.ends_with("wait") => {}
            Wait::Holds => sleep_until(self.ends.min(Instant::now() + secs(120))).await,
            Wait::AnswersAtOnce => {}
            Wait::Refuses(status) => {
                return Ok(Response::builder().status(status).body("".into())?);
            }
            Wait::TimesOut => {
                sleep(secs(30)).await;
                return Err(std::io::Error::from(std::io::ErrorKind::TimedOut).into());
            }
        }
        let done = Instant::now() >= self.ends;
        let operation = match head.uri.host() {
            Some("run.googleapis.com") => {
                json!({"name": "projects/p/locations/l/operations/1", "done": done})
            }
            _ => {
                let status = if done { "DONE" } else { "RUNNING" };
                json!({"selfLink": format!("{ZONE}/operations/1"), "status": status})
            }
        };
        Ok(Response::new(operation.to_string().into()))
    }

    async fn call(&self, settle: &Settle, call: Request<Bytes>) -> Result<Report, Error> {
        let server = self.clone();
        let server = tower::service_fn(move |request| server.clone().answer(request));
        let mut service = SettleLayer::new(settle.clone()).layer(server);
        Ok(service.settle(call.map(Full::new)).await?.report().clone())
    }

    fn seen(&self) -> String {
        self.seen.lock().unwrap().join(", ")
    }

    fn waits(&self) -> usize {
        self.seen().matches("wait").count()
    }
}

fn delete(name: impl std::fmt::Display) -> Request<Bytes> {
    request("DELETE", &format!("{ZONE}/instances/{name}"), Value::Null)
}

#[tokio::test(start_paused = true)]
async fn the_end_is_noticed_at_once() {
    let server = Server::new(Wait::Holds, 150);
    let report = server.call(&Settle::new(), delete("vm")).await.unwrap();
    assert_eq!(server.seen(), "DELETE vm, POST wait, POST wait");
    assert_eq!(report.elapsed(), secs(150));

    let url = "https://run.googleapis.com/v2/projects/p/locations/l/services/s";
    let (server, call) = (
        Server::new(Wait::Holds, 50),
        request("DELETE", url, Value::Null),
    );
    server.call(&Settle::new(), call).await.unwrap();
    assert_eq!(server.seen(), r#"DELETE s, POST 1:wait{"timeout":"120s"}"#);
}

#[tokio::test(start_paused = true)]
async fn a_host_that_does_not_hold_it_is_polled_and_remembered() {
    for wait in [Wait::AnswersAtOnce, Wait::Refuses(404), Wait::Refuses(501)] {
        let settle = Settle::new();
        for expected in [1, 0] {
            let server = Server::new(wait, 60);
            let report = server.call(&settle, delete("vm")).await.unwrap();
            assert_eq!(server.waits(), expected);
            assert!(report.elapsed() < secs(70) && report.polls() < 16);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn its_failure_is_no_failure_of_the_call_or_of_the_host() {
    for wait in [Wait::TimesOut, Wait::Refuses(503)] {
        let settle = Settle::new();
        for _ in 0..2 {
            let server = Server::new(wait, 100);
            let report = server.call(&settle, delete("vm")).await.unwrap();
            assert_eq!((server.waits(), report.attempts()), (1, 1));
            assert!(report.caveats().is_empty() && report.elapsed() < secs(115));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn it_leaves_time_for_a_last_poll_and_delays_no_cancellation() {
    let server = Server::new(Wait::Holds, 600);
    let late = server
        .call(&Settle::new(), delete("vm").deadline(secs(60)))
        .await;
    let error = late.unwrap_err();
    assert_eq!(server.seen(), "DELETE vm, POST wait, GET 1");
    assert_eq!((error.kind(), error.class()), (ErrorKind::TimedOut, None));
    assert!(error.report().elapsed() <= secs(60) && error.resume_token().is_some());

    let cancelled = delete("vm").cancel_on(sleep(secs(7)));
    let error = server.call(&Settle::new(), cancelled).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    assert!(error.report().elapsed() <= secs(7) && error.resume_token().is_some());
}

#[tokio::test(start_paused = true)]
async fn only_so_many_are_open_and_the_other_calls_poll() {
    let (server, settle) = (Server::new(Wait::Holds, 60), Settle::new());
    let calls = (0..50).map(|name| server.call(&settle, delete(name)));
    assert!(join_all(calls).await.iter().all(Result::is_ok));
    assert_eq!(server.waits(), 32);
}

#[tokio::test(start_paused = true)]
async fn a_poll_schedule_and_no_wait_mode_do_without_it() {
    let server = Server::new(Wait::Holds, 60);
    let step = server.call(&Settle::new(), delete("vm").no_wait()).await;
    assert_eq!(step.unwrap_err().kind(), ErrorKind::Pending);

    let settle = Settle::new().poll_schedule(Schedule::fixed(Duration::from_secs(10)));
    server.call(&settle, delete("vm")).await.unwrap();
    assert_eq!(server.waits(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_shortened_attempt_timeout_bounds_a_wait() {
    let (server, settle) = (
        Server::new(Wait::Holds, 60),
        Settle::new().attempt_timeout(secs(5)),
    );
    server.call(&settle, delete("vm")).await.unwrap();
    let seen = server.seen();
    assert!(seen.starts_with("DELETE vm, POST wait, GET 1"), "{seen}");
}
