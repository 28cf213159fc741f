//! [`Bearer`] as a Tower layer.

use std::future::poll_fn;
use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http::header::AUTHORIZATION;
use http::{HeaderValue, Request, Response, StatusCode};
use http_body::Body;
use http_body_util::{BodyExt, Limited};
use tower::{BoxError, Layer, Service};

use super::Bearer;
use crate::driver::Redirected;
use crate::error::absolute_url;
use crate::options::SendOnce;
use crate::transport_error::NotSent;

/// The largest request body that is kept, to be sent again after a 401.
const MAX_BODY: usize = 16 << 20;

impl<S> Layer<S> for Bearer {
    type Service = BearerService<S>;

    fn layer(&self, inner: S) -> BearerService<S> {
        let bearer = self.clone();
        BearerService { bearer, inner }
    }
}

/// The service that [`Bearer`] makes as a Tower layer.
///
/// A request body of known size, up to 16 MiB, is buffered so that it can be sent again after a
/// 401. Any other is sent once.
#[derive(Clone, Debug)]
pub struct BearerService<S> {
    bearer: Bearer,
    inner: S,
}

impl<S, B, R> Service<Request<B>> for BearerService<S>
where
    S: Service<Request<B>, Response = Response<R>, Error: Into<BoxError>, Future: Send>,
    S: Clone + Send + 'static,
    B: Body<Data: Send, Error: Into<BoxError>> + From<Bytes> + Send + 'static,
    R: Send + 'static,
{
    type Response = Response<R>;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = Result<Response<R>, BoxError>> + Send>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.inner.poll_ready(cx).map_err(Into::into)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        if !absolute_url(request.uri()).is_ok_and(|url| self.bearer.signs(&url)) {
            let response = self.inner.call(request);
            return Box::pin(async { response.await.map_err(Into::into) });
        }
        // The future takes the service that is ready, and leaves a clone.
        let clone = self.clone();
        let mut ready = mem::replace(self, clone);
        Box::pin(async move {
            let header = ready.bearer.header().await?;
            let (request, copy) = duplicate(request).await?;
            let response = ready.send(request, &header).await?;
            // After a redirect, the 401 does not prove that the first request did nothing.
            if response.status() == StatusCode::UNAUTHORIZED
                && response.extensions().get::<Redirected>().is_none()
                && let Some(copy) = copy
                && let renewed = ready.bearer.header().await?
                && renewed != header
            {
                // The response may hold a permit that the inner service needs to be ready.
                drop(response);
                let readiness = poll_fn(|cx| ready.inner.poll_ready(cx));
                readiness.await.map_err(NotSent::new)?;
                return ready.send(copy, &renewed).await;
            }
            Ok(response)
        })
    }
}

impl<S> BearerService<S> {
    async fn send<B, R>(
        &mut self,
        mut request: Request<B>,
        header: &HeaderValue,
    ) -> Result<Response<R>, BoxError>
    where
        S: Service<Request<B>, Response = Response<R>, Error: Into<BoxError>>,
    {
        request.headers_mut().insert(AUTHORIZATION, header.clone());
        let mut response = self.inner.call(request).await.map_err(Into::into)?;
        (self.bearer).on_response(header, response.status(), response.extensions_mut());
        Ok(response)
    }
}

/// The request, and a copy of it unless its body is a stream or it may be sent only once.
async fn duplicate<B>(request: Request<B>) -> Result<(Request<B>, Option<Request<B>>), NotSent>
where
    B: Body<Error: Into<BoxError>> + From<Bytes>,
{
    let size = request.body().size_hint().upper();
    let is_stream = !request.body().is_end_stream() && size.is_none_or(|it| it > MAX_BODY as u64);
    if is_stream || request.extensions().get::<SendOnce>().is_some() {
        return Ok((request, None));
    }
    let (head, body) = request.into_parts();
    let collected = Limited::new(body, MAX_BODY).collect().await;
    let request = Request::from_parts(head, collected.map_err(NotSent::new)?.to_bytes());
    Ok((request.clone().map(B::from), Some(request.map(B::from))))
}
