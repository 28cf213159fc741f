//! The reqwest front.
//!
//! It does not go through the Tower front, because a `'static` service cannot hold the borrowed
//! `Next`.

mod adapter;
mod ext;
mod response;
mod workflows;

use cloud_settle_core::{Call, OwnedRequest, Payload};
use futures_util::TryFutureExt;
use http::Extensions;
use reqwest::{Body, Request, Response};
use reqwest_middleware::{ClientBuilder, Middleware, Next};
use tokio::time::Instant;
use tower::BoxError;

pub use self::adapter::ReqwestService;
pub use self::ext::SettleRequestExt;
pub use self::workflows::WorkflowRequestExt;
use crate::dispatch::dispatch;
use crate::driver::{Opened, Transport, open};
use crate::handshake::Handshake;
use crate::options::{PerCall, unlock};
use crate::redirects::{client_builder, doubt_connect_errors};
use crate::settle::Settle;
use crate::transport_error::NotSent;

impl Settle {
    /// Starts a client that has this `Settle` in it and follows no redirects. Add your
    /// [auth](crate::auth) to it, and build it.
    ///
    /// ```
    /// let client = cloud_settle::Settle::new().client()?.build();
    /// # Ok::<_, reqwest::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `reqwest::ClientBuilder::build`, such as when TLS cannot be set up.
    pub fn client(self) -> reqwest::Result<ClientBuilder> {
        Ok(ClientBuilder::new(client_builder().build()?).with(self))
    }
}

#[async_trait::async_trait]
impl Middleware for Settle {
    async fn handle(
        &self,
        mut request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        if let Some(response) = Handshake::answer(extensions, self) {
            return Ok(response.into());
        }
        unlock(&mut request, extensions).map_err(reqwest_middleware::Error::middleware)?;
        let per_call = PerCall::of(extensions);
        let per_call = PerCall::or_default(&per_call);
        if per_call.options.bypass {
            return next.run(request, extensions).await;
        }
        let stream = request.body_mut().take_if(|it| it.as_bytes().is_none());
        let bytes = request.body().and_then(Body::as_bytes).unwrap_or_default();
        let call = Call {
            method: request.method(),
            url: request.url(),
            headers: request.headers(),
            body: match stream {
                Some(_) => Payload::Stream,
                None => Payload::Bytes(bytes),
            },
        };
        let mut transport = NextTransport {
            request: &request,
            stream,
            extensions,
            next,
        };
        let response = dispatch(&self.0, per_call, call, &mut transport, Instant::now()).await;
        let response = response.map_err(reqwest_middleware::Error::middleware)?;
        Ok(response::to_reqwest(response, request.url()))
    }
}

/// The rest of the middleware stack, as the driver's transport.
struct NextTransport<'a> {
    /// Without its body, if that is a stream.
    request: &'a Request,
    stream: Option<Body>,
    extensions: &'a mut Extensions,
    next: Next<'a>,
}

impl Transport for NextTransport<'_> {
    type Body = Body;

    async fn send(
        &mut self,
        follow_up: Option<Box<OwnedRequest>>,
    ) -> Result<Opened<Body>, BoxError> {
        // A follow-up starts as a clone too, which is the only way to keep the request's settings.
        let request = self.request.try_clone();
        let mut request = request.ok_or_else(|| NotSent::new("the request cannot be cloned"))?;
        let other_url = follow_up.as_ref().map(|it| it.url.clone());
        if let Some(follow_up) = follow_up {
            *request.method_mut() = follow_up.method;
            *request.url_mut() = follow_up.url;
            *request.headers_mut() = follow_up.headers;
            *request.body_mut() = Some(follow_up.body)
                .filter(|it| !it.is_empty())
                .map(Body::from);
        } else if let Some(stream) = self.stream.take() {
            *request.body_mut() = Some(stream);
        }
        let asked = other_url.as_ref().unwrap_or(self.request.url());
        let response = self.next.clone().run(request, self.extensions).err_into();
        let response = doubt_connect_errors(asked, response).await?;
        Ok(open(response::to_http(response, asked, self.request.url())))
    }
}
