//! What an update or a restore gives.

use cloud_settle_core::{ErrorKind, Failure, Report};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::Error;

/// An update or a restore that ended well.
#[derive(Clone, derive_more::Debug)]
pub struct Updated {
    pub(super) is_changed: bool,
    /// It may hold secrets.
    #[debug(skip)]
    pub(super) resource: Option<Value>,
    pub(super) report: Report,
}

impl Updated {
    /// Whether a write was needed. If not, the resource was already as it was asked to be.
    pub fn is_changed(&self) -> bool {
        self.is_changed
    }

    /// What all the calls took. Its attempts are the writes, and its polls are all the reads.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The resource as it is now.
    ///
    /// # Errors
    ///
    /// [`Protocol`](ErrorKind::Protocol) if it is not a `T`, or if the report has
    /// [`Caveat::ResultUnread`](crate::Caveat::ResultUnread). The write has succeeded all the same.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let (why, source) = match self.resource.as_ref().map(T::deserialize) {
            Some(Ok(resource)) => return Ok(resource),
            Some(Err(error)) => (
                "the call succeeded, but its result is not the JSON that was expected",
                Some(error.into()),
            ),
            None => ("the call succeeded, but its result could not be read", None),
        };
        let failure = Failure {
            report: self.report.clone(),
            may_have_taken_effect: self.is_changed,
            ..Failure::new(ErrorKind::Protocol, why)
        };
        Err(Error::new(failure, source))
    }
}
