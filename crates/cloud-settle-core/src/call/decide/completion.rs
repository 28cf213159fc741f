//! What follows when the work that a call started has ended.

use super::{goal, work};
use crate::call::state::{Confirm, Delay, Fetch, Invocation, Phase, Returns, Transition};
use crate::clouds;
use crate::http::{Link, ProtocolError, Response};
use crate::model::{Caveat, Goal, Outcome, Reason, times};
use crate::protocols::FinalResult;

/// The first words of actions after which the resource is no longer at its URL.
const REMOVING: [&str; 6] = ["delete", "remove", "purge", "destroy", "move", "rename"];

pub(super) fn on_done(
    call: &mut Invocation<'_>,
    result: FinalResult,
    mut response: Box<Response>,
    polled: Option<Link>,
) -> Transition {
    let awaited = match awaited_resource(call, &result, &response) {
        Ok(awaited) => awaited,
        Err(error) => return error.into(),
    };
    if call.is_create() {
        call.history.resource = awaited.clone().or_else(|| call.target());
        if awaited.is_none() && call.awaits_state() {
            call.history.add_caveat(Caveat::Unconfirmed);
        }
    }
    let result = match result {
        FinalResult::Json(_) | FinalResult::Resource(_) | FinalResult::Result(_)
            if call.returns_operation() =>
        {
            FinalResult::Response
        }
        result => result,
    };
    if let FinalResult::Json(json) = &result {
        response = response.with_json(json.clone());
        call.record_write_response(&response);
    }
    let fetch = |result, is_resource| {
        let fallback = polled.clone();
        Box::new(Fetch {
            result,
            is_resource,
            fallback,
        })
    };
    // The client's own setting must not replace an action's result with the resource.
    let keeps_result =
        call.returns_operation() || (call.verifies_unasked() && call.cx.call.is_action());
    let phase = match (awaited, &result) {
        (Some(resource), _) => {
            let returns = match &result {
                FinalResult::FirstResponse => Returns::Held,
                FinalResult::Result(link) if keeps_result => {
                    Returns::Fetched(fetch(link.clone(), false))
                }
                FinalResult::Response | FinalResult::Json(_) if keeps_result => Returns::Held,
                _ => Returns::Read,
            };
            let mut confirm = Confirm::new(resource, returns);
            confirm.follows_operation = polled.is_some();
            Phase::Confirm(Box::new(confirm))
        }
        (None, FinalResult::Resource(link)) => Phase::Fetch(fetch(link.clone(), true)),
        (None, FinalResult::Result(link)) => Phase::Fetch(fetch(link.clone(), false)),
        (None, FinalResult::FirstResponse) => {
            return Transition::succeed_with_held(Outcome::Succeeded);
        }
        (None, _) if call.cx.is_write() => return work::conclude(call, response, None),
        (None, _) => return goal::on_own_read(call, response),
    };
    if !matches!(result, FinalResult::FirstResponse) {
        call.hold(*response);
        call.kept.holds_operation =
            matches!(result, FinalResult::Resource(_) | FinalResult::Result(_));
    }
    call.read_next(phase, polled.as_ref())
}

/// Where to read the resource whose state a write awaits, if it awaits one.
fn awaited_resource(
    call: &Invocation<'_>,
    result: &FinalResult,
    response: &Response,
) -> Result<Option<Link>, ProtocolError> {
    let cx = &call.cx;
    if !call.awaits_state() || !cx.is_write() {
        return Ok(None);
    }
    let resource = match result {
        _ if !cx.call.is_action() => Some(call.conventions.resource(cx)),
        _ if call.verifies_unasked() && REMOVING.contains(&&*cx.call.action_verb()) => None,
        FinalResult::Resource(made) => Some(made.clone()),
        _ => clouds::resource_after_post(cx, response).or_else(|| call.history.resource.clone()),
    };
    match resource {
        None if !call.verifies_unasked() && !call.is_create() => Err(ProtocolError::NothingToRead),
        resource => Ok(resource),
    }
}

