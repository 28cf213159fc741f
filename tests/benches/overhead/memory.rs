//! The heap that calls hold while they wait, and while they download.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use allocation_counter::measure;
use bytes::Bytes;
use cloud_settle::Settle;
use http::{Method, Response};
use http_body::Frame;
use http_body_util::BodyExt;
use reqwest_middleware::{ClientBuilder, Middleware};
use tokio::task::JoinHandle;

use crate::stacks::{Answer, PATH, reqwest_retry, resource};
use crate::{loopback, runtime};

const DOWNLOAD: usize = 256 << 20;

/// Gives the bytes for each of 100,000 waiting calls: the larger of ours, and reqwest-retry's.
pub(crate) fn waiting() -> (u64, u64) {
    println!("Waiting at once: heap and time for each call, and the heap left when all have ended");
    let mut bytes = [0; 3];
    for calls in [10_000, 100_000] {
        bytes = [
            crowd("reqwest-retry, after a 503", reqwest_retry(), 503, calls),
            crowd("cloud-settle, after a 503", Settle::new(), 503, calls),
            crowd("cloud-settle, after a 202", Settle::new(), 202, calls),
        ];
    }
    (bytes[1].max(bytes[2]), bytes[0])
}

/// Deletes so many resources, each on a task of its own, whose first answer is `status`.
fn crowd(name: &str, middleware: impl Middleware, status: u16, calls: u32) -> u64 {
    let is_over = Arc::new(AtomicBool::new(false));
    let server = Answer({
        let is_over = is_over.clone();
        move |_: &reqwest::Request| {
            let mut response = resource();
            // A server that counts nothing, or pacing would spread the calls over hours.
            response
                .headers_mut()
                .remove("x-ms-ratelimit-remaining-subscription-reads");
            if !is_over.load(Relaxed) {
                *response.status_mut() = status.try_into().unwrap();
                *response.body_mut() = Bytes::new();
                response.headers_mut().insert("content-length", 0.into());
                response
                    .headers_mut()
                    .insert("location", "/operationResults/1".try_into().unwrap());
            }
            response
        }
    });
    let client = cloud_settle_tests::builder()
        .with(middleware)
        .with(server)
        .build();
    let url = |index| {
        format!(
            "https://management.azure.com{}",
            PATH.replace("/main", &format!("/r{index}"))
        )
    };
    let runtime = || {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .start_paused(true)
            .build()
            .unwrap()
    };
    let (idle, runtime) = (runtime(), runtime());
    let runtime_size = -measure(|| drop(idle)).bytes_current;
    is_over.store(true, Relaxed);
    for method in [Method::GET, Method::DELETE] {
        runtime
            .block_on(client.request(method, url(0)).send())
            .unwrap();
    }
    is_over.store(false, Relaxed);

    let (mut tasks, began) = (Vec::with_capacity(calls as usize), Instant::now());
    let held = measure(|| {
        runtime.block_on(async {
            for index in 0..calls {
                tasks.push(tokio::spawn(client.delete(url(index)).send()));
            }
            // The clock moves only when every task sleeps.
            tokio::time::sleep(Duration::from_millis(1)).await;
        });
    });
    assert!(!tasks.iter().any(JoinHandle::is_finished));
    is_over.store(true, Relaxed);
    let freed = measure(|| {
        runtime.block_on(async {
            for task in tasks.drain(..) {
                assert_eq!(task.await.unwrap().unwrap().status(), 200);
            }
        });
    });
    let time = began.elapsed() / calls;
    // The runtime's own queue has grown, and is not the client's.
    let left = held.bytes_current + freed.bytes_current + measure(|| drop(runtime)).bytes_current;
    let each = held.bytes_current as u64 / u64::from(calls);
    println!(
        "  {name:<28}{calls:>7} calls{each:>7} B{:>7.1} µs{:>8} B left",
        time.as_secs_f64() * 1e6,
        left + runtime_size
    );
    each
}

pub(crate) fn download() {
    let server = loopback::serve(|request| {
        let response =
            Response::builder().header("content-type", request.headers()["accept"].clone());
        let response = match request.headers().contains_key("x-chunked") {
            true => response,
            false => response.header("content-length", DOWNLOAD),
        };
        response.body(Spaces(DOWNLOAD).boxed()).unwrap()
    });
    let (http, url) = loopback::client(server);
    let (client, runtime) = (
        ClientBuilder::new(http).with(Settle::new()).build(),
        runtime(),
    );
    println!("A download of 256 MiB: the heap's peak");
    for (label, framing) in [
        ("application/octet-stream", "x-chunked"),
        ("application/json", "x-sized"),
        ("application/json", "x-chunked"),
    ] {
        let request = client.get(&url).header("accept", label).header(framing, 1);
        let used = measure(|| {
            runtime.block_on(async {
                let (mut response, mut total) = (request.send().await.unwrap(), 0);
                while let Some(chunk) = response.chunk().await.unwrap() {
                    total += chunk.len();
                }
                assert_eq!(total, DOWNLOAD);
            });
        });
        println!(
            "  {label:<28}{:<10}{:>8.1} MiB",
            &framing[2..],
            used.bytes_max as f64 / f64::from(1 << 20)
        );
    }
}

/// A body with this many bytes to go.
struct Spaces(usize);

impl http_body::Body for Spaces {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        static CHUNK: [u8; 1 << 16] = [b' '; 1 << 16];
        let size = self.0.min(CHUNK.len());
        self.0 -= size;
        Poll::Ready((size > 0).then(|| Ok(Frame::data(Bytes::from_static(&CHUNK[..size])))))
    }
}
