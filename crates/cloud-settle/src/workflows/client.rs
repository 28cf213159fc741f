//! What a workflow needs from a front.

use async_trait::async_trait;
use bytes::Bytes;
use cloud_settle_core::workflows::Request;
use http::{Extensions, Response};
use http_body_util::combinators::UnsyncBoxBody;
use tower::BoxError;

use crate::error::Error;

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
