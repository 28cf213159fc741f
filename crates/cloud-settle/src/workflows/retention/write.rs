//! The attempts at a restore or a purge.

use cloud_settle_core::workflows::{Recovery, Request};
use cloud_settle_core::{Class, Outcome, Until, Verdict, times};
use http::StatusCode;

use crate::error::Error;
use crate::workflows::sequence::Sequence;

/// Whether a resource that has just been deleted may not be on record yet.
pub(super) fn may_lag(sequence: &mut Sequence<'_>) -> bool {
    !sequence.rounds().has_polled_for(times::RECORD_LAG)
}

/// What has become of the attempts at a restore or a purge.
#[derive(Default)]
pub(super) struct Attempts {
    pub(super) has_succeeded: bool,
    was_not_found: bool,
    /// An attempt that is not to be made again, unless one more look shows that the work is done.
    last_error: Option<Error>,
}

impl Attempts {
    /// Whether to send the request although no record shows.
    pub(super) fn may_guess(&self, recovery: &Recovery<'_>) -> bool {
        !self.was_not_found && recovery.needs_no_record()
    }

    /// Allows another attempt if the last was refused with 400. Says whether it was.
    pub(super) fn forget_bad_request(&mut self) -> bool {
        let is_bad = |it: &mut Error| it.status() == Some(StatusCode::BAD_REQUEST);
        self.last_error.take_if(is_bad).is_some()
    }

    /// Sends the request, and backs off if it fails. The next look decides what follows.
    pub(super) async fn send(
        &mut self,
        sequence: &mut Sequence<'_>,
        request: Request,
    ) -> Result<(), Error> {
        if let Some(error) = self.last_error.take() {
            return Err(error);
        }
        let (class, verdict, error) = match sequence.write(request, Some(Until::done())).await {
            Ok(answer) if answer.outcome != Outcome::Gone => {
                self.has_succeeded = true;
                return Ok(());
            }
            Ok(answer) => {
                let error = sequence
                    .target()
                    .not_found(&answer.response, "the cloud refused the call");
                (Class::NotFound, Verdict::BRIEF, error.into())
            }
            Err(error) if error.is_final() => return Err(error),
            Err(error) if error.status() == Some(StatusCode::NOT_FOUND) => {
                (Class::NotFound, Verdict::BRIEF, error)
            }
            Err(error) => {
                let (class, verdict) = error.failure().verdict();
                (class, verdict, error)
            }
        };
        self.was_not_found = class == Class::NotFound;
        if !sequence.retry(class, verdict).await? {
            self.last_error = Some(error);
        }
        Ok(())
    }
}
