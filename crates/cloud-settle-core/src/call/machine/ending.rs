//! Building the response or the error that a call ends with.

use std::time::Duration;

use crate::call::failure::Failure;
use crate::call::io::{Action, Finished, Wait};
use crate::call::phases::{create, search};
use crate::call::remedies::Remedies;
use crate::call::state::{Delay, Effect, Ending, Invocation, Phase, Redelivery, Transition};
use crate::clouds::Idempotence;
use crate::http::{Link, RequestIds};
use crate::model::{Caveat, Class, ErrorKind, Moment, Outcome, Reason, Report};
use crate::readiness::words::{WordKind, word_kind};
use crate::resources::printable_url;

pub(super) fn finish(phase: &Phase, call: &mut Invocation<'_>, ending: Ending) -> Action {
    call.kept.last_operation = call.operation(phase);
    if call.is_body_spent && call.history.refusal.is_some() {
        call.history.add_caveat(Caveat::SentOnce);
    }
    let (response, outcome, refusal) = match ending {
        Ending::Success(response, outcome) => {
            (call.kept.restore_secrets(response), Some(outcome), None)
        }
        Ending::HeldSuccess(outcome) => (call.take_held(), Some(outcome), None),
        Ending::Refusal(response, kind, why) => {
            (response, None, Some(failure(phase, call, kind, why)))
        }
        Ending::Error(kind, why) => return Action::Finish(Err(failure(phase, call, kind, why))),
        Ending::WouldUndo(why) => {
            let mut failure = failure(phase, call, ErrorKind::Failed, why);
            (failure.would_undo, failure.checkpoint) = (true, None);
            return Action::Finish(Err(failure));
        }
        Ending::WorkFailed(why) => {
            return Action::Finish(Err(failure(&Phase::Send, call, ErrorKind::Failed, why)));
        }
    };
    if call.is_body_spent {
        call.history.add_caveat(Caveat::SentOnce);
    }
    let request_ids = std::mem::take(&mut call.kept.request_ids);
    Action::Finish(Ok(Box::new(Finished {
        response,
        report: report(phase, call, outcome, request_ids),
        refusal,
    })))
}

/// Ends a no-wait call that has more to do after `wait`.
pub(super) fn pending(phase: &Phase, call: &mut Invocation<'_>, wait: Wait) -> Action {
    let (now, total) = (call.timer.now(), call.cx.options.total_deadline);
    let left = total.map_or(Duration::MAX, |total| {
        call.timer.state().tried_since + total - now
    });
    if left.is_zero() {
        let ending = overdue(phase, call);
        return finish(phase, call, ending);
    }
    let mut failure = failure(phase, call, ErrorKind::Pending, wait.reason.explain());
    failure.error = call.history.cause(wait.reason).cloned();
    (failure.checkpoint).get_or_insert_with(|| call.checkpoint(phase));
    failure.pending = Some((wait.reason, left.min(wait.until - now)));
    Action::Finish(Err(failure))
}

fn overdue(phase: &Phase, call: &mut Invocation<'_>) -> Ending {
    match out_of_time(phase, call) {
        Transition::End(ending) => ending,
        _ => Ending::Error(
            ErrorKind::TimedOut,
            "the deadline came before the result was read",
        ),
    }
}

/// Ends a call at the caller's wish. It can always be resumed.
pub(super) fn cancelled(
    phase: &Phase,
    call: &mut Invocation<'_>,
    kind: ErrorKind,
    why: &'static str,
    is_in_flight: bool,
) -> Action {
    if is_in_flight && matches!(phase, Phase::Send) && call.cx.is_write() {
        call.retries.record_attempt();
        call.record_doubt(call.timer.now());
        call.history.refusal = None;
        call.timer.schedule(Delay::none(Reason::Retrying));
    }
    let mut failure = failure(phase, call, kind, why);
    (failure.checkpoint).get_or_insert_with(|| call.checkpoint(phase));
    Action::Finish(Err(failure))
}

