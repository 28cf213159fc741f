//! Makes a `reqwest::Error` whose `is_connect()` is true, without opening a socket.
//!
//! Clients use `is_connect()` to tell a request that never left from one whose response was lost.
//! Such an error has no public constructor, so it is taken from a client whose connector fails.

use std::future::{Ready, ready};
use std::sync::LazyLock;
use std::task::{Context, Poll};
use std::{io, panic};

use bytes::Bytes;
use http::Uri;
use http_body_util::{BodyExt, Empty};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use tower::layer::layer_fn;
use tower::{BoxError, Service};

/// No connection is made to this address. A request only needs some URL.
const PLACEHOLDER: &str = "http://127.0.0.1/";

/// The client never holds a connection, so every runtime can share it.
///
/// It is `None` if reqwest cannot build a client. With the feature `rustls-no-provider` and no
/// provider installed, `build` panics, and reqwest offers no way to ask first.
static CLIENT: LazyLock<Option<reqwest::Client>> = LazyLock::new(|| {
    let build = || {
        let builder = reqwest::Client::builder().no_proxy();
        builder.connector_layer(layer_fn(Refuse)).build().ok()
    };
    panic::catch_unwind(build).ok().flatten()
});

pub(super) async fn connect_error() -> BoxError {
    let error = match &*CLIENT {
        Some(client) => Box::pin(client.get(PLACEHOLDER).send()).await.err(),
        None => Box::pin(without_reqwest_client()).await,
    };
    let error = error.expect("the connector refuses every connection");
    // With the request's URL, it would look like a failure to connect after a redirect.
    error.without_url().into()
}

/// Gets hyper's connect error, and has reqwest wrap it as the error of a body.
///
/// `is_connect()` looks only at an error's sources, so it is true for this one too.
async fn without_reqwest_client() -> Option<reqwest::Error> {
    let client = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
        .build::<_, Empty<Bytes>>(Refuse(HttpConnector::new()));
    let refused = client.get(Uri::from_static(PLACEHOLDER)).await.err()?;
    let failing = Empty::<Bytes>::new()
        .map_err(|never| match never {})
        .with_trailers(ready(Some(Err(refused))));
    reqwest::Body::wrap(failing).collect().await.err()
}

/// A connector that always fails. It wraps a real one only to reuse its response type.
#[derive(Clone)]
struct Refuse<S>(S);

impl<S: Service<R>, R> Service<R> for Refuse<S> {
    type Response = S::Response;
    type Error = BoxError;
    type Future = Ready<Result<S::Response, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: R) -> Self::Future {
        ready(Err(io::Error::from(io::ErrorKind::ConnectionRefused).into()))
    }
}

#[cfg(test)]
mod tests {
    #[tokio::test]
    async fn error_made_without_a_reqwest_client_is_a_connect_error() {
        assert!(super::without_reqwest_client().await.unwrap().is_connect());
    }
}
