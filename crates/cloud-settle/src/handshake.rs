//! Finding the `Settle` in a client, which gives no other access to its middleware.

use bytes::Bytes;
use http::{Extensions, Response, StatusCode};
use tower::BoxError;

use crate::error::Error;
use crate::settle::Settle;
use crate::transport_error::causes;

const NO_SETTLE: &str = "the client has no `Settle` in it, so nothing was written";

/// The extension of a request that the client's `Settle` answers with itself, and does not send.
#[derive(Clone)]
pub(crate) struct Handshake;

impl Handshake {
    /// The response to give at once, if a request with these extensions is a handshake.
    pub(crate) fn answer(extensions: &Extensions, settle: &Settle) -> Option<Response<Bytes>> {
        extensions.get::<Self>()?;
        let mut response = Response::new(Bytes::new());
        *response.status_mut() = StatusCode::NO_CONTENT;
        response.extensions_mut().insert(settle.clone());
        Some(response)
    }

    /// The `Settle` that gave a response with these extensions.
    pub(crate) fn settle(extensions: &Extensions) -> Result<Settle, Error> {
        let settle = extensions.get().cloned();
        settle.ok_or_else(|| Error::usage(NO_SETTLE, None))
    }
}

/// As [`Error::recover`], but it knows hyper's refusal of a request that only a `Settle` may see.
pub(crate) fn recover(error: impl Into<BoxError>) -> Error {
    let error = error.into();
    if causes(&*error).any(|it| it.to_string().ends_with("(UserUnsupportedVersion)")) {
        return Error::usage(NO_SETTLE, None);
    }
    Error::recover(error)
}
