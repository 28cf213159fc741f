//! The phase in which a write's target is read before an attempt.
//!
//! That a write is idempotent says nothing of a repeat that lands after someone else's write. So
//! the read must show that the repeat is needed, and that it would undo nothing.

use http::header::LAST_MODIFIED;
use http::{Method, StatusCode};
use serde_json::Value;

use super::create;
use crate::call::decide::evidence::{self, Owner, Read};
use crate::call::decide::goal;
use crate::call::event::EarlierWrite;
use crate::call::state::{Ending, Invocation, Seen, TargetCheck, Transition};
use crate::clouds::Idempotence;
use crate::http::Response;
use crate::model::{Caveat, Class, Cloud, Goal, Outcome, times};
use crate::protocols::Resend;
use crate::readiness::children::{self, Child};
use crate::readiness::compare::Shown;
use crate::readiness::{ResourceState, WrittenFields, written};
use crate::resources::{version_read, version_sent};

/// How many reads of a target must fail before the grace period begins. Fewer may fail by chance.
const FAILED_READS: u32 = 8;

pub(super) fn on_response(call: &mut Invocation<'_>, read: Box<Response>) -> Transition {
    let found = evidence::classify(call, &read);
    if call.must_be_new() && call.retries.target_check == TargetCheck::None {
        return create::before_attempt(call, found, read);
    }
    match found {
        Read::Transient | Read::Failed => on_failed_read(call, found),
        // This URL has no GET, so it names nothing that a repeat could bring back.
        Read::Unavailable
            if read.status() == StatusCode::METHOD_NOT_ALLOWED && !call.retries.is_in_doubt() =>
        {
            call.retries.is_unreadable = true;
            call.send_now()
        }
        Read::Unavailable => {
            call.retries.is_unreadable = true;
            without_read(call)
        }
        Read::Absent if call.cx.deletes() => call.send_now(),
        Read::Absent => on_absent(call),
        Read::Present if call.cx.deletes() => before_delete(call, &read),
        Read::Present => before_update(call, read),
    }
}

/// Reads again after a transient failure. Only a write that can do without the read gives it up,
/// and only if its target seems to have no GET that works.
pub(super) fn on_failed_read(call: &mut Invocation<'_>, found: Read) -> Transition {
    let may_work = call.retries.seen == Seen::Present || call.timer.state().waits < FAILED_READS;
    let is_needed = call.is_create() || call.retries.target_check != TargetCheck::None;
    if found == Read::Transient && (may_work || is_needed) {
        call.timer.end_grace();
    } else if call.timer.grace_ends().is_none() {
        return without_read(call);
    }
    read_again(call)
}

pub(super) fn read_again(call: &mut Invocation<'_>) -> Transition {
    Transition::Stay(call.timer.back_off_read(call.retries.resends))
}

pub(super) fn without_read(call: &mut Invocation<'_>) -> Transition {
    call.history.read_error = None;
    match call.idempotence {
        _ if call.retries.target_check != TargetCheck::None => {
            let why = "the operation failed and its target cannot be read, so it is not sent again";
            match call.retries.is_unreadable {
                true => Transition::End(Ending::WouldUndo(why)),
                false => Transition::fail(why),
            }
        }
        Idempotence::SetsValues | Idempotence::Guessed if call.retries.is_in_doubt() => {
            Transition::unknown("the write may have taken effect, and its target cannot be read")
        }
        _ if call.is_create() && call.must_be_new() && call.cx.call.method == Method::PUT => {
            Transition::fail("the resource cannot be read to see whether it exists")
        }
        Idempotence::Safe => {
            call.history.add_caveat(Caveat::Unguarded);
            call.send_now()
        }
        _ => call.send_now(),
    }
}

fn on_absent(call: &mut Invocation<'_>) -> Transition {
    let state = &call.retries;
    let was_there = state.seen == Seen::Present || state.target_check == TargetCheck::Exists;
    let was_there_before_doubt = match call.timer.hints().earlier {
        _ if !call.retries.is_in_doubt() || state.seen == Seen::Absent => false,
        // Elsewhere, what was written may expire, or never be readable.
        Some(EarlierWrite::Written { age, .. })
            if age >= times::READ_LAG && call.cx.cloud != Cloud::Http =>
        {
            true
        }
        _ => version_sent(&call.cx.call).is_some(),
    };
    if call.retries.is_in_doubt() && call.idempotence == Idempotence::SetsValues {
        Transition::unknown("the write may have taken effect, and its target is not to be found")
    } else if (was_there || was_there_before_doubt) && !follows_own_delete(call) {
        call.would_undo(
            Class::Deleting,
            "its target has been deleted, so the write is not sent again",
        )
    } else {
        call.retries.seen = Seen::Absent;
        call.send_now()
    }
}

/// The delete may have worked, and someone may have made a new resource of that name since.
fn before_delete(call: &mut Invocation<'_>, read: &Response) -> Transition {
    let Some((created, sent)) = evidence::created_at(call, read).zip(evidence::sent_at(call, read))
    else {
        return call.send_now();
    };
    let is_ours = matches!(call.timer.hints().earlier, Some(EarlierWrite::Written { created: Some(it), .. }) if it == created);
    if is_ours || created <= sent.likely {
        call.send_now()
    } else if created > sent.latest && !call.returns_operation() {
        Transition::succeed(Response::empty(StatusCode::NO_CONTENT), Outcome::Succeeded)
    } else {
        call.would_undo(
            Class::Stale,
            "the delete may have worked, and the resource that is there now may be a new one",
        )
    }
}

