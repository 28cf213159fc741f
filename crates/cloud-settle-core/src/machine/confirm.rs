//! Reading a resource: as the caller's own call, to confirm a delete, or to await a state.

use http::StatusCode;

use super::{Action, Machine, state::Phase};
use crate::operation::{End, Status};
use crate::options::Goal;
use crate::rules::{self, Said};
use crate::{Answer, Caveat, ErrorKind, Meaning, Outcome, Reason, soft_delete};

/// What one read of the resource comes to.
enum Finding {
    Met(Outcome),
    NotYet,
    Failed,
    Unreadable(End),
}

impl Machine<'_> {
    /// The answer to the caller's own read: 2xx, or a 404 that means gone.
    pub(super) fn on_read(&mut self, answer: Box<Answer>) -> Action {
        match self.examine(&answer, self.goal().unwrap_or(&Goal::Done)) {
            Finding::Met(outcome) => self.succeed(answer, outcome),
            Finding::Failed => self.resource_failed(&answer),
            Finding::Unreadable(end) => self.on_end(end, answer, None),
            Finding::NotYet => {
                self.heed(&answer);
                self.state.phase = Phase::Send;
                self.state.resends = 0;
                self.state.patience = Default::default();
                self.state.refusal = None;
                self.poll_later(Reason::Awaiting)
            }
        }
    }

    /// A read of the resource after a write has succeeded.
    pub(super) fn on_resource(&mut self, answer: Box<Answer>) -> Action {
        self.heed(&answer);
        if !answer.status().is_success() && !rules::is_absent(&self.cx, &answer) {
            return self.on_resource_refused(&answer);
        }
        self.state.read_error = None;
        let is_delete = self.cx.call.is_delete();
        match self.examine(&answer, self.goal().unwrap_or(&Goal::Gone)) {
            // The write's caller must not be handed the 404 that confirms it.
            Finding::Met(outcome) if is_delete || outcome == Outcome::Gone => {
                self.succeed_with_held(outcome)
            }
            Finding::Met(outcome) => self.succeed(answer, outcome),
            Finding::Failed => self.resource_failed(&answer),
            Finding::NotYet if self.goal().is_some() || self.state.status.is_deleting() => {
                self.state.grace_ends = None;
                self.poll_later(Reason::Awaiting)
            }
            // Nobody asked for this wait, so a marker that never shows does not hold the call up.
            Finding::NotYet => self.read_within_grace(Reason::Awaiting),
            Finding::Unreadable(_) => self.read_within_grace(Reason::ReadFailed),
        }
    }

    fn on_resource_refused(&mut self, answer: &Answer) -> Action {
        let is_delete = self.cx.call.is_delete();
        if self.is_transient(answer) {
            return self.confirm_again();
        }
        let complaint = self.cx.dialect.complaint(answer);
        match answer.status() {
            _ if is_delete && self.cx.dialect.hides_absence(&complaint) => {
                self.succeed_with_held(Outcome::Gone)
            }
            StatusCode::UNAUTHORIZED => self.read_within_grace(Reason::ReadFailed),
            StatusCode::FORBIDDEN if !is_delete => self.read_within_grace(Reason::ReadFailed),
            _ => self.unconfirmed(),
        }
    }

    /// Reads the resource again after a transient failure, for as long as the caller would want.
    pub(super) fn confirm_again(&mut self) -> Action {
        match self.goal() {
            Some(_) => self.read_again(),
            None => self.read_within_grace(Reason::ReadFailed),
        }
    }

    fn read_within_grace(&mut self, reason: Reason) -> Action {
        let again = self.within_grace(reason);
        again.unwrap_or_else(|| self.unconfirmed())
    }

    /// The write has succeeded, and the resource will not say more.
    pub(super) fn unconfirmed(&mut self) -> Action {
        if !self.cx.call.is_delete() {
            return self.unknown("the write succeeded, but the resource cannot be read");
        }
        // The 404 followed a lost attempt, so it may as well stand for "retained".
        if self.state.held_status == Some(StatusCode::NOT_FOUND.as_u16()) {
            return self
                .unknown("the resource is deleted, but no read shows whether it is retained");
        }
        self.add_caveat(Caveat::Unconfirmed);
        self.succeed_with_held(Outcome::Succeeded)
    }

    fn examine(&mut self, read: &Answer, goal: &Goal) -> Finding {
        let is_present = read.status() != StatusCode::NOT_FOUND;
        let retained = is_present.then(|| soft_delete::in_read(&self.cx, read));
        // It stays so for days or weeks, so it ends every wait.
        if let Some(Some(retained)) = retained {
            return Finding::Met(Outcome::SoftDeleted(retained));
        }
        let found = Finding::Met(if is_present {
            Outcome::Succeeded
        } else {
            Outcome::Gone
        });
        if matches!(goal, Goal::Done) {
            return found;
        }
        let (meaning, status) = if is_present {
            self.cx.dialect.readiness(&self.cx, read)
        } else {
            (Meaning::Running, Status::default())
        };
        self.set_status(status);
        let unseen = is_present.then(|| End::if_unseen(read)).flatten();
        match (goal, unseen) {
            (Goal::Gone, _) if !is_present => found,
            (Goal::Ready | Goal::Custom(_), Some(end)) => Finding::Unreadable(end),
            (Goal::Ready, _) if meaning == Meaning::Succeeded => found,
            (Goal::Ready, _) if meaning == Meaning::Failed => Finding::Failed,
            (Goal::Custom(test), _) if test(is_present.then(|| read.json())) => found,
            _ => Finding::NotYet,
        }
    }

    fn resource_failed(&mut self, read: &Answer) -> Action {
        let complaint = self.cx.dialect.complaint(read);
        let ruling = rules::classify(&self.cx, &complaint, None);
        self.state.refusal = Some(Box::new(Said::new(&self.cx.call, &complaint, &ruling)));
        self.keep_body(Some(read));
        self.state.phase = Phase::Send;
        self.fail(ErrorKind::Failed, "the resource is in a failed state")
    }
}
