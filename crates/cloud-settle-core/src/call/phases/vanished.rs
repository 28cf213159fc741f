//! The phase in which a write's target is read because its operation no longer can be.
//!
//! The cloud has accepted the write, so it is never sent again.

use crate::call::decide;
use crate::call::decide::evidence::{self, Owner, Read};
use crate::call::state::{Invocation, Phase, Poll, Transition};
use crate::http::Response;
use crate::model::Reason;
use crate::protocols::End;
use crate::readiness::ResourceState;
use crate::readiness::compare::Shown;

pub(super) const UNREADABLE: &str = "the call was accepted, but its operation cannot be read";

pub(super) fn on_response(
    poll: &Poll,
    call: &mut Invocation<'_>,
    read: Box<Response>,
) -> Transition {
    // The error to report is the operation's, whatever this read gets.
    let error = call.history.read_error.clone();
    let found = evidence::classify(call, &read);
    let (readiness, status) = evidence::readiness(call, &read);
    let is_at_work =
        status.is_deleting() || (readiness == ResourceState::Running && !call.cx.deletes());
    let deleted = call.cx.deletion(&read).filter(|_| call.cx.deletes());
    match (found, deleted) {
        (Read::Present | Read::Absent, Some(outcome)) => {
            return decide::on_end(call, End::Deleted(outcome), read, None);
        }
        (Read::Transient, _) => return poll_again(poll, call),
        (Read::Present, _) if is_at_work => {
            call.set_status(status);
            return poll_again(poll, call);
        }
        (Read::Present, _) if shows_success(call, &read) => return evidence::adopt(call, read),
        _ => {}
    }
    call.history.read_error = error;
    Transition::unknown(UNREADABLE)
}

fn shows_success(call: &Invocation<'_>, read: &Response) -> bool {
    if call.must_be_new() || call.is_create() {
        // The cloud accepted the create, so the name was free.
        return !call.cx.deletes()
            && !matches!(evidence::owner(call, read), Owner::Earlier | Owner::Other);
    }
    let (written, resource) = evidence::written_and_read(call, read);
    call.cx.call.is_upsert()
        && written.shown_by(&resource) == Shown::All
        && !written.would_erase(&call.cx.call, &resource)
}

/// The operation may yet come back. If the next poll fails too, the target is read again.
pub(super) fn poll_again(poll: &Poll, call: &mut Invocation<'_>) -> Transition {
    call.timer.use_up_grace();
    Transition::Enter(
        Phase::Poll(Box::new(poll.clone())),
        call.timer.next_poll(Reason::Awaiting),
    )
}
