//! The transport as a Tower service and layer.

use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http::{Request, Response};
use http_body::Body;
use http_body_util::Full;
use tower::{BoxError, Layer, Service};
use url::Url;

use super::{Transport, read_body};

impl<B> Service<Request<B>> for Transport
where
    B: Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Full<Bytes>>;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, BoxError>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let transport = self.clone();
        let (parts, body) = request.into_parts();
        Box::pin(async move {
            let url = Url::parse(&parts.uri.to_string())?;
            let body = read_body(body).await?;
            let response = transport
                .exchange(parts.method, url, parts.headers, body)
                .await?;
            Ok(response.map(Full::new))
        })
    }
}

impl<S> Layer<S> for Transport {
    type Service = Self;

    fn layer(&self, _network: S) -> Self {
        self.clone()
    }
}
