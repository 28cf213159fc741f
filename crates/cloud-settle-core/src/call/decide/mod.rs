//! The decisions that more than one phase needs.

pub(super) mod goal;

pub(super) mod work;

pub(super) mod completion;
pub(super) mod evidence;
pub(super) mod own_calls;

pub(super) mod refusal;

use crate::call::state::{Invocation, Transition};
use crate::http::{Link, Response};
use crate::model::{Caveat, Outcome};
use crate::protocols::End;

/// The work has ended, as `response` says. That came from `polled`, or else is the call's own.
pub(super) fn on_end(
    call: &mut Invocation<'_>,
    end: End,
    response: Box<Response>,
    polled: Option<Link>,
) -> Transition {
    match end {
        End::Done(result) if call.cx.deletes() => {
            completion::on_deleted(call, result, response, polled)
        }
        End::Done(result) => completion::on_done(call, result, response, polled),
        End::Deleted(outcome) if call.awaits_state() && outcome == Outcome::Gone => {
            completion::on_seen_gone(call, response)
        }
        End::Deleted(Outcome::Gone) => completion::on_gone(call),
        End::Deleted(outcome) => Transition::succeed_with_held(outcome),
        End::Unconfirmed => {
            call.history.add_caveat(Caveat::Unconfirmed);
            Transition::succeed_with_held(Outcome::Succeeded)
        }
        End::Failed(mut error, status, resend) => {
            error.is_in_operation = true;
            call.set_status(status);
            let ran_for = polled.map(|_| call.timer.now() - call.timer.state().since);
            refusal::on_failed_operation(
                call,
                &error,
                resend,
                &response,
                ran_for.unwrap_or_default(),
            )
        }
        End::Broken(error) => error.into(),
    }
}
