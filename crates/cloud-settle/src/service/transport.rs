//! A Tower service as the driver's transport.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use cloud_settle_core::{Call, Content, ErrorKind, Failure, Mode, Options, OwnedRequest, Payload};
use http::request::Parts;
use http::{Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use tokio::time::Instant;
use tower::{BoxError, Service};

use super::Body;
use crate::body::{PartlyRead, Rest, buffer};
use crate::dispatch::dispatch;
use crate::driver::{Opened, Transport, open};
use crate::error::{Error, absolute_url};
use crate::handshake::Handshake;
use crate::options::PerCall;
use crate::settle::Settle;
use crate::transport_error::{NotSent, scrub};

pub(super) async fn settle<S, B, R>(
    settle: Settle,
    inner: S,
    request: Request<B>,
) -> Result<Response<Body>, Error>
where
    S: Service<Request<B>, Response = Response<R>, Error: Into<BoxError>> + Clone,
    B: http_body::Body<Error: Into<BoxError>> + From<Bytes>,
    R: http_body::Body<Error: Into<BoxError>> + Send + 'static,
{
    if let Some(response) = Handshake::answer(request.extensions(), &settle) {
        return Ok(response.map(|_| Body::new(UnsyncBoxBody::default())));
    }
    let (config, began) = (&settle.0, Instant::now());
    let per_call = PerCall::of(request.extensions());
    let per_call = PerCall::or_default(&per_call);
    if per_call.options.bypass {
        return bypass(inner, request).await;
    }
    let (mut head, body) = request.into_parts();
    head.extensions.remove::<Arc<PerCall>>();
    let url = absolute_url(&head.uri)?;

    let cap = config.settings.max_body;
    let fits = (body.size_hint().upper()).is_some_and(|size| size <= cap as u64);
    let (bytes, stream) = if fits || body.is_end_stream() {
        let deadline = per_call.deadline(&config.settings, began);
        (Some(read_request(body, cap, deadline).await?), None)
    } else {
        (None, Some(body))
    };
    let call = Call {
        method: &head.method,
        url: &url,
        headers: &head.headers,
        body: bytes.as_deref().map_or(Payload::Stream, Payload::Bytes),
    };
    let mut transport = ServiceTransport {
        service: inner,
        head: &head,
        #[cfg(feature = "reqwest")]
        url: &url,
        bytes: bytes.as_ref(),
        stream,
        inner_options: (config.settings.mode == Some(Mode::PollOnly)).then_some(per_call),
    };
    let response = dispatch(config, per_call, call, &mut transport, began).await?;
    Ok(response.map(Body::new))
}

async fn read_request<B>(body: B, cap: usize, deadline: Instant) -> Result<Bytes, Error>
where
    B: http_body::Body<Error: Into<BoxError>>,
{
    match buffer(&mut std::pin::pin!(body), cap, || deadline).await {
        (bytes, Ok(Content::Whole)) => Ok(bytes),
        (_, content) => {
            let kind = if Instant::now() >= deadline {
                ErrorKind::TimedOut
            } else {
                ErrorKind::Usage
            };
            let why = "the request's body could not be read, so nothing was sent";
            Err(Error::new(Failure::new(kind, why), content.err()))
        }
    }
}

async fn bypass<S, B, R>(mut inner: S, request: Request<B>) -> Result<Response<Body>, Error>
where
    S: Service<Request<B>, Response = Response<R>, Error: Into<BoxError>>,
    R: http_body::Body<Error: Into<BoxError>> + Send + 'static,
{
    let failed = |error: S::Error| {
        let failure = Failure::new(ErrorKind::Unknown, "a call that bypassed us failed");
        Error::new(failure, Some(scrub(error.into())))
    };
    poll_fn(|cx| inner.poll_ready(cx)).await.map_err(failed)?;
    let response = inner.call(request).await.map_err(failed)?;
    let start = Bytes::new();
    Ok(response.map(|body| {
        Body::new(PartlyRead {
            start,
            rest: Rest::Unread(Box::pin(body)),
        })
    }))
}

struct ServiceTransport<'a, S, B> {
    service: S,
    head: &'a Parts,
    #[cfg(feature = "reqwest")]
    url: &'a url::Url,
    bytes: Option<&'a Bytes>,
    stream: Option<B>,
    /// The options of a poll-only call, some of which a retry-only layer inside it needs.
    inner_options: Option<&'a PerCall>,
}

impl<S, B: From<Bytes>> ServiceTransport<'_, S, B> {
    fn call(&mut self) -> Result<Request<B>, NotSent> {
        let body = self
            .bytes
            .cloned()
            .map(B::from)
            .or_else(|| self.stream.take());
        let body = body.ok_or_else(|| NotSent::new("the body has been sent already"))?;
        let mut request = Request::from_parts(self.head.clone(), body);
        if let Some(outer) = self.inner_options {
            let options = Options {
                until: None,
                no_wait: false,
                ..outer.options.clone()
            };
            request.extensions_mut().insert(Arc::new(PerCall {
                options,
                deadline_at: outer.deadline_at,
                ..PerCall::default()
            }));
        }
        Ok(request)
    }

    fn follow_up(&self, follow_up: OwnedRequest) -> Result<Request<B>, NotSent> {
        let mut request = Request::new(B::from(follow_up.body));
        *request.method_mut() = follow_up.method;
        *request.uri_mut() = follow_up.url.as_str().parse().map_err(NotSent::new)?;
        *request.version_mut() = self.head.version;
        *request.headers_mut() = follow_up.headers;
        *request.extensions_mut() = self.head.extensions.clone();
        Ok(request)
    }
}

impl<S, B, R> Transport for ServiceTransport<'_, S, B>
where
    S: Service<Request<B>, Response = Response<R>, Error: Into<BoxError>> + Clone,
    B: From<Bytes>,
    R: http_body::Body<Error: Into<BoxError>>,
{
    type Body = Pin<Box<R>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.service.poll_ready(cx).map_err(|error| {
            // A service that has failed must not be asked again, but its clone may be.
            self.service = self.service.clone();
            error.into()
        })
    }

    fn send(
        &mut self,
        follow_up: Option<Box<OwnedRequest>>,
    ) -> impl Future<Output = Result<Opened<Self::Body>, BoxError>> {
        let request = match follow_up {
            Some(follow_up) => self.follow_up(*follow_up),
            None => self.call(),
        };
        // Boxed, so that a call that sleeps does not carry the size of the inner future.
        let response = request.map(|request| Box::pin(self.service.call(request)));
        let response = async { response?.await.map_err(Into::into) };
        #[cfg(feature = "reqwest")]
        let response = crate::redirects::doubt_connect_errors(self.url, response);
        async { Ok(open(response.await?.map(Box::pin))) }
    }
}