/// How a call ends when its next request cannot be made before the deadline.
pub(super) fn out_of_time(phase: &Phase, call: &mut Invocation<'_>) -> Transition {
    let may_duplicate =
        call.retries.is_in_doubt() && call.idempotence != Idempotence::Safe && !call.is_create();
    let (timer, deadline) = (call.timer.state(), call.timer.deadline());
    let status = &call.history.status;
    let is_unfinished = status.is_deleting()
        || (status.word.as_deref()).is_some_and(|it| {
            !call.cx.deletes()
                && !matches!(
                    word_kind(it),
                    WordKind::Finished | WordKind::Usable | WordKind::Unknown
                )
        });
    let why = match phase {
        Phase::Fetch(_) if !is_unfinished => {
            call.history.add_caveat(Caveat::ResultUnread);
            return Transition::succeed_with_held(Outcome::Succeeded);
        }
        Phase::Confirm(confirm)
            if (call.goal().is_none() || call.verifies_unasked()) && !is_unfinished =>
        {
            return confirm.give_up(call);
        }
        Phase::Search(_) => return search::give_up(call),
        Phase::Leftover(_) => return create::give_up(call),
        _ if may_duplicate && !phase.is_accepted() => {
            return Transition::unknown("the deadline came, and an attempt may have taken effect");
        }
        _ if timer.not_before >= deadline && call.timer.now() < deadline => {
            "the cloud asks for a wait that ends past the deadline"
        }
        Phase::Poll(_) | Phase::Vanished(_) => "the operation did not end before the deadline",
        _ if timer.reason == Reason::Awaiting => {
            "the resource did not reach the awaited state before the deadline"
        }
        _ => "the call did not get through before the deadline",
    };
    Transition::End(Ending::Error(ErrorKind::TimedOut, why))
}

fn failure(
    phase: &Phase,
    call: &Invocation<'_>,
    kind: ErrorKind,
    why: &'static str,
) -> Box<Failure> {
    let history = &call.history;
    let last = match phase.reads_target() && !phase.is_accepted() {
        true => history.refusal.as_ref().or(history.read_error.as_ref()),
        false => history.read_error.as_ref().or(history.refusal.as_ref()),
    };
    let error = match kind {
        // An earlier refusal has nothing to do with a response that cannot be followed.
        ErrorKind::Protocol => None,
        ErrorKind::TimedOut if last.is_some_and(|it| it.class() == Class::Transport) => (history
            .last_cloud_error
            .as_ref()
            .or(history.refusal.as_ref()))
        .or(last),
        _ => last,
    };
    let effect = match kind {
        _ if !call.cx.is_write() => Effect::No,
        _ if phase.is_accepted() => Effect::Yes,
        ErrorKind::Unknown => call.retries.effect().max(Effect::Maybe),
        ErrorKind::Protocol if call.retries.attempts > 0 => {
            call.retries.effect().max(Effect::Maybe)
        }
        _ => call.retries.effect(),
    };
    let kind = call.retries.kind_of_error(kind, effect);
    // The same call, made afresh, would do its work again, or take its own work for a stranger's.
    let has_own_key = call.retries.key.is_some() || call.idempotence == Idempotence::Named;
    let is_unfinished = match call.is_create() {
        true => effect != Effect::No && kind != ErrorKind::Failed,
        false => {
            has_own_key
                && call.retries.is_in_doubt()
                && call.redelivery(call.timer.now()) != Redelivery::Never
        }
    };
    let mut report = report(phase, call, None, call.kept.request_ids.clone());
    if call.is_create() && effect != Effect::No && call.idempotence != Idempotence::Guessed {
        report.resource = resource_url(call, call.target());
    }
    Box::new(Failure {
        call: call.cx.call.to_string().into(),
        error: error.map(|error| (**error).clone()),
        remedies: Remedies::of(&call.cx, error.map(Box::as_ref)),
        last_state: history.status.word.clone(),
        percent: history.status.percent,
        report,
        checkpoint: (phase.is_accepted() || is_unfinished).then(|| call.checkpoint(phase)),
        resource: call.kept.resource.clone(),
        write_response: call.kept.write_response.clone(),
        may_have_taken_effect: effect != Effect::No,
        ..Failure::new(kind, why)
    })
}

fn report(
    phase: &Phase,
    call: &Invocation<'_>,
    outcome: Option<Outcome>,
    request_ids: RequestIds,
) -> Report {
    let history = &call.history;
    Report {
        outcome,
        attempts: call.retries.attempts,
        polls: history.polls,
        elapsed: call.timer.now() - Moment::START,
        request_ids,
        caveats: history.caveats.clone(),
        operation: call.operation(phase),
        resource: resource_url(call, history.resource.clone()),
    }
}

fn resource_url(call: &Invocation<'_>, link: Option<Link>) -> Option<Box<str>> {
    let url = link?.url(&call.cx.call, &call.cx.settings.trusted).ok()?;
    Some(printable_url(&call.cx, &url))
}
