//! Whether and when a call that did not work is sent again.

use std::time::Duration;

use http::StatusCode;

use super::{completion, own_calls};
use crate::call::event::{EarlierWrite, Event};
use crate::call::state::{
    Delay, Effect, Ending, Inspect, Invocation, Phase, Redelivery, Transition,
};
use crate::classify::{Classification, Confidence};
use crate::clouds::Idempotence;
use crate::clouds::writes::runs_a_script;
use crate::http::{CloudError, Response, TransportError};
use crate::model::{Caveat, Class, Cloud, ErrorKind, Goal, Outcome, Reason, Verdict, times};
use crate::protocols::{Access, Resend};

/// The call got an error status, or no response. So did the read that must precede a create's PUT,
/// if this is not `of_attempt`.
pub(in crate::call) fn on_refusal(
    call: &mut Invocation<'_>,
    error: &CloudError,
    (transport_error, response): (Option<TransportError>, Option<Box<Response>>),
    of_attempt: bool,
) -> Transition {
    let was_throttled = call.history.refusal_class() == Some(Class::Throttled);
    let mut found = call.record_refusal(error, transport_error);
    // A wait for a new resource also waits out a 403, since a new grant takes time to apply. It does
    // not if the caller's own rule has classed the error, in which case `symptom` is `None`.
    if error.status == Some(StatusCode::FORBIDDEN)
        && found.class == Class::Denied
        && found.symptom.is_some()
        && !call.cx.is_write()
        && matches!(call.goal(), Some(Goal::Ready))
    {
        found.verdict = Verdict::BRIEF;
    }
    let is_lost = of_attempt && may_have_taken_effect(call, error, transport_error, &found);
    call.event = Some(match found.class {
        Class::Throttled => call.throttled(call.cx.call.method, error),
        _ => Event::Refused {
            is_in_doubt: is_lost,
        },
    });
    let response = match response {
        Some(response) if of_attempt && means_gone(call, error, &found) => {
            return on_gone(call, response);
        }
        response => response,
    };
    // Cloud Storage has made buckets for requests that it answered with 429.
    let may_own_name = was_throttled
        && found.class == Class::AlreadyExists
        && call.idempotence == Idempotence::Named;
    if is_lost {
        call.record_doubt(call.sent_at);
        call.history.keep_as_earlier_error();
        // Microsoft's test servers lose their place if a read comes before the first repeat.
        call.check.is_done = call.retries.attempts == 1
            && error.status == Some(StatusCode::INTERNAL_SERVER_ERROR)
            && call.idempotence == Idempotence::Safe
            && !call.is_create();
    } else if may_own_name {
        call.record_doubt(Default::default());
    }
    if of_attempt && let Some(transition) = on_collision(call, &found, response.as_deref()) {
        return transition;
    }

    let may_repeat = call.may_resend() && call.redelivery(call.timer.now()) != Redelivery::Never;
    let delay = may_repeat.then(|| next_delay(call, &found)).flatten();
    if found.class == Class::Busy && delay.is_some() && call.cx.is_write() {
        call.event = Some(Event::Busy);
    }
    let transition = match delay {
        Some(delay) => resend_after(call, delay, error, &found),
        None => give_up(call, error, &found, (transport_error, response), may_repeat),
    };
    match may_repeat && !is_lost {
        true => own_calls::ask(call, error, &found, call.sent_at, transition),
        false => transition,
    }
}

