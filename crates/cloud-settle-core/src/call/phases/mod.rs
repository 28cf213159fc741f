//! How each phase reads the response to its request, one to a file.

mod check;
mod confirm;
mod fetch;
mod poll;
pub(super) mod search;
pub(super) mod send;
mod watch;

use crate::call::state::{Invocation, Phase, Transition};
use crate::http::{ProtocolError, Response, TransportError};

impl Phase {
    pub(super) fn on_response(
        &mut self,
        call: &mut Invocation<'_>,
        response: Box<Response>,
    ) -> Transition {
        match self {
            Self::Send => send::on_response(call, response),
            Self::CheckTarget => check::on_response(call, &response),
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
            (Self::Send, _) => send::on_transport_error(call, error),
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
                    _ => Transition::Stay(call.timer.retry_read()),
                }
            }
        }
    }
}
