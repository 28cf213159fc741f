//! Whether one read of a resource shows the state that a call waits for.

use http::StatusCode;

use crate::call::state::{Confirm, Delay, Effect, Invocation, Phase, Returns, Transition};
use crate::clouds;
use crate::http::{Link, ProtocolError, Response};
use crate::model::{Caveat, Goal, Meaning, Observation, Outcome, Reason, Status, times};
use crate::readiness::ResourceState;

/// What one read shows.
pub(in crate::call) enum Finding {
    Met(Outcome),
    /// The resource is not there yet.
    Absent,
    /// The resource is there, but not in the awaited state.
    NotYet(ResourceState),
    Failed,
    Unreadable(ProtocolError),
}

/// Examines a read of `resource` that is a 2xx or means "gone".
pub(in crate::call) fn examine(
    call: &mut Invocation<'_>,
    resource: &Link,
    read: &Response,
    goal: &Goal,
) -> Finding {
    let is_present = read.status().is_success() || read.status() == StatusCode::NOT_MODIFIED;
    // A soft-deleted resource stays so for days or weeks, so that ends every wait.
    if is_present && let Some(retained) = call.cx.retained(read) {
        return Finding::Met(Outcome::SoftDeleted(retained));
    }
    let found = Finding::Met(if is_present {
        Outcome::Succeeded
    } else {
        Outcome::Gone
    });
    // A blob is ready once it is there, whatever its content.
    let is_stored = matches!(goal, Goal::Ready) && is_present && call.cx.is_download;
    if matches!(goal, Goal::Done) || is_stored {
        return found;
    }
    let (readiness, status) = match is_present {
        true => clouds::readiness(&call.cx, resource, read),
        false => (ResourceState::Running, Status::default()),
    };
    let damage = read.damage().filter(|_| is_present);
    // A read that is damaged, or that lags behind a create, does not show that the work has ended.
    if damage.is_none() && (is_present || !matches!(goal, Goal::Ready)) {
        call.set_status(status);
    }
    match (goal, damage) {
        (Goal::Ready | Goal::Custom(_), Some(error)) => Finding::Unreadable(error),
        (Goal::Custom(check), _) => match check(&Observation::new(read, is_present)) {
            Meaning::Succeeded => found,
            Meaning::Failed => Finding::Failed,
            Meaning::Running => Finding::NotYet(ResourceState::Running),
        },
        (Goal::Gone, _) if !is_present => found,
        (Goal::Ready, _) if !is_present => Finding::Absent,
        (Goal::Ready, _) if readiness == ResourceState::Ready => found,
        (Goal::Ready, _) if readiness == ResourceState::Failed => Finding::Failed,
        _ => Finding::NotYet(readiness),
    }
}

/// Whether a read that shows a final state may be from before the write. It may if it lacks the
/// written values, or if it shows a failure and an earlier write, perhaps of the same values, failed.
pub(in crate::call) fn may_show_earlier_write(
    call: &Invocation<'_>,
    read: &Response,
    has_failed: bool,
) -> bool {
    let follows_failure = call.timer.hints().follows_failure || call.retries.has_failed_operation;
    let lacks_values =
        || (call.history.expected_read).is_missing_from(&call.cx.edit(), read.json());
    matches!(call.goal(), Some(Goal::Ready | Goal::Gone))
        && is_within_final_state_lag(call)
        && !call.is_final_request()
        && ((has_failed && follows_failure) || lacks_values())
}

/// Ends the call because the resource will not become ready by itself.
pub(in crate::call) fn fail(
    call: &mut Invocation<'_>,
    read: &Response,
    why: &'static str,
) -> Transition {
    call.record_refusal(&call.cx.parse_error(read), None);
    call.history.keep_error_body(Some(read));
    call.retries.clear_doubt();
    if call.may_create() {
        call.retries.leftover = Effect::Yes;
        call.kept.resource = Some(read.bytes.clone());
    }
    Transition::work_failed(why)
}

pub(in crate::call) const FAILED: &str = "the resource is in a failed state";
pub(in crate::call) const AT_REST: &str =
    "the resource is at rest, and will not become ready by itself";

/// The response to the caller's own read: a 2xx, or an error that means "gone".
pub(in crate::call) fn on_own_read(call: &mut Invocation<'_>, read: Box<Response>) -> Transition {
    let goal = call.goal().unwrap_or(&Goal::Done);
    match examine(call, &Link::SAME_PATH, &read, goal) {
        Finding::Met(outcome) => Transition::succeed(read, outcome),
        Finding::Failed => fail(call, &read, FAILED),
        Finding::Unreadable(error) => error.into(),
        Finding::NotYet(readiness)
            if matches!(goal, Goal::Ready) && readiness < ResourceState::UnknownWord =>
        {
            match readiness {
                ResourceState::AtRest => fail(call, &read, AT_REST),
                _ if is_lag_over(call) => unconfirmed(call, read),
                _ => read_again(call, &read),
            }
        }
        // The call asks for enums as numbers. A read without its query gets their names.
        Finding::NotYet(ResourceState::UnknownNumber)
            if call.conventions.resource(&call.cx) != Link::to_call(&call.cx.call) =>
        {
            let confirm = Confirm::new(call.conventions.resource(&call.cx), Returns::Read);
            Transition::Enter(
                Phase::Confirm(Box::new(confirm)),
                Delay::none(Reason::Awaiting),
            )
        }
        Finding::NotYet(_) | Finding::Absent => read_again(call, &read),
    }
}

fn read_again(call: &mut Invocation<'_>, read: &Response) -> Transition {
    call.timer.record_retry_after(read);
    call.retries.reset();
    call.history.refusal = None;
    Transition::Enter(Phase::Send, call.timer.next_poll(Reason::Awaiting))
}

fn unconfirmed(call: &mut Invocation<'_>, read: Box<Response>) -> Transition {
    call.history.add_caveat(Caveat::Unconfirmed);
    Transition::succeed(read, Outcome::Succeeded)
}

/// Whether this run of reads is so new that a read may still show the resource as it was before the
/// write.
pub(in crate::call) fn is_within_final_state_lag(call: &Invocation<'_>) -> bool {
    call.timer.now() < call.timer.state().since + times::FINAL_STATE_LAG
}

pub(in crate::call) fn is_lag_over(call: &Invocation<'_>) -> bool {
    call.timer.now() >= call.timer.state().since + times::LONGEST_LAG
}
