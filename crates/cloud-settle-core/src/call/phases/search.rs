//! The last step of a delete, for the types that read as 404 while they are retained: a search of
//! the cloud's records of deleted resources. The delete has worked, however this ends.

use http::StatusCode;

use crate::call::state::{Delay, Invocation, Phase, Transition};
use crate::clouds::records::{MAX_PAGES, retained};
use crate::http::{Link, Response};
use crate::model::{Caveat, Outcome, Reason, times};

pub(super) fn on_response(link: &Link, call: &mut Invocation<'_>, page: &Response) -> Transition {
    call.timer.record_retry_after(page);
    let Some(record) = call.cx.retention().map(|it| it.record) else {
        return end(call);
    };
    if !page.status().is_success() {
        return if !record.is_listed() && call.cx.is_absent(page) {
            not_found(call)
        } else if call.is_transient(page) && page.status() != StatusCode::NOT_IMPLEMENTED {
            retry(call)
        } else {
            give_up(call)
        };
    }
    call.history.read_error = None;
    let Some(body) = page.whole_json() else {
        return retry(call);
    };
    call.timer.end_grace();
    let searched = record.search(&call.cx, &body);
    match (searched.record, searched.next) {
        (Some(record), _) => Transition::succeed_with_held(Outcome::SoftDeleted(retained(record))),
        (None, None) => not_found(call),
        (None, Some(Ok(next))) if next != *link && call.history.polls < MAX_PAGES => {
            Transition::Enter(Phase::Search(Box::new(next)), Delay::none(Reason::Awaiting))
        }
        (None, Some(_)) => give_up(call),
    }
}

/// Reads the page again, unless the records have been unreadable for too long.
pub(super) fn retry(call: &mut Invocation<'_>) -> Transition {
    match call.timer.within_grace(Reason::ReadFailed) {
        Some(delay) => Transition::Stay(delay),
        None => give_up(call),
    }
}

/// The records cannot be read, so the resource may be retained.
pub(in crate::call) fn give_up(call: &mut Invocation<'_>) -> Transition {
    call.history.add_caveat(Caveat::Unconfirmed);
    end(call)
}

/// Searches again while the record may yet appear.
fn not_found(call: &mut Invocation<'_>) -> Transition {
    // These statuses say that there was nothing to delete, unless an earlier attempt deleted it.
    let status = call.history.held_status;
    let was_absent = matches!(status, Some(StatusCode::NO_CONTENT | StatusCode::NOT_FOUND))
        && call.retries.attempts == 1;
    let may_lag = !was_absent
        && call.timer.now() < call.timer.state().since + times::RECORD_LAG
        && !call.is_final_request();
    match call.search_phase(status).filter(|_| may_lag) {
        Some(phase) => Transition::Enter(phase, call.timer.next_poll(Reason::Awaiting)),
        None => end(call),
    }
}

/// Ends the delete as it would have ended without the search.
fn end(call: &Invocation<'_>) -> Transition {
    let is_seen_gone =
        call.awaits_state() || call.history.held_status == Some(StatusCode::NOT_FOUND);
    Transition::succeed_with_held(match is_seen_gone {
        true => Outcome::Gone,
        false => Outcome::Succeeded,
    })
}
