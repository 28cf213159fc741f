//! Carries a client's requests to a player or a fake cloud.

mod connect_error;
#[cfg(feature = "wiremock")]
mod loopback;
#[cfg(feature = "reqwest")]
mod middleware;
mod service;

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, future, io};

use bytes::Bytes;
use http::{HeaderMap, Method, Response};
use http_body_util::BodyExt;
use reqwest::ResponseBuilderExt;
use tokio::time::{Instant, sleep};
use tower::BoxError;
use url::Url;

use crate::backend::Backend;
use crate::wire::{Fault, Reply, Request};

/// Takes the network's place, so that the code under test keeps its real cloud URLs.
///
/// It comes from `in_memory` or `mount`, and is three things at once:
///
/// - a `reqwest_middleware::Middleware`, to be added last: it never calls the client beneath it;
/// - a [`tower::Service`] for an `http::Request` with any body;
/// - a [`tower::Layer`] that stands in for the service that it is given.
///
/// A refused connection is a `reqwest::Error` whose `is_connect()` is true, and a lost response is
/// an [`io::Error`] of kind `ConnectionReset`. Redirects are never followed.
///
/// ```
#[doc = include_str!("../doctest_prelude.txt")]
/// use tower::ServiceExt;
///
/// let network = cloud.in_memory().round_trip(secs(2));
/// let request = http::Request::get(VM).body(String::new()).unwrap();
///
/// assert_eq!(network.oneshot(request).await.unwrap().status(), 404);
/// assert_eq!(cloud.elapsed(), secs(2));
/// # }
/// ```
///
/// # Panics
///
/// A request that no fake understands panics on the task that sent it, with the timeline.
#[derive(Clone)]
#[must_use = "it serves nothing until a client is given it"]
pub struct Transport {
    backend: Arc<dyn Backend>,
    path: Path,
    round_trip: Duration,
}

#[derive(Clone, Debug)]
enum Path {
    Memory,
    #[cfg(feature = "wiremock")]
    Loopback(Arc<loopback::Loopback>),
}

impl Transport {
    pub(crate) fn in_memory(backend: Arc<dyn Backend>) -> Self {
        Self {
            backend,
            path: Path::Memory,
            round_trip: Duration::ZERO,
        }
    }

    #[cfg(feature = "wiremock")]
    pub(crate) async fn mount(backend: Arc<dyn Backend>, server: &wiremock::MockServer) -> Self {
        let loopback = loopback::Loopback::mount(&backend, server).await;
        Self {
            path: Path::Loopback(Arc::new(loopback)),
            ..Self::in_memory(backend)
        }
    }

    /// Makes each exchange take this long, half of it before the request arrives. Zero by default.
    pub fn round_trip(mut self, round_trip: Duration) -> Self {
        self.round_trip = round_trip;
        self
    }

    async fn exchange(
        &self,
        method: Method,
        url: Url,
        headers: HeaderMap,
        body: Bytes,
    ) -> Result<Response<Bytes>, BoxError> {
        self.half_round_trip().await;
        let request = Request {
            at: Instant::now(),
            method,
            url,
            headers,
            body,
            local_origin: None,
        };
        let reply = self.deliver(&request).await?;
        if let Reply::Unsupported(why) = &reply {
            let timeline = self.backend.recorder().timeline();
            panic!(
                "no fake understands {} {}: {why}\n{timeline}",
                request.method, request.url
            );
        }
        self.half_round_trip().await;
        match reply {
            Reply::Response(response) => with_url(response, request.url),
            Reply::Fault(Fault::Connect) => Err(connect_error::connect_error().await),
            Reply::Fault(Fault::Hang) => future::pending().await,
            _ => Err(io::Error::from(io::ErrorKind::ConnectionReset).into()),
        }
    }

    async fn half_round_trip(&self) {
        if !self.round_trip.is_zero() {
            sleep(self.round_trip / 2).await;
        }
    }

    async fn deliver(&self, request: &Request) -> Result<Reply, BoxError> {
        if let Some(reply) = self.backend.connect_fault(request) {
            return Ok(reply);
        }
        match &self.path {
            Path::Memory => Ok(self.backend.reply_and_record(request)),
            // Boxed, so that calls in memory do not carry the size of an HTTP client's future.
            #[cfg(feature = "wiremock")]
            Path::Loopback(loopback) => {
                Box::pin(loopback.send(request, self.backend.recorder())).await
            }
        }
    }
}

impl fmt::Debug for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transport")
            .field("path", &self.path)
            .field("round_trip", &self.round_trip)
            .finish_non_exhaustive()
    }
}

fn with_url(response: Response<Bytes>, url: Url) -> Result<Response<Bytes>, BoxError> {
    let (parts, body) = response.into_parts();
    let mut response = Response::builder()
        .status(parts.status)
        .url(url)
        .body(body)?;
    *response.headers_mut() = parts.headers;
    Ok(response)
}

async fn read_body<B>(body: B) -> Result<Bytes, BoxError>
where
    B: http_body::Body<Error: Into<BoxError>>,
{
    Ok(body.collect().await.map_err(Into::into)?.to_bytes())
}