pub(super) fn on_deleted(
    call: &mut Invocation<'_>,
    result: FinalResult,
    mut response: Box<Response>,
    polled: Option<Link>,
) -> Transition {
    let markers = call.cx.markers();
    let retained = match result {
        FinalResult::Json(json) if call.returns_operation() => {
            markers.in_delete(&Response::empty(response.status()).with_json(json))
        }
        FinalResult::Json(json) => {
            response = response.with_json(json);
            markers.in_delete(&response)
        }
        _ => markers.in_delete(&response),
    };
    let shows_in_reads = markers.need_confirming_read();
    let confirms = match (retained, call.goal()) {
        // Where a retained resource reads as 404, a wait until it is gone has reads to wait for.
        (Some(_), Some(Goal::Gone)) => !shows_in_reads && !call.cx.is_download,
        (Some(_), _) => false,
        // To read a queue that has been cleared would take a new message from it.
        (None, Some(_)) => call.awaits_state() && !call.conventions.get_takes_items(&call.cx.call),
        (None, None) => shows_in_reads,
    };
    match retained {
        _ if confirms => {}
        Some(retained) => return Transition::succeed(response, Outcome::SoftDeleted(retained)),
        None => return end_delete(call, response, Outcome::Succeeded, polled.as_ref()),
    }
    let mut confirm = Confirm::new(call.conventions.resource(&call.cx), Returns::Held);
    confirm.retained = retained;
    call.hold(*response);
    call.read_next(Phase::Confirm(Box::new(confirm)), polled.as_ref())
}

/// The call's own error means that its resource is not there.
pub(in crate::call) fn on_absent(call: &mut Invocation<'_>, response: Box<Response>) -> Transition {
    if !call.cx.is_write() {
        return goal::on_own_read(call, response);
    }
    // An attempt whose response was lost may have deleted it. Some types then answer a second
    // delete with 404 although they are retained.
    let may_be_retained = call.retries.is_in_doubt() && call.cx.markers().need_confirming_read();
    if !may_be_retained || matches!(call.goal(), Some(Goal::Done)) {
        return end_delete(call, response, Outcome::Gone, None);
    }
    let confirm = Confirm::new(call.conventions.resource(&call.cx), Returns::Held);
    call.hold(*response);
    call.read_next(Phase::Confirm(Box::new(confirm)), None)
}

/// A poll of a delete has found its resource gone, which is the first of the reads that must agree.
pub(super) fn on_seen_gone(call: &mut Invocation<'_>, read: Box<Response>) -> Transition {
    let mut confirm = Confirm::new(call.conventions.resource(&call.cx), Returns::Held);
    confirm.agreeing_reads = 1;
    after_agreeing_read(&confirm, call, Outcome::Gone, read)
}

/// Ends the wait if enough reads agree, and otherwise reads again.
pub(in crate::call) fn after_agreeing_read(
    confirm: &Confirm,
    call: &mut Invocation<'_>,
    outcome: Outcome,
    read: Box<Response>,
) -> Transition {
    let needs_agreement = matches!(call.goal(), Some(Goal::Ready | Goal::Gone))
        && call.cx.is_write()
        && !matches!(outcome, Outcome::SoftDeleted(_));
    if needs_agreement
        && confirm.agreeing_reads < call.cx.settings.agreeing_reads
        && !call.is_final_request()
    {
        call.timer.end_grace();
        let delay = Delay(times::AGREEMENT_GAP, Reason::Awaiting);
        return Transition::Enter(Phase::Confirm(Box::new(confirm.clone())), delay);
    }
    match (&confirm.returns, outcome) {
        // The caller of a write must not get the 404 that confirms it.
        (_, Outcome::Gone) => match confirm.retained {
            Some(retained) => Transition::succeed_with_held(Outcome::SoftDeleted(retained)),
            None => on_gone(call),
        },
        (Returns::Read, _) if !call.cx.deletes() => Transition::succeed(read, outcome),
        _ => finish_without_read(confirm, call, outcome),
    }
}

pub(in crate::call) fn finish_without_read(
    confirm: &Confirm,
    call: &mut Invocation<'_>,
    outcome: Outcome,
) -> Transition {
    match &confirm.returns {
        Returns::Fetched(fetch) => {
            call.read_next(Phase::Fetch(fetch.clone()), Some(&confirm.resource))
        }
        Returns::Read | Returns::Held => Transition::succeed_with_held(outcome),
    }
}

/// Ends a delete with `response`, unless its type calls for a search for its record.
fn end_delete(
    call: &mut Invocation<'_>,
    response: Box<Response>,
    outcome: Outcome,
    polled: Option<&Link>,
) -> Transition {
    let Some(phase) = call.search_phase(Some(response.status())) else {
        return Transition::succeed(response, outcome);
    };
    call.hold(*response);
    call.read_next(phase, polled)
}

/// The same for a delete whose response is held, and whose resource reads as gone.
pub(super) fn on_gone(call: &mut Invocation<'_>) -> Transition {
    match call.search_phase(call.history.held_status) {
        Some(phase) => call.read_next(phase, None),
        None => Transition::succeed_with_held(Outcome::Gone),
    }
}
