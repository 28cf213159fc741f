//! The reqwest front.
//!
//! It keeps `reqwest::Request` and the borrowed `Next`, rather than go through the Tower front: a
//! `'static` service cannot hold `Next`, and converting each request would triple a call's cost.

mod adapter;
mod ext;
mod response;

use cloud_settle_core::{Call, Payload, poll_headers};
use http::{Extensions, Method};
use reqwest::{Body, Request, Response};
use reqwest_middleware::{Middleware, Next};
use tokio::time::Instant;
use tower::BoxError;
use url::Url;

pub use self::adapter::ReqwestService;
pub use self::ext::SettleRequestExt;
use crate::driver::{Driver, Transport};
use crate::options::PerCall;
use crate::{NotSent, Settle};

/// A `reqwest::ClientBuilder` that follows no redirects, as the client beneath [`Settle`] must not.
///
/// With redirects on, a POST that was delivered can look as if it never left, and an API key can
/// reach another origin. No outcome is taken from an answer that is seen to have been redirected,
/// but by then the request has gone.
pub fn client_builder() -> reqwest::ClientBuilder {
    reqwest::Client::builder().redirect(reqwest::redirect::Policy::none())
}

#[async_trait::async_trait]
impl Middleware for Settle {
    async fn handle(
        &self,
        mut request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let per_call = extensions.get::<PerCall>().cloned().unwrap_or_default();
        if per_call.options.bypass {
            return next.run(request, extensions).await;
        }
        let stream = request.body_mut().take_if(|body| body.as_bytes().is_none());
        let bytes = request.body().and_then(Body::as_bytes).unwrap_or_default();
        let call = Call {
            method: request.method(),
            url: request.url(),
            headers: request.headers(),
            body: if stream.is_some() {
                Payload::Stream
            } else {
                Payload::Bytes(bytes)
            },
        };
        let transport = Inner {
            request: &request,
            stream,
            extensions,
            next,
        };
        let failed = reqwest_middleware::Error::middleware;
        let mut driver =
            Driver::new(&self.0, &per_call, call, transport, Instant::now()).map_err(failed)?;
        Ok(response::rebuild(
            driver.run().await.map_err(failed)?,
            request.url(),
        ))
    }
}

struct Inner<'a> {
    /// Without its body, if that is a stream.
    request: &'a Request,
    stream: Option<Body>,
    extensions: &'a mut Extensions,
    next: Next<'a>,
}

impl Inner<'_> {
    /// Even a read starts as a clone, which is the only way to keep the request's own settings.
    fn request(&mut self, read: Option<&Url>) -> Result<Request, NotSent> {
        let request = self.request.try_clone();
        let mut request = request.ok_or_else(|| NotSent::new("the request cannot be cloned"))?;
        if let Some(url) = read {
            *request.method_mut() = Method::GET;
            *request.headers_mut() = poll_headers(self.request.headers());
            *request.body_mut() = None;
            request.url_mut().clone_from(url);
        } else if let Some(stream) = self.stream.take() {
            *request.body_mut() = Some(stream);
        }
        Ok(request)
    }
}

impl Transport for Inner<'_> {
    type Body = Body;

    fn send(
        &mut self,
        read: Option<Url>,
    ) -> impl Future<Output = Result<http::Response<Body>, BoxError>> {
        let (own, request) = (self.request.url(), self.request(read.as_ref()));
        let response = request.map(|request| self.next.clone().run(request, self.extensions));
        async move {
            Ok(response::open(
                response?.await?,
                read.as_ref().unwrap_or(own),
                own,
            ))
        }
    }
}
