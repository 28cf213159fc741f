//! Turning the machine's last action into a response or an error.

use cloud_settle_core::{
    Checkpoint, Content, ErrorKind, Failure, Finished, Outcome, Report, Response, ResumeToken,
    Snapshot, is_unchanged, seal_token,
};

use super::{Delivery, Driver, Stage, Transport, trace};
use crate::body::{PartlyRead, Rest};
use crate::completion::Completion;
use crate::error::{Error, Refusal};
use crate::settled::Details;

impl<T: Transport> Driver<'_, T> {
    pub(super) fn finish(
        &mut self,
        ending: Result<Box<Finished>, Box<Failure>>,
    ) -> Delivery<T::Body> {
        self.stage = Stage::Finished;
        let Finished {
            response,
            report,
            refusal,
        } = *ending.map_err(|failure| self.fail(failure))?;
        let details = Details {
            deadline: self
                .per_call
                .deadline(&self.config.settings, self.clock.began()),
            read: Snapshot::of(&self.machine, &response),
            config: self.config.clone(),
        };
        let mut response = self.with_body(*response);
        if let Some(outcome) = report.outcome() {
            trace::settled(response.status(), &report);
            self.tell_hook(Ok(outcome), &report);
        }
        let extensions = response.extensions_mut();
        extensions.insert(details);
        // A `Settle` inside this one may have left its own report and refusal.
        if extensions.insert(report).is_some() {
            extensions.remove::<Refusal>();
        }
        if let Some(failure) = refusal {
            extensions.insert(Refusal(self.fail(failure)));
        }
        Ok(response)
    }

    fn fail(&mut self, failure: Box<Failure>) -> Error {
        let token = (failure.checkpoint.as_ref()).map(|it| self.token_for(it));
        let error = Error::with_token(failure, Ok(token), self.transport_error.take());
        trace::failed(&error);
        if error.kind() != ErrorKind::Pending {
            self.tell_hook(Err(&error), error.report());
        }
        error
    }

    /// A step that has done nothing gives back the token that it was given.
    fn token_for(&self, checkpoint: &Checkpoint) -> ResumeToken {
        let call = self.machine.call();
        match &self.per_call.resume {
            Some(token) if is_unchanged(token, checkpoint, call) => token.clone(),
            _ => seal_token(checkpoint, call, &self.config.settings),
        }
    }

    fn tell_hook(&self, result: Result<Outcome, &Error>, report: &Report) {
        if let Some(hook) = &self.config.on_finish {
            hook(&Completion {
                call: self.machine.call(),
                result,
                report,
                last_refusal: self.machine.last_refusal(),
            });
        }
    }

    /// Joins the part of the body that was read with the part that was not.
    fn with_body(&mut self, response: Response) -> http::Response<PartlyRead<T::Body>> {
        let rest = match (response.content, self.rest.take()) {
            (Content::Whole, _) => Rest::Nothing,
            (Content::Unread | Content::Oversized, Some(rest)) => Rest::Unread(*rest),
            _ => Rest::Lost,
        };
        let start = response.bytes;
        http::Response::from_parts(response.head, PartlyRead { start, rest })
    }
}
