//! What a workflow needs from a front.

use async_trait::async_trait;
use bytes::Bytes;
use cloud_settle_core::workflows::Request;
use http::{Extensions, Response, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use tower::BoxError;

use crate::error::Error;
use crate::settle::Settle;

pub(crate) type Reply = Response<UnsyncBoxBody<Bytes, BoxError>>;

/// The caller's client or service, with a `Settle` somewhere in it.
#[async_trait]
pub(crate) trait Client: Send {
    async fn send(&mut self, request: Request, extensions: Extensions) -> Result<Reply, Error>;
}

/// The request that the caller gave, and the client to send it through.
pub(crate) struct Start<'a> {
    pub(crate) client: Box<dyn Client + 'a>,
    pub(crate) request: Request,
    pub(crate) extensions: Extensions,
}

/// The extension of a request that asks the client for its `Settle`. A client gives no
/// other access to its middleware. The front answers that request itself, and sends nothing.
#[derive(Clone)]
pub(crate) struct Handshake;

impl Handshake {
    /// The response to give at once, if a request with these extensions is a handshake.
    #[inline]
    pub(crate) fn answer(extensions: &Extensions, settle: &Settle) -> Option<Response<Bytes>> {
        extensions.get::<Self>()?;
        let mut response = Response::new(Bytes::new());
        *response.status_mut() = StatusCode::NO_CONTENT;
        response.extensions_mut().insert(settle.clone());
        Some(response)
    }

    pub(super) fn settle(response: &Reply) -> Option<Settle> {
        response.extensions().get().cloned()
    }
}