/// The call was accepted, and its operation failed.
pub(super) fn on_failed_operation(
    call: &mut Invocation<'_>,
    error: &CloudError,
    resend: Resend,
    response: &Response,
    ran_for: Duration,
) -> Transition {
    let found = call.record_refusal(error, None);
    if found.verdict == Verdict::Gone {
        return Transition::succeed_with_held(Outcome::Gone);
    }
    call.drop_held();
    if let Some(transition) = on_collision(call, &found, Some(response)) {
        return transition;
    }
    let left = left_by_failure(call, resend, &found);
    // The cloud has now said how this write ends, unless an earlier delivery took what it needed.
    if found.class != Class::NotFound {
        call.retries.clear_doubt();
    }
    call.history.keep_as_earlier_error();
    call.retries.record_failed_operation(resend, left);
    // A mere guess must not repeat a long operation over and over.
    if found.confidence == Confidence::Guess {
        call.retries.patience.spend(found.class, ran_for);
    }
    // The caller's own idempotency key would only give the same operation.
    let is_keyed = matches!(call.idempotence, Idempotence::Keyed(_));
    let needs_read = resend == Resend::Never && call.idempotence == Idempotence::Named;
    let is_repeatable = !is_keyed && (resend != Resend::Never || needs_read);
    let may_repeat = is_repeatable && call.may_resend();
    let transition = match may_repeat.then(|| next_delay(call, &found)).flatten() {
        Some(delay) if needs_read => call.read_leftover(Some(delay)),
        Some(delay) => resend_after(call, delay, error, &found),
        None => {
            call.history.keep_error_body(Some(response));
            if (call.is_create() || needs_read) && call.can_read_leftover() {
                call.read_leftover(None)
            } else if found.verdict != Verdict::Fail && !is_repeatable {
                Transition::work_failed(
                    "the operation failed, and a repeat would only meet it or what it left behind",
                )
            } else {
                Transition::work_failed("the operation failed")
            }
        }
    };
    // An operation that failed for a reason that no rule knows may have done part of its work.
    let is_harmless = found.verdict != Verdict::Fail || call.idempotence == Idempotence::Safe;
    if may_repeat && is_harmless && !needs_read {
        let sent_at = call.timer.now().earlier_by(ran_for);
        own_calls::ask(call, error, &found, sent_at, transition)
    } else {
        transition
    }
}

/// Whether a write whose operation has failed may have left a resource, or a change to one.
fn left_by_failure(call: &Invocation<'_>, resend: Resend, error: &Classification<'_>) -> Effect {
    // Without a key, a delivery whose response was lost had an operation of its own.
    let has_key = call.retries.key.is_some() || matches!(call.idempotence, Idempotence::Keyed(_));
    if call.retries.is_in_doubt() && !has_key && !call.is_create() && !call.cx.deletes() {
        return Effect::Maybe;
    }
    let never_began = error.class == Class::Busy && resend != Resend::Never;
    if runs_a_script(&call.cx.call) && !never_began && !call.is_create() {
        return Effect::Yes;
    }
    let may_create = call.is_create()
        || match resend {
            Resend::IfTargetExists => false,
            // A POST may be sent again unread only if it is known to leave nothing.
            Resend::Allowed if call.cx.call.is_action() => false,
            _ => call.may_create(),
        };
    match may_create && !matches!(error.class, Class::AlreadyExists | Class::NameHeld) {
        true => Effect::Maybe,
        false => Effect::No,
    }
}

fn means_gone(call: &Invocation<'_>, error: &CloudError, found: &Classification<'_>) -> bool {
    let is_not_found = found.class == Class::NotFound
        && error.status == Some(StatusCode::NOT_FOUND)
        && (found.verdict == Verdict::Fail || !call.may_resend());
    found.verdict == Verdict::Gone
        || match call.cx.access {
            Access::Query if !call.awaits_state() => false,
            Access::Write
                if !(call.cx.call.is_read() && call.conventions.get_takes_items(&call.cx.call)) =>
            {
                false
            }
            _ => is_not_found,
        }
}

/// The call's resource is not there, unless we wrote it so lately that this server lags behind.
fn on_gone(call: &mut Invocation<'_>, response: Box<Response>) -> Transition {
    // Storage has no replicas that lag. A delete of our own may be what removed the resource.
    let may_lag =
        call.cx.cloud != Cloud::Http && !call.cx.is_download && !call.retries.is_in_doubt();
    if let Some(EarlierWrite::Written { age, .. }) = call.timer.hints().earlier
        && let Some(left) = times::READ_LAG
            .checked_sub(age)
            .filter(|it| may_lag && !it.is_zero())
    {
        match call
            .may_resend()
            .then(|| call.retries.take_delay(&mut call.timer))
        {
            Some(Some(delay)) => {
                return Transition::Enter(Phase::Send, Delay(delay.min(left), Reason::Retrying));
            }
            _ => call.history.add_caveat(Caveat::Unconfirmed),
        }
    }
    completion::on_absent(call, response)
}

