//! What a read of a write's target proves: whether it is there, how old it is, and whose it is.

use std::time::{Duration, SystemTime};

use http::StatusCode;
use http::header::{DATE, LAST_MODIFIED};
use serde_json::Value;

use super::work;
use crate::call::state::{Confirm, Invocation, Phase, Returns, Seen, Transition};
use crate::clouds;
use crate::http::{Link, Payload, Response};
use crate::model::{Reason, Status, times};
use crate::readiness::compare::{self, Shown};
use crate::readiness::{ResourceState, WrittenFields};

const SECOND: Duration = Duration::from_secs(1);

/// What a read of the target got.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::call) enum Read {
    Present,
    Absent,
    /// An error that passes with time.
    Transient,
    /// A damaged body or an expired token, which may or may not pass.
    Failed,
    /// It is forbidden, or the URL has no GET.
    Unavailable,
}

/// Who made the resource that a create finds at its URL.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::call) enum Owner {
    /// It shows what we sent, and is new.
    Us,
    /// It was there before the call.
    Earlier,
    /// It has other values than we sent.
    Other,
    /// It is new, but does not show all that we sent.
    ProbablyUs,
    Unclear,
}

/// When the first attempt that matters was sent, by the server's clock.
///
/// `Date` has only whole seconds, and is stamped at some point in the round trip.
pub(in crate::call) struct SentAt {
    pub(in crate::call) earliest: SystemTime,
    /// Our own clock's reading if that agrees with the server's, and otherwise the earliest.
    pub(in crate::call) likely: SystemTime,
    pub(in crate::call) latest: SystemTime,
}

pub(in crate::call) fn classify(call: &mut Invocation<'_>, read: &Response) -> Read {
    let status = read.status();
    let found = match status {
        _ if status.is_success() && read.damage().is_none() => Read::Present,
        _ if status.is_success() => Read::Failed,
        StatusCode::NOT_IMPLEMENTED => Read::Unavailable,
        _ if call.cx.is_absent(read) => Read::Absent,
        _ if call.is_transient(read) => return Read::Transient,
        StatusCode::UNAUTHORIZED => return Read::Failed,
        _ => Read::Unavailable,
    };
    call.history.read_error = None;
    found
}

pub(in crate::call) fn sent_at(call: &Invocation<'_>, read: &Response) -> Option<SentAt> {
    let state = &call.retries;
    let date = read.time(DATE).filter(|_| !state.is_doubt_undated)?;
    let sent_at = state.in_doubt_since.unwrap_or_default();
    let since = call.timer.now() - sent_at;
    let earliest = date.checked_sub(since)?;
    let latest = date
        .checked_add(SECOND)?
        .checked_sub(call.sent_at - sent_at)?;
    let own = (call.cx.settings.wall_clock)().checked_sub(since);
    let likely = own
        .filter(|it| (earliest..=latest).contains(it))
        .unwrap_or(earliest);
    Some(SentAt {
        earliest,
        likely,
        latest,
    })
}

/// When the resource was made. Of a stored file, that is when its present content was written.
pub(in crate::call) fn created_at(call: &Invocation<'_>, read: &Response) -> Option<SystemTime> {
    let of_file = || read.time(LAST_MODIFIED).filter(|_| call.cx.is_download);
    call.conventions.creation_time(read.json()).or_else(of_file)
}

/// All that the call writes, and all that `read` shows. Each is null unless it is a resource. An
/// upload may be large, so the call's body is parsed only if there is something to compare it with.
pub(in crate::call) fn written_and_read(
    call: &Invocation<'_>,
    read: &Response,
) -> (WrittenFields, Value) {
    let (cx, resource) = (&call.cx, read.whole_json().filter(Value::is_object));
    let body = (resource.as_ref()).and_then(|_| serde_json::from_slice(cx.call.bytes()).ok());
    let written = body.and_then(|it| (cx.tables.written_fields)(cx, it));
    (written.unwrap_or_default(), resource.unwrap_or_default())
}

/// Taking a stranger's resource for ours is a false success, since the next destroy deletes it.
pub(in crate::call) fn owner(call: &Invocation<'_>, read: &Response) -> Owner {
    let seen = call.retries.seen;
    let times = created_at(call, read).zip(sent_at(call, read));
    let age =
        times.map(|(created, sent)| sent.earliest.duration_since(created).unwrap_or_default());
    // A read that found nothing may have lagged, but not by this much.
    let slack = if seen == Seen::Absent {
        times::LONGEST_LAG
    } else {
        times::CREATION_SLACK
    };
    let was_there = seen == Seen::Present && call.must_be_new();
    if was_there || age.is_some_and(|it| it > slack) {
        return Owner::Earlier;
    }
    let is_new = seen == Seen::Absent || age.is_some_and(|it| it <= SECOND);
    let shown = match written_and_read(call, read) {
        (written, read) if written.resource.is_object() => {
            compare::shows_resource(&written.resource, &read)
        }
        // A token that is followed has no body to compare.
        _ if matches!(call.cx.call.body, Payload::Bytes([])) && !call.cx.options.follows => {
            Shown::All
        }
        _ => Shown::CannotTell,
    };
    match (shown, is_new) {
        (Shown::Differs, _) => Owner::Other,
        (Shown::All, true) => Owner::Us,
        (Shown::CannotTell, true) => Owner::ProbablyUs,
        (_, false) => Owner::Unclear,
    }
}

/// How ready the target is, and the word for its state.
pub(in crate::call) fn readiness(
    call: &Invocation<'_>,
    read: &Response,
) -> (ResourceState, Status) {
    let link = call.target().unwrap_or(Link::SAME_PATH);
    clouds::readiness(&call.cx, &link, read)
}

/// Waits for the work that a read shows on the target, and then reads it again.
pub(in crate::call) fn wait_for_work(call: &mut Invocation<'_>, status: Status) -> Transition {
    call.set_status(status);
    call.timer.end_grace();
    Transition::Stay(call.timer.next_poll(Reason::Awaiting))
}

/// A read shows that the write has taken effect, so it stands in for the write's own response.
pub(in crate::call) fn adopt(call: &mut Invocation<'_>, read: Box<Response>) -> Transition {
    let (readiness, status) = readiness(call, &read);
    let target = call.target().filter(|_| !call.returns_operation());
    let Some(target) = target else {
        return Transition::unknown("the write took effect, but its operation cannot be found");
    };
    if call.must_be_new() {
        call.history.resource = Some(target.clone());
    }
    match readiness {
        _ if call.awaits_state() => {
            call.set_status(status);
            call.hold(*read);
            call.read_next(
                Phase::Confirm(Box::new(Confirm::new(target, Returns::Read))),
                None,
            )
        }
        // Its operation is still at work. A job is not waited for, as after any other response.
        ResourceState::Running if is_provisioning(&status) => wait_for_work(call, status),
        _ => work::conclude(call, read, Some(&target)),
    }
}

/// Whether a state word is a resource's while it is written, rather than a job's while it runs.
pub(in crate::call) fn is_provisioning(status: &Status) -> bool {
    let word = status.word.as_deref().unwrap_or_default().to_lowercase();
    !["running", "queued", "scheduled", "active"]
        .iter()
        .any(|it| word.contains(it))
}
