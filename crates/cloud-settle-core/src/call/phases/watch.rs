//! The phase in which the operation that blocks a call is polled.
//!
//! This only saves writes that would be refused, so its failure is not the call's.

use crate::call::state::{Delay, Invocation, Phase, Transition, Watch};
use crate::http::Response;
use crate::model::{Reason, times};
use crate::protocols::PollResult;

impl Watch {
    pub(super) fn on_response(&mut self, call: &mut Invocation<'_>, poll: &Response) -> Transition {
        call.timer.record_retry_after(poll);
        match self.blocker.read(&call.cx, poll) {
            PollResult::Running(status) => {
                call.set_status(status);
                // A blocker that is seen to run is better evidence than any wording.
                call.retries.patience.renew(call.timer.now());
                let timer = call.timer.state();
                let ends = self.resend_at.max(timer.since + times::LONGEST_WATCH);
                if call.timer.now() < ends && timer.not_before < call.timer.final_request_at() {
                    return Transition::Stay(call.timer.next_poll(Reason::Blocked));
                }
            }
            // A blocker that was over at the first poll explains nothing, so the back-off stands.
            PollResult::Ended(_) if call.timer.state().waits > 1 => {
                self.resend_at = call.timer.now()
            }
            _ => {}
        }
        self.give_up(call)
    }

    /// Stops watching, and sends the call again when its back-off is over.
    pub(super) fn give_up(&self, call: &mut Invocation<'_>) -> Transition {
        call.timer.clear_retry_after();
        let delay = Delay(self.resend_at - call.timer.now(), Reason::Retrying);
        Transition::Enter(Phase::Send, delay)
    }
}