/// Deals with an "already exists" or a failed precondition that an earlier attempt may have caused.
fn on_collision(
    call: &mut Invocation<'_>,
    error: &Classification<'_>,
    response: Option<&Response>,
) -> Option<Transition> {
    let (has_failed, is_in_doubt) = (
        call.retries.has_failed_operation,
        call.retries.is_in_doubt(),
    );
    let is_collision = matches!(error.class, Class::AlreadyExists | Class::Stale)
        && error.verdict == Verdict::Fail;
    if !is_collision || !(has_failed || is_in_doubt) {
        return None;
    }
    let is_taken = error.class == Class::AlreadyExists || call.must_be_new();
    call.history.keep_error_body(response);
    call.history.merge_earlier_error(is_taken && !is_in_doubt);
    if is_taken && has_failed {
        call.retries.leftover = Effect::Maybe;
    }
    Some(
        if is_taken && call.can_read_leftover() && (is_in_doubt || call.is_create()) {
            call.read_leftover(None)
        } else if is_in_doubt {
            Transition::unknown(
                "an earlier attempt got no clear response, and may be what this one collided with",
            )
        } else {
            Transition::work_failed(
                "the operation failed, and the resource had changed when it was repeated",
            )
        },
    )
}

/// How a refused call ends. If an attempt is in doubt, the machine makes that `Unknown`.
fn give_up(
    call: &mut Invocation<'_>,
    error: &CloudError,
    found: &Classification<'_>,
    (transport_error, response): (Option<TransportError>, Option<Box<Response>>),
    may_repeat: bool,
) -> Transition {
    let response = match response {
        // A rule has waited for the resource to appear, and it has not.
        Some(response)
            if means_gone(
                call,
                error,
                &Classification {
                    verdict: Verdict::Fail,
                    ..*found
                },
            ) =>
        {
            return completion::on_absent(call, response);
        }
        response => response,
    };
    call.history.keep_error_body(response.as_deref());
    // What is still in use is still there, so no earlier attempt has deleted it.
    if call.cx.deletes() && found.class == Class::InUse {
        call.retries.clear_doubt();
    }
    let was_delivered = call.retries.attempts > 0 && response.is_some();
    if call.is_create()
        && (was_delivered || call.retries.effect() != Effect::No)
        && call.can_read_leftover()
    {
        return call.read_leftover(None);
    }
    match response {
        _ if call.retries.is_in_doubt() && !may_repeat => Transition::unknown(
            "the write may have taken effect, and it is not safe to send it again",
        ),
        Some(_) if call.retries.is_in_doubt() => {
            Transition::unknown("an attempt got no clear response, and may have taken effect")
        }
        Some(response) => {
            let why = match found.verdict {
                _ if call.retries.attempts == 0 => {
                    "the resource cannot be read to see whether it exists"
                }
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

/// A lost response, a timeout, a cancellation (499) or a server error is no proof that nothing happened.
fn may_have_taken_effect(
    call: &Invocation<'_>,
    error: &CloudError,
    transport_error: Option<TransportError>,
    classification: &Classification<'_>,
) -> bool {
    let may_have_started = |status: StatusCode| {
        (status.is_server_error() || matches!(status.as_u16(), 408 | 499))
            && !call.cx.tables.unprocessed_statuses.contains(&status)
            && !classification.proves_refusal
    };
    call.cx.is_write()
        && (transport_error == Some(TransportError::Lost)
            || error.status.is_some_and(may_have_started))
}

fn next_delay(call: &mut Invocation<'_>, error: &Classification<'_>) -> Option<Duration> {
    (call.retries).next_delay(error.class, error.verdict, &mut call.timer)
}

fn resend_after(
    call: &mut Invocation<'_>,
    delay: Duration,
    error: &CloudError,
    found: &Classification<'_>,
) -> Transition {
    call.history.status = Default::default();
    let is_busy = found.class == Class::Busy;
    let blocker =
        (is_busy && found.is_transient()).then(|| call.conventions.blocker(&call.cx, error));
    let blocker = blocker.flatten();
    if is_busy && error.status.is_some() && call.needs_inspection() {
        call.timer.start_polling();
        let inspect = Phase::Inspect(Box::new(Inspect { blocker, delay }));
        return Transition::Enter(inspect, Delay::none(Reason::Retrying));
    }
    call.back_off(delay, blocker)
}
