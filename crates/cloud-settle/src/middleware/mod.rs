//! The reqwest front.
//!
//! It keeps `reqwest::Request` and the borrowed `Next`, rather than go through the Tower front: a
//! `'static` service cannot hold `Next`, and converting each request would triple a call's cost.

mod adapter;
mod ext;
mod response;

use std::pin::Pin;

use cloud_settle_core::{Call, Payload, poll_headers};
use http::{Extensions, Method};
use reqwest::{Body, Request, Response};
use reqwest_middleware::{Middleware, Next};
use tokio::time::Instant;
use tower::BoxError;
use url::Url;

pub use self::adapter::ReqwestService;
pub use self::ext::SettleRequestExt;
use crate::driver::{Driver, Opened, Transport, open};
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

/// This is `async_trait`'s expansion, but for its second copy of the request in every future.
impl Middleware for Settle {
    fn handle<'settle, 'extensions, 'next, 'call>(
        &'settle self,
        mut request: Request,
        extensions: &'extensions mut Extensions,
        next: Next<'next>,
    ) -> Pin<Box<dyn Future<Output = reqwest_middleware::Result<Response>> + Send + 'call>>
    where
        'settle: 'call,
        'extensions: 'call,
        'next: 'call,
    {
        let per_call = PerCall::of(extensions);
        if PerCall::or_default(&per_call).options.bypass {
            return next.run(request, extensions);
        }
        Box::pin(async move {
            let stream = request
                .body_mut()
                .take_if(|body| body.as_bytes().is_none())
                .map(Box::new);
            let call = call(&request, stream.is_some());
            let transport = Inner {
                request: &request,
                stream,
                extensions,
                next,
                has_wandered: false,
            };
            let mut driver = Driver::new(
                &self.0,
                PerCall::or_default(&per_call),
                call,
                transport,
                Instant::now(),
            );
            let mut response = driver
                .run()
                .await
                .map_err(reqwest_middleware::Error::middleware)?;
            let landed = driver
                .transport()
                .has_wandered
                .then(|| response::landed(&mut response));
            Ok(response::rebuild(
                response,
                landed.flatten().unwrap_or_else(|| request.url().clone()),
            ))
        })
    }
}

fn call(request: &Request, streams: bool) -> Call<'_> {
    let bytes = request.body().and_then(Body::as_bytes).unwrap_or_default();
    Call {
        method: request.method(),
        url: request.url(),
        headers: request.headers(),
        body: if streams {
            Payload::Stream
        } else {
            Payload::Bytes(bytes)
        },
    }
}

struct Inner<'a> {
    /// Without its body, if that is a stream.
    request: &'a Request,
    stream: Option<Box<Body>>,
    extensions: &'a mut Extensions,
    next: Next<'a>,
    /// Some answer has come from another URL than the call's own.
    has_wandered: bool,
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
            *request.body_mut() = Some(*stream);
        }
        Ok(request)
    }
}

impl Transport for Inner<'_> {
    type Body = Body;

    fn send(
        &mut self,
        read: Option<Box<Url>>,
    ) -> impl Future<Output = Result<Opened<Body>, BoxError>> {
        let (own, request) = (self.request.url(), self.request(read.as_deref()));
        let response = request.map(|request| self.next.clone().run(request, self.extensions));
        let has_wandered = &mut self.has_wandered;
        async move {
            let response = response?.await?;
            if read.is_none() && response.url() == own {
                return Ok(open(response.into()));
            }
            *has_wandered = true;
            Ok(open(response::with_landing(
                response,
                read.as_deref().unwrap_or(own),
            )))
        }
    }
}
