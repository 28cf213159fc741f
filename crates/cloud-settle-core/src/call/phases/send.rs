//! The phase in which the call itself is sent.

use http::StatusCode;
use http::header::LOCATION;

use crate::call::decide::{self, goal, refusal};
use crate::call::event::Event;
use crate::call::state::{Ending, Invocation, Phase, Poll, Transition};
use crate::clouds::Idempotence;
use crate::http::{Buffering, CloudError, Content, Link, ProtocolError, Response, TransportError};
use crate::model::{Caveat, ErrorKind, Goal, Mode, Outcome};
use crate::protocols::{Access, End, FinalResult, Start};

/// Which of the call's own 2xx responses must be read into memory.
pub(in crate::call) fn buffering(call: &Invocation<'_>) -> Buffering {
    let usual = call.conventions.buffering(&call.cx.call);
    match call.goal() {
        Some(Goal::Ready | Goal::Custom(_)) if !call.verifies_unasked() => Buffering::Always,
        Some(Goal::Ready) => usual.max(Buffering::Json),
        _ if call.cx.settings.markers.is_empty() => usual,
        _ => usual.max(Buffering::Json),
    }
}

pub(super) fn on_response(call: &mut Invocation<'_>, response: Box<Response>) -> Transition {
    let (status, is_write) = (response.status(), call.cx.is_write());
    let is_damaged = || response.is_truncated_json() || may_be_a_gateways_page(call, &response);
    if !is_write && !call.cx.is_download && is_damaged() {
        on_transport_error(call, TransportError::Lost, true)
    } else if status.is_success() || (status == StatusCode::NOT_MODIFIED && !is_write) {
        on_accepted(call, response)
    } else if is_write && status.is_redirection() && response.header(LOCATION).is_some() {
        // `error_for_status` lets a 3xx pass, so this must not be returned as a response.
        ProtocolError::Redirect.into()
    } else if status == StatusCode::PERMANENT_REDIRECT && call.cx.call.has_header("content-range") {
        // A resumable upload has stored this chunk, and waits for the rest.
        Transition::succeed(response, Outcome::Accepted)
    } else {
        call.timer.record_retry_after(&response);
        let error = call.cx.parse_error(&response);
        refusal::on_refusal(call, &error, (None, Some(response)), true)
    }
}

/// A web page from a management API is nearly always a gateway's. But a few methods do return a
/// stored page, so one that keeps coming is believed.
fn may_be_a_gateways_page(call: &Invocation<'_>, response: &Response) -> bool {
    const BELIEVED_AT_ATTEMPT: u32 = 5;
    call.cx.tables.is_management_api
        && call.goal().is_none()
        && call.may_resend()
        && call.retries.attempts < BELIEVED_AT_ATTEMPT
        && response.is_web_page()
}

/// A response that came by way of a redirect. It proves nothing, but a plain read returns it.
pub(in crate::call) fn on_redirected(
    call: &mut Invocation<'_>,
    response: Box<Response>,
) -> Transition {
    if call.cx.is_write() || call.awaits_state() {
        return on_transport_error(call, TransportError::Redirected, true);
    }
    let why = ProtocolError::Redirect.explain();
    Transition::End(Ending::Refusal(response, ErrorKind::Protocol, why))
}

/// The call got no response. So did the read before a create, if `is_attempt` is false.
pub(super) fn on_transport_error(
    call: &mut Invocation<'_>,
    error: TransportError,
    is_attempt: bool,
) -> Transition {
    let is_first_request = call.retries.attempts.saturating_add(call.history.polls) == 1;
    match error {
        TransportError::Unsendable if is_first_request => {
            let why = "the client cannot send this request: check the URL, and that it has TLS";
            Transition::End(Ending::Error(ErrorKind::Usage, why))
        }
        TransportError::Redirected if is_attempt && call.cx.is_write() => {
            call.record_doubt(call.sent_at);
            Transition::unknown("a redirect was followed, so the response is not the write's")
        }
        TransportError::Redirected => ProtocolError::Redirect.into(),
        _ => refusal::on_refusal(
            call,
            &CloudError::default(),
            (Some(error), None),
            is_attempt,
        ),
    }
}

fn on_accepted(call: &mut Invocation<'_>, response: Box<Response>) -> Transition {
    let (is_write, is_cut_off) = (call.cx.is_write(), response.content == Content::CutOff);
    // Only a 202 makes a read wait, on any cloud.
    if call.cx.access == Access::Read && response.status() != StatusCode::ACCEPTED {
        return goal::on_own_read(call, response);
    }
    call.retries.patience.stop(call.timer.now());
    let only_retries = call.cx.settings.mode == Some(Mode::RetryOnly);
    match call.conventions.start(&call.cx, &response) {
        // Its headers name no operation, so only the body could have told.
        Start::Ended(End::Done(_) | End::Broken(ProtocolError::BrokenBody)) if is_cut_off => {
            on_transport_error(call, TransportError::Lost, true)
        }
        Start::Ended(End::Done(FinalResult::Response)) if !is_write => {
            goal::on_own_read(call, response)
        }
        Start::Ended(End::Done(_)) if only_retries => {
            Transition::succeed(response, Outcome::Succeeded)
        }
        _ if only_retries && !is_cut_off => {
            call.history.add_caveat(Caveat::ResultUnread);
            Transition::succeed(response, Outcome::Accepted)
        }
        Start::Ended(end) => {
            call.timer.record_retry_after(&response);
            if call.awaits_state() || !matches!(end, End::Done(FinalResult::Response)) {
                call.record_write_response(&response);
            }
            decide::on_end(call, end, response, None)
        }
        Start::Follow(operation, status) => {
            call.timer.record_retry_after(&response);
            call.timer.start_polling();
            call.set_status(status);
            call.event = Some(Event::Accepted);
            call.record_write_response(&response);
            if call.is_create() {
                let named = call
                    .cx
                    .call
                    .is_action()
                    .then(|| call.conventions.resource_of_post(&call.cx, &response));
                let is_operation =
                    |it: &Link| operation.sources().iter().any(|source| source.link == *it);
                let named = named.flatten().filter(|it| !is_operation(it));
                let is_certain = call.idempotence != Idempotence::Guessed;
                call.history.resource = named.or_else(|| call.target().filter(|_| is_certain));
            }
            if operation.is_nested {
                call.kept.keep_write_response(&response);
            }
            if call.cx.call.is_delete() || operation.is_nested {
                call.hold(*response);
            }
            let poll = Poll::new(operation, call.timer.now());
            let delay = poll.next_delay(call);
            Transition::Enter(Phase::Poll(Box::new(poll)), delay)
        }
    }
}
