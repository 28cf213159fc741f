//! Asking whether another call of this client explains a refusal.
//!
//! A client knows what its own calls are doing, which is better evidence than an error's wording.
//! The answer can only prolong a call that is safe to send again.

use std::time::Duration;

use crate::call::event::{Cause, Event};
use crate::call::state::{Delay, Invocation, Transition, Unexplained};
use crate::classify::{Basis, Classification};
use crate::http::CloudError;
use crate::model::{Class, Cloud, Moment, Reason, Verdict};
use crate::resources::Refusal;

/// Asks about a refusal of a write that may be sent again, if the answer could matter.
pub(in crate::call) fn ask(
    call: &mut Invocation<'_>,
    error: &CloudError,
    classification: &Classification<'_>,
    sent_at: Moment,
    ordinary: Transition,
) -> Transition {
    let cx = call.cx;
    let has_peers = call.timer.hints().has_peers && cx.is_write() && cx.cloud != Cloud::Http;
    if !has_peers || !may_be_caused_by_a_write(classification) {
        return ordinary;
    }
    let is_final = matches!(ordinary, Transition::End(_));
    let schedule = cx.settings.retry_schedule.as_ref();
    let delay = match is_final {
        true => call.retries.take_delay(schedule, call.timer.rng()),
        false => Some(Duration::ZERO),
    };
    // The caller's schedule limits the attempts, whatever the cause.
    let Some(delay) = delay else { return ordinary };
    let refusal = Refusal {
        messages: error.messages.clone(),
        sent_at,
        is_busy: classification.class == Class::Busy,
        is_immediate: error.status.is_some(),
        is_final,
    };
    Transition::Ask(Box::new(Unexplained { ordinary, delay }), Box::new(refusal))
}

impl Unexplained {
    pub(in crate::call) fn on_answer(self, call: &mut Invocation<'_>, cause: Cause) -> Transition {
        call.event = match cause {
            Cause::Unknown => return self.ordinary,
            Cause::OwnCall => None,
            Cause::OwnSibling => Some(Event::Busy),
        };
        call.retries.restore_patience();
        match self.ordinary {
            Transition::End(_) => {
                call.history.clear_status();
                let delay = Delay(self.delay, Reason::Retrying);
                Transition::Enter(call.resend_phase(), delay)
            }
            resend => resend,
        }
    }
}

/// An error that is known to last is not, nor is one about the service rather than a resource.
fn may_be_caused_by_a_write(error: &Classification<'_>) -> bool {
    use Class::*;
    match (error.verdict, error.class) {
        (Verdict::Fail, InUse) if error.symptom.is_none() => false,
        (Verdict::Gone, _) | (_, Throttled | Unavailable | Transport) => false,
        (Verdict::Fail, Invalid | WrongState | NotFound | InUse | Other) => {
            error.basis != Basis::Known
        }
        (verdict, _) => verdict != Verdict::Fail,
    }
}
