//! How each phase reads the response to its request, one to a file.

mod check;
mod confirm;
pub(super) mod create;
mod fetch;
mod inspect;
mod poll;
pub(super) mod search;
pub(super) mod send;
mod vanished;
mod watch;

use crate::call::decide::evidence::Read;
use crate::call::state::{Effect, Invocation, Phase, Transition};
use crate::http::{ProtocolError, Response, TransportError};

impl Phase {
    pub(super) fn on_response(
        &mut self,
        call: &mut Invocation<'_>,
        response: Box<Response>,
    ) -> Transition {
        match self {
            Self::Send => send::on_response(call, response),
            Self::CheckTarget => check::on_response(call, response),
            Self::Inspect(inspect) => inspect.on_response(call, Some(&response)),
            Self::Leftover(leftover) => leftover.on_response(call, response),
            Self::Vanished(poll) => vanished::on_response(poll, call, response),
            Self::Watch(watch) => watch.on_response(call, &response),
            Self::Poll(poll) => poll.on_response(call, response),
            Self::Fetch(fetch) => fetch.on_response(call, response),
            Self::Confirm(confirm) => confirm.on_response(call, response),
            Self::Search(page) => search::on_response(page, call, &response),
        }
    }

    pub(super) fn on_transport_error(
        &mut self,
        call: &mut Invocation<'_>,
        error: TransportError,
    ) -> Transition {
        match (self, error) {
            (Self::Send, _) => send::on_transport_error(call, error, true),
            (Self::CheckTarget, _) if call.is_create() && call.retries.effect() == Effect::No => {
                send::on_transport_error(call, error, false)
            }
            (Self::CheckTarget, TransportError::Redirected) => check::without_read(call),
            (Self::Inspect(inspect), _) => inspect.on_response(call, None),
            (Self::Leftover(_), TransportError::Redirected | TransportError::Permanent) => {
                create::give_up(call)
            }
            (Self::Vanished(_), TransportError::Redirected | TransportError::Permanent) => {
                Transition::unknown(vanished::UNREADABLE)
            }
            (Self::Watch(watch), _) => watch.give_up(call),
            (Self::Fetch(fetch), TransportError::Redirected | TransportError::Permanent) => {
                fetch.give_up(call)
            }
            (Self::Confirm(confirm), TransportError::Permanent) => confirm.give_up(call),
            (Self::Search(_), TransportError::Permanent | TransportError::Redirected) => {
                search::give_up(call)
            }
            (Self::Poll(_), TransportError::Permanent) => {
                Transition::unknown("the call was accepted, but no poll can be sent")
            }
            (_, TransportError::Permanent) => Transition::fail("the request could not be sent"),
            (_, TransportError::Redirected) => ProtocolError::Redirect.into(),
            (phase, _) => {
                call.record_failed_read(&Default::default(), Some(error));
                match phase {
                    Self::Poll(poll) => poll.retry(call),
                    Self::Fetch(fetch) => fetch.retry(call),
                    Self::Confirm(confirm) => confirm.retry(call),
                    Self::Search(_) => search::retry(call),
                    Self::Leftover(leftover) => leftover.on_failed_read(call, Read::Transient),
                    Self::Vanished(poll) => vanished::poll_again(poll, call),
                    // A read that is lost does not show that the target cannot be read.
                    _ if error == TransportError::Lost && call.retries.is_in_doubt() => {
                        call.timer.end_grace();
                        check::read_again(call)
                    }
                    _ => check::on_failed_read(call, Read::Transient),
                }
            }
        }
    }
}
