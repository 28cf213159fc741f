//! The service's future.

use std::pin::Pin;
use std::task::{Context, Poll};

use http::Response;

use super::Body;
use crate::error::Error;

type Output = Result<Response<Body>, Error>;

/// One call of a [`SettleService`](super::SettleService).
///
/// Dropping it stops every request. The cloud's operation carries on.
#[derive(derive_more::Debug)]
#[must_use = "nothing is sent until the future is polled"]
#[debug("ResponseFuture {{ .. }}")]
pub struct ResponseFuture(Pin<Box<dyn Future<Output = Output> + Send>>);

impl ResponseFuture {
    pub(super) fn new(call: impl Future<Output = Output> + Send + 'static) -> Self {
        Self(Box::pin(call))
    }
}

impl Future for ResponseFuture {
    type Output = Output;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Output> {
        self.0.as_mut().poll(cx)
    }
}
