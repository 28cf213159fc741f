//! The Tower front.

mod body;
mod ext;
mod future;
mod layer;
mod transport;
mod workflows;

use std::task::{Context, Poll};

use bytes::Bytes;
use http::{Request, Response};
use tower::{BoxError, Service};

pub use self::body::Body;
pub use self::ext::SettleServiceExt;
pub use self::future::ResponseFuture;
pub use self::layer::SettleLayer;
pub use self::workflows::WorkflowServiceExt;
use crate::error::Error;
use crate::settle::Settle;

/// The service that [`SettleLayer`] makes.
///
/// It is always ready. It waits for the inner service's readiness before each request, so a call
/// that sleeps holds no permit. Requests need an absolute URI.
///
/// A request body is buffered, so that it can be sent again, if its size is known and within
/// [`Settle::max_body`]. Any other is sent once.
#[derive(Clone, Debug)]
pub struct SettleService<S> {
    settle: Settle,
    inner: S,
}

impl<S> SettleService<S> {
    /// Makes one call, as `tower::ServiceExt::oneshot` does.
    ///
    /// This takes that method's place, because the compiler cannot prove that a task which awaits
    /// tower's future is `Send` if the inner service's error is a `BoxError`.
    pub fn oneshot<B>(mut self, request: Request<B>) -> ResponseFuture
    where
        Self: Service<Request<B>, Future = ResponseFuture>,
    {
        self.call(request)
    }
}

impl<S, B, R> Service<Request<B>> for SettleService<S>
where
    S: Service<Request<B>, Response = Response<R>, Error: Into<BoxError>, Future: Send>,
    S: Clone + Send + 'static,
    B: http_body::Body<Data: Send, Error: Into<BoxError>> + From<Bytes> + Send + 'static,
    R: http_body::Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = Error;
    type Future = ResponseFuture;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> ResponseFuture {
        ResponseFuture::new(transport::settle(
            self.settle.clone(),
            self.inner.clone(),
            request,
        ))
    }
}

mod sealed {
    use http::{Request, Response};

    pub trait Sealed<B, R> {}

    impl<S: tower::Service<Request<B>, Response = Response<R>>, B, R> Sealed<B, R> for S {}
}
