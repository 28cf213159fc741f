//! Whether and when a call that did not work is sent again. "Never twice" is enforced here.

use std::time::Duration;

use http::StatusCode;

use super::{completion, own_calls};
use crate::call::event::Event;
use crate::call::state::{Delay, Ending, Invocation, Phase, Transition, Watch};
use crate::classify::{Basis, Classification};
use crate::clouds::Idempotence;
use crate::http::{CloudError, Response, TransportError};
use crate::model::{Caveat, Class, ErrorKind, Goal, Mode, Outcome, Reason, Repeat, Verdict};
use crate::protocols::{Access, Resend};

/// The call got an error status, or no response.
pub(in crate::call) fn on_refusal(
    call: &mut Invocation<'_>,
    error: &CloudError,
    transport_error: Option<TransportError>,
    response: Option<Box<Response>>,
) -> Transition {
    let mut classification = call.record_refusal(error, transport_error);
    // A wait for a new resource sits out the time that a new grant takes, too.
    if error.status == Some(StatusCode::FORBIDDEN)
        && classification.rule == Some("http.denied")
        && !call.cx.is_write()
        && matches!(call.goal(), Some(Goal::Ready))
    {
        classification.verdict = Verdict::BRIEF;
    }
    let is_in_doubt = may_have_taken_effect(call, error, transport_error, &classification);
    if is_in_doubt {
        call.retries.record_doubt(call.sent_at);
        call.history.add_caveat(Caveat::AnswerLost);
    }
    let may_repeat =
        may_resend(call) && !(is_in_doubt && call.idempotence() == Idempotence::Unsafe);
    let delay = may_repeat
        .then(|| next_delay(call, &classification))
        .flatten();
    call.event = Some(match (classification.class, delay) {
        (Class::Busy, Some(_)) if call.cx.is_write() => Event::Busy,
        (Class::Throttled, _) => call.throttled(call.cx.call.method, error),
        _ => Event::Refused,
    });
    if delay.is_none() {
        call.history.keep_error_body(response.as_deref());
    }
    let transition = match delay {
        Some(delay) => resend_after(call, delay, error, &classification),
        None if is_in_doubt && !may_repeat => Transition::unknown(
            "the write may have taken effect, and it is not safe to send it again",
        ),
        None => give_up(
            call,
            error,
            transport_error,
            &classification,
            response,
            may_repeat,
        ),
    };
    // To a delete, a 404 is an outcome.
    let is_gone = call.cx.deletes() && classification.class == Class::NotFound;
    if may_repeat && !is_in_doubt && !is_gone {
        own_calls::ask(call, error, &classification, call.sent_at, transition)
    } else {
        transition
    }
}

/// How a refused call ends.
fn give_up(
    call: &mut Invocation<'_>,
    error: &CloudError,
    transport_error: Option<TransportError>,
    classification: &Classification<'_>,
    response: Option<Box<Response>>,
    may_repeat: bool,
) -> Transition {
    if let Some(why) = why_unknown(call, error, classification) {
        return Transition::unknown(why);
    }
    let is_not_found =
        classification.class == Class::NotFound && error.status == Some(StatusCode::NOT_FOUND);
    let is_absent = match call.cx.access {
        Access::Query if !call.awaits_state() => classification.verdict == Verdict::Gone,
        Access::Write => classification.verdict == Verdict::Gone,
        _ => classification.verdict == Verdict::Gone || is_not_found,
    };
    match response {
        Some(response) if is_absent => completion::on_absent(call, response),
        Some(response) => {
            let why = match classification.verdict {
                Verdict::Fail => "the cloud refused the call",
                _ if may_repeat => "the cloud kept refusing the call",
                _ => "the cloud refused the call, which is not to be sent again",
            };
            Transition::End(Ending::Refusal(response, ErrorKind::Failed, why))
        }
        None if call.timer.now() >= call.timer.deadline() => Transition::OutOfTime,
        None if transport_error == Some(TransportError::Lost) => {
            Transition::fail("no response came")
        }
        None => Transition::fail("the request could not be sent"),
    }
}