fn before_update(call: &mut Invocation<'_>, read: Box<Response>) -> Transition {
    let (written, resource) = evidence::written_and_read(call, &read);
    let (readiness, status) = evidence::readiness(call, &read);
    let children = changed_children(call, &written, &resource);
    // A PUT that is in doubt has made this resource, whose children have been changed since.
    if call.retries.is_in_doubt()
        && !children.is_empty()
        && !status.is_deleting()
        && evidence::owner(call, &read) == Owner::Us
    {
        call.retries.seen = Seen::Present;
        return evidence::adopt(call, read);
    }
    if let Some(stop) = find_conflict(call, &read, children) {
        return stop;
    }
    if !call.retries.is_in_doubt() {
        return call.send_now();
    }
    let shown = written.shown_by(&resource);
    let (is_patch, is_changed) = (
        call.idempotence == Idempotence::SetsValues,
        is_written_since(call, &read),
    );
    // A stored file's content is not read, and a repeat of its PUT erases all of that.
    let would_erase =
        (!is_patch && resource.is_null()) || written.would_erase(&call.cx.call, &resource);
    // A failed state may be from before the write, whose repeat will tell.
    let may_adopt = readiness != ResourceState::Failed && !call.returns_operation();
    if readiness == ResourceState::Running
        && (is_patch || is_changed || shown == Shown::Differs)
        && evidence::is_provisioning(&status)
    {
        evidence::wait_for_work(call, status)
    } else if is_changed && (shown == Shown::Differs || would_erase) {
        call.would_undo(
            Class::Stale,
            "someone else has written the resource since, so the write is not sent again",
        )
    } else if shown == Shown::All && (is_patch || is_changed) && !would_erase && may_adopt {
        evidence::adopt(call, read)
    } else {
        let guard = is_patch.then(|| call.conventions.precondition(&call.cx, &read));
        call.check.guard = guard.flatten().filter(|it| !it.is_in_body());
        // Without a guard, a read that lags would get a PATCH applied twice.
        let may_lag =
            matches!(call.goal(), Some(Goal::Ready)) && goal::is_within_final_state_lag(call);
        match is_patch && call.check.guard.is_none() && may_lag {
            true => evidence::wait_for_work(call, status),
            false => call.send_now(),
        }
    }
}

/// The inline children that the call would change. Only a PUT replaces them.
pub(super) fn changed_children(
    call: &Invocation<'_>,
    written: &WrittenFields,
    resource: &Value,
) -> Vec<Child> {
    match *call.cx.call.method {
        Method::PUT => {
            children::changed_by(&written.resource, resource, &call.timer.hints().children)
        }
        _ => Vec::new(),
    }
}

/// Ends a write that would bring back its resource, or undo a change to one of its children.
pub(super) fn find_conflict(
    call: &mut Invocation<'_>,
    read: &Response,
    changed: Vec<Child>,
) -> Option<Transition> {
    let is_retained = call.cx.retained(read).is_some();
    if is_retained || evidence::readiness(call, read).1.is_deleting() {
        // A write that meets a soft-deleted resource may be the one that restores it.
        let is_restoring = is_retained
            && call.retries.target_check == TargetCheck::None
            && call.retries.seen != Seen::Present;
        let why = "its target is being deleted, so the write is not sent again";
        return (!follows_own_delete(call) && !is_restoring)
            .then(|| call.would_undo(Class::Deleting, why));
    }
    call.retries.seen = Seen::Present;
    if call.retries.target_check != TargetCheck::None {
        call.retries.require_target(Resend::IfTargetExists);
    }
    if call.cx.call.method != Method::PUT {
        return None;
    }

    // What the PUT would have changed at the first read is what the caller meant it to change.
    let meant = (call.retries.meant_changes)
        .get_or_insert_with(|| changed.iter().map(children::Child::digest).collect());
    let undone = changed
        .iter()
        .find(|it| it.is_contested || !meant.contains(&it.digest()))?;
    let message = format!("another operation has changed {}", undone.path);
    call.history
        .overrule_refusal(Class::Stale, Some(&message), &call.cx.call);
    Some(call.would_undo(
        Class::Stale,
        "the write would undo a change to a child, so it is not sent again",
    ))
}

/// A write that this client began after its own delete is meant to make the resource anew.
fn follows_own_delete(call: &Invocation<'_>) -> bool {
    matches!(
        call.timer.hints().earlier,
        Some(EarlierWrite::Deleted { .. })
    ) && call.retries.seen != Seen::Present
}

/// Whether anyone, which may be us, has written the resource since the attempt that is in doubt.
fn is_written_since(call: &Invocation<'_>, read: &Response) -> bool {
    let in_doubt_for = call.timer.now() - call.retries.in_doubt_since.unwrap_or_default();
    if matches!(call.timer.hints().earlier, Some(EarlierWrite::Written { age, .. }) if age < in_doubt_for)
    {
        return false;
    }
    let sent = evidence::sent_at(call, read);
    let updated = written::update_time(read.json()).or_else(|| read.time(LAST_MODIFIED));
    let changed = updated.max(evidence::created_at(call, read));
    match (sent, version_sent(&call.cx.call).zip(version_read(read))) {
        (Some(sent), _) if changed.is_some_and(|it| it > sent.latest) => true,
        // A write to a neighbour may have changed the etag before this call began.
        (Some(sent), _) if updated.is_some_and(|it| it + times::CREATION_SLACK < sent.earliest) => {
            false
        }
        (_, versions) => versions.is_some_and(|(sent, read)| sent != read),
    }
}
