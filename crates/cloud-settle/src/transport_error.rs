//! What a transport's error says about the request: whether it left.

use std::error::Error;
use std::sync::Arc;
use std::{io, iter};

use cloud_settle_core::TransportError;
use tower::BoxError;

/// Wraps an error to say that the request never left, so that any method may be sent again.
///
/// Any other error from an inner layer counts as a lost response, except the connect errors of
/// reqwest and hyper-util. Return this from an auth layer, or from a
/// [`Bearer`](crate::auth::Bearer)'s source, when there is no token.
///
/// ```
/// use std::error::Error;
///
/// use cloud_settle::NotSent;
///
/// let error = NotSent::permanent("the client secret has expired");
/// assert_eq!(error.to_string(), "the request was not sent");
/// assert_eq!(error.source().unwrap().to_string(), "the client secret has expired");
/// ```
#[derive(Clone, Debug, derive_more::Display)]
#[display("the request was not sent")]
pub struct NotSent {
    source: Arc<dyn Error + Send + Sync>,
    is_permanent: bool,
}

impl NotSent {
    /// Wraps a reason that may pass. The request is tried again for up to five minutes.
    pub fn new(source: impl Into<BoxError>) -> Self {
        Self {
            source: scrub(source.into()).into(),
            is_permanent: false,
        }
    }

    /// Wraps a reason that will not pass, such as a wrong secret. The call fails at once, with
    /// [`Class::Denied`](crate::Class::Denied).
    pub fn permanent(source: impl Into<BoxError>) -> Self {
        Self {
            is_permanent: true,
            ..Self::new(source)
        }
    }
}

impl Error for NotSent {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&*self.source)
    }
}

#[cfg(feature = "reqwest")]
impl From<NotSent> for reqwest_middleware::Error {
    fn from(error: NotSent) -> Self {
        Self::middleware(error)
    }
}

/// Wraps a connect error that does not prove that the request never left.
#[cfg(feature = "reqwest")]
#[derive(Debug, derive_more::Display, derive_more::Error)]
#[display(
    "a connection failed, perhaps after a redirect; a client from `client_builder()` follows none"
)]
pub(crate) struct MaybeDelivered(pub(crate) BoxError);

type Cause = dyn Error + 'static;

/// What one error in a chain proves about the request, if anything.
pub(crate) fn proof(cause: &Cause) -> Option<TransportError> {
    #[cfg(feature = "reqwest")]
    if cause.is::<MaybeDelivered>() {
        return Some(TransportError::Lost);
    }
    #[cfg(feature = "reqwest")]
    match cause.downcast_ref::<reqwest::Error>() {
        Some(error) if error.is_redirect() => return Some(TransportError::Redirected),
        Some(error) if error.is_builder() => return Some(TransportError::Unsendable),
        _ => {}
    }
    if cause
        .downcast_ref()
        .is_some_and(|it: &NotSent| it.is_permanent)
    {
        return Some(TransportError::Permanent);
    }
    if was_not_processed(cause) {
        return Some(TransportError::NotSent);
    }
    // reqwest's connect errors have hyper-util's beneath them.
    let hyper = cause.downcast_ref::<hyper_util::client::legacy::Error>();
    if !cause.is::<NotSent>() && !hyper.is_some_and(|it| it.is_connect()) {
        return None;
    }
    Some(if lacks_tls(cause) {
        TransportError::Unsendable
    } else {
        TransportError::NotSent
    })
}

/// Whether this is hyper-util's error for `https` in a build without TLS, which has no type.
pub(crate) fn lacks_tls(error: &Cause) -> bool {
    causes(error).any(|it| it.to_string().ends_with("scheme is not http"))
}

/// Whether hyper or the server says that no work was done on the request.
fn was_not_processed(cause: &Cause) -> bool {
    // A GOAWAY fails only the streams that it names as unprocessed (RFC 9113, section 8.7).
    #[cfg(feature = "http2")]
    if let Some(error) = cause.downcast_ref::<h2::Error>() {
        return error.is_remote()
            && (error.is_go_away() || error.reason() == Some(h2::Reason::REFUSED_STREAM));
    }
    // hyper cancels a request only while it is still queued for a connection.
    cause.downcast_ref().is_some_and(hyper::Error::is_canceled)
}

/// An error and all beneath it, with those that `source()` skips.
pub(crate) fn causes(error: &Cause) -> impl Iterator<Item = &Cause> {
    fn beneath<'a>(error: &&'a Cause) -> Option<&'a Cause> {
        #[cfg(feature = "reqwest")]
        match error.downcast_ref() {
            Some(reqwest_middleware::Error::Middleware(inner)) => return Some(&**inner),
            Some(reqwest_middleware::Error::Reqwest(inner)) => return Some(inner),
            None => {}
        }
        match error.downcast_ref().and_then(io::Error::get_ref) {
            Some(inner) => Some(inner),
            None => (*error).source(),
        }
    }
    iter::successors(Some(error), beneath)
}

/// Takes the URL out of reqwest's errors, which print it with any signature in its query.
#[cfg(feature = "reqwest")]
pub(crate) fn scrub(error: BoxError) -> BoxError {
    use reqwest_middleware::Error::{Middleware, Reqwest};

    match error.downcast().map(|boxed| *boxed) {
        Ok(Reqwest(error)) => error.without_url().into(),
        // A plain `into` would hide the error's type from `downcast`.
        Ok(Middleware(error)) => {
            scrub(anyhow::Error::reallocate_into_boxed_dyn_error_without_backtrace(error))
        }
        Err(other) => match other.downcast::<reqwest::Error>() {
            Ok(error) => error.without_url().into(),
            Err(other) => other,
        },
    }
}

#[cfg(not(feature = "reqwest"))]
pub(crate) fn scrub(error: BoxError) -> BoxError {
    error
}

pub(crate) fn silence() -> BoxError {
    io::Error::new(
        io::ErrorKind::TimedOut,
        "the request got no response in time",
    )
    .into()
}
