//! Asking whether another call of this client explains a refusal.
//!
//! A client knows what its own calls are doing, which is better evidence than an error's wording.
//! The answer can only prolong a call that is safe to send again.

use std::time::Duration;

use crate::call::event::{Cause, Event};
use crate::call::state::{Delay, Invocation, Phase, Transition, Unexplained};
use crate::classify::{Classification, Confidence, Symptom};
use crate::http::CloudError;
use crate::model::{Class, Cloud, Moment, Reason, Verdict};
use crate::resources::Refusal;

/// Asks about a refusal of a call that may be sent again, if the answer could matter.
pub(super) fn ask(
    call: &mut Invocation<'_>,
    error: &CloudError,
    found: &Classification<'_>,
    sent_at: Moment,
    ordinary: Transition,
) -> Transition {
    let cx = call.cx;
    // To a read or a delete, a missing resource is an outcome.
    let is_outcome = found.class == Class::NotFound
        && (cx.deletes() || cx.call.is_read() || call.awaits_state() && !cx.is_write());
    let may_be_conflict = cx.is_write() && may_be_conflict(found);
    let symptom = found.symptom.filter(|it| *it != Symptom::InUse);
    let has_peers = call.timer.hints().has_peers && cx.cloud != Cloud::Http;
    if !has_peers || is_outcome || !(may_be_conflict || symptom.is_some()) {
        return ordinary;
    }
    let is_final = !ordinary.leads_to_an_attempt();
    let delay = match is_final {
        true => call.retries.take_delay(&mut call.timer),
        false => Some(Duration::ZERO),
    };
    // The caller's schedule limits the attempts, whatever the cause.
    let Some(delay) = delay else { return ordinary };
    let refusal = Refusal {
        messages: error.messages.clone(),
        symptom,
        is_mistake: found.class == Class::Invalid
            && found.confidence != Confidence::Default
            && symptom.is_none(),
        may_be_conflict,
        sent_at,
        is_busy: found.class == Class::Busy,
        is_immediate: !error.is_in_operation,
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
        call.retries.patience = Default::default();
        if self.ordinary.leads_to_an_attempt() {
            return self.ordinary;
        }
        call.history.status = Default::default();
        Transition::Enter(Phase::Send, Delay(self.delay, Reason::Retrying))
    }
}

/// An error that is known to last is no conflict with another write, nor is one about the service.
fn may_be_conflict(error: &Classification<'_>) -> bool {
    use Class::*;
    match (error.verdict, error.class) {
        (Verdict::Fail, InUse) if error.symptom.is_none() => false,
        (Verdict::Gone, _) | (_, Throttled | Unavailable | Transport) => false,
        (Verdict::Fail, Invalid | WrongState | NotFound | InUse | Other) => {
            error.confidence != Confidence::Known
        }
        (verdict, _) => verdict != Verdict::Fail,
    }
}
