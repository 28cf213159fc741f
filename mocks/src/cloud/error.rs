//! An error, before it is put in one cloud's envelope.

use std::time::Duration;

use http::StatusCode;

/// An error for a fake to give, at once or from inside an operation.
///
/// Each fake wraps it in its own envelope. For GCP, a canonical code such as `ABORTED` becomes the
/// envelope's `status` or an operation's number, and any other becomes the `reason`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CloudError {
    pub(crate) status: StatusCode,
    pub(crate) code: String,
    pub(crate) message: String,
    pub(crate) retry_after: Option<Duration>,
}

impl CloudError {
    /// An error with an HTTP status, the cloud's code and its message.
    ///
    /// # Panics
    ///
    /// If `status` is not from 400 to 599.
    #[track_caller]
    pub fn new(status: u16, code: impl Into<String>, message: impl Into<String>) -> Self {
        let Ok(status) = StatusCode::from_u16(if (400..600).contains(&status) {
            status
        } else {
            0
        }) else {
            panic!("an error's status is from 400 to 599, not {status}");
        };
        Self {
            status,
            code: code.into(),
            message: message.into(),
            retry_after: None,
        }
    }

    /// Adds a `Retry-After` header to a refusal, rounded up to whole seconds.
    #[must_use]
    pub fn retry_after(mut self, wait: Duration) -> Self {
        self.retry_after = Some(wait);
        self
    }
}