/// The call was accepted, and its operation failed.
pub(in crate::call) fn on_failed_operation(
    call: &mut Invocation<'_>,
    error: &CloudError,
    resend: Resend,
    response: &Response,
    ran_for: Duration,
) -> Transition {
    let classification = call.record_refusal(error, None);
    if classification.verdict == Verdict::Gone {
        return Transition::succeed_with_held(Outcome::Gone);
    }
    call.history.drop_held();
    // A mere guess must not repeat a long operation over and over.
    if classification.basis == Basis::Guess {
        call.retries.spend_patience(classification.class, ran_for);
    }
    call.retries.require_target(resend);
    // The same idempotency key would only give the same operation.
    let is_keyed = matches!(call.idempotence(), Idempotence::Keyed(_));
    let is_repeatable = resend != Resend::Never && !is_keyed;
    let may_repeat = is_repeatable && may_resend(call);
    let delay = may_repeat.then(|| next_delay(call, &classification));
    let transition = if let Some(delay) = delay.flatten() {
        resend_after(call, delay, error, &classification)
    } else {
        call.history.keep_error_body(Some(response));
        let (kind, why) = match why_unknown(call, error, &classification).filter(|_| !is_keyed) {
            Some(why) => (ErrorKind::Unknown, why),
            None if classification.verdict != Verdict::Fail && !is_repeatable => (
                ErrorKind::Failed,
                "the operation failed, and a repeat would only meet it or what it left behind",
            ),
            None => (ErrorKind::Failed, "the operation failed"),
        };
        Transition::End(Ending::WorkFailed(kind, why))
    };
    // An operation that failed for a reason that no rule knows may have done part of its work.
    let is_harmless =
        classification.verdict != Verdict::Fail || call.idempotence() == Idempotence::Safe;
    if may_repeat && is_harmless {
        let sent_at = call.timer.now().earlier_by(ran_for);
        own_calls::ask(call, error, &classification, sent_at, transition)
    } else {
        transition
    }
}

/// A lost response, a timeout or a server error is no proof that nothing happened.
fn may_have_taken_effect(
    call: &Invocation<'_>,
    error: &CloudError,
    transport_error: Option<TransportError>,
    classification: &Classification<'_>,
) -> bool {
    let may_have_started = |status: StatusCode| {
        (status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT)
            && !call.cx.tables.unprocessed_statuses.contains(&status)
            && !classification.proves_refusal
    };
    call.cx.is_write()
        && (transport_error == Some(TransportError::Lost)
            || error.status.is_some_and(may_have_started))
}

/// Why the last error is not the whole truth, given an earlier attempt that is in doubt.
fn why_unknown(
    call: &Invocation<'_>,
    error: &CloudError,
    classification: &Classification<'_>,
) -> Option<&'static str> {
    let Classification { class, verdict, .. } = *classification;
    // These errors come before the server looks at the idempotency key.
    let says_nothing_of_earlier =
        verdict != Verdict::Fail || matches!(class, Class::Denied | Class::Other);
    if !call.retries.is_in_doubt() {
        None
    } else if matches!(class, Class::Stale | Class::AlreadyExists) {
        Some("an earlier attempt got no clear response, and may be what this one collided with")
    } else if says_nothing_of_earlier && call.idempotence() != Idempotence::Safe {
        Some("an attempt got no clear response, and may have taken effect")
    } else if call.cx.call.is_delete() && (call.cx.tables.hides_absence)(error) {
        Some("an earlier attempt got no clear response, and may have deleted it")
    } else {
        None
    }
}

/// Whether the caller and the body allow another attempt.
fn may_resend(call: &mut Invocation<'_>) -> bool {
    if call.retries.is_body_spent() {
        call.history.add_caveat(Caveat::SentOnce);
        return false;
    }
    // A read that waits for a state is a poll, and polls are always repeated.
    let is_waiter = !call.cx.is_write() && call.awaits_state();
    let is_forbidden = call.cx.options.repeat == Some(Repeat::Never)
        || call.cx.settings.mode == Some(Mode::PollOnly);
    is_waiter || !is_forbidden
}

fn next_delay(call: &mut Invocation<'_>, error: &Classification<'_>) -> Option<Duration> {
    let (schedule, now) = (call.cx.settings.retry_schedule.as_ref(), call.timer.now());
    (call.retries).next_delay(error.class, error.verdict, schedule, now, call.timer.rng())
}

fn resend_after(
    call: &mut Invocation<'_>,
    delay: Duration,
    error: &CloudError,
    classification: &Classification<'_>,
) -> Transition {
    call.history.clear_status();
    let is_blocked = classification.class == Class::Busy && classification.is_transient();
    match is_blocked.then(|| call.conventions.blocker(&call.cx, error)) {
        Some(Some(blocker)) => {
            let resend_at = call.timer.now() + delay;
            call.timer.start_polling();
            let phase = Phase::Watch(Box::new(Watch { blocker, resend_at }));
            Transition::Enter(phase, call.timer.next_poll(Reason::Blocked))
        }
        _ => Transition::Enter(call.resend_phase(), Delay(delay, Reason::Retrying)),
    }
}
