//! `reqwest::Client` as an `http` service.

use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http::{Request, Response};
use tower::{BoxError, Service};

use super::response;

/// A `reqwest::Client` as a Tower service of [`http::Request`]s, to go beneath a
/// [`SettleLayer`](crate::SettleLayer).
///
/// ```
/// use cloud_settle::{ReqwestService, SettleLayer};
///
/// let service = tower::ServiceBuilder::new()
///     .layer(SettleLayer::default())
///     .service(ReqwestService::new(cloud_settle::client_builder().build()?));
/// # Ok::<_, reqwest::Error>(())
/// ```
#[derive(Clone, derive_more::Debug)]
// The client's default headers may hold credentials.
#[debug("ReqwestService {{ .. }}")]
pub struct ReqwestService(reqwest::Client);

impl ReqwestService {
    /// Wraps a client, which should come from [`client_builder`](crate::client_builder).
    pub fn new(client: reqwest::Client) -> Self {
        Self(client)
    }
}

impl<B> Service<Request<B>> for ReqwestService
where
    B: http_body::Body<Data: Into<Bytes>, Error: Into<BoxError>> + Send + Sync + 'static,
{
    type Response = Response<reqwest::Body>;
    type Error = reqwest::Error;
    type Future = Pin<Box<dyn Future<Output = reqwest::Result<Self::Response>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<reqwest::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let client = self.0.clone();
        let request = reqwest::Request::try_from(request.map(reqwest::Body::wrap));
        Box::pin(async move {
            let request = request?;
            let asked = request.url().clone();
            let mut response = response::to_http(client.execute(request).await?, &asked, &asked);
            response::restore_url(response.extensions_mut(), &asked);
            Ok(response)
        })
    }
}
