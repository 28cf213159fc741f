//! Following the call's own operation. Nothing that happens here sends the write again, but for
//! the operation's own failure.

use std::time::Duration;

use super::{Action, Event, Fault, Machine, state::Phase};
use crate::operation::{End, Reading, Status};
use crate::rules::{self, Ruling};
use crate::wire::Complaint;
use crate::{Answer, Class, Reason, Said, Verdict};

impl<'a> Machine<'a> {
    pub(super) fn on_poll(&mut self, answer: Box<Answer>) -> Action {
        self.heed(&answer);
        let is_refused = !answer.status().is_success();
        let may_pass = is_refused && self.is_transient(&answer);
        // A 5xx from `Location` may be the operation's own last word, but the wire cannot tell.
        if may_pass && is_outage(&answer) {
            return self.read_again();
        }
        let Phase::Poll(operation) = &mut self.state.phase else {
            return self.proceed();
        };
        let polled = operation.link(&self.cx);
        match operation.read(&self.cx, &answer) {
            Reading::Running(status) => {
                self.hints.last_running = self.sent_at;
                self.state.grace_ends = None;
                self.state.read_error = None;
                if status != Status::default() {
                    self.set_status(status);
                }
                self.poll_later(Reason::Running)
            }
            Reading::Elsewhere => self.after(Duration::ZERO, Reason::Running),
            Reading::Ended(end) => {
                let went_well = matches!(end, End::Done(_) | End::Removed(_));
                let took = went_well.then(|| self.hints.last_running - self.state.since);
                self.event = Some(Event::Ended { took });
                self.state.read_error = None;
                self.state.status = Status::default();
                self.on_end(end, answer, Some(polled))
            }
            Reading::Unreadable if may_pass => self.read_again(),
            Reading::DeadEnd if may_pass && self.cx.dialect.is_busy_to_polls() => self.read_again(),
            Reading::Unreadable => {
                let again = self.within_grace(Reason::ReadFailed);
                again.unwrap_or_else(|| self.step_down())
            }
            Reading::DeadEnd => self.step_down(),
        }
    }

    fn step_down(&mut self) -> Action {
        self.state.grace_ends = None;
        let has_lower = match &mut self.state.phase {
            Phase::Poll(operation) => operation.step_down(&self.cx),
            _ => false,
        };
        if has_lower {
            self.after(Duration::ZERO, Reason::ReadFailed)
        } else {
            self.unknown("the call was accepted, but its operation cannot be read")
        }
    }

    pub(super) fn set_status(&mut self, status: Status) {
        self.state.status = status.fit_to_print(&self.cx.call);
    }

    /// Takes note of a refused read, and tells whether time alone may mend it.
    pub(super) fn is_transient(&mut self, answer: &Answer) -> bool {
        self.heed(answer);
        let complaint = self.cx.dialect.complaint(answer);
        // GCP throttles with 403.
        self.note_read_error(&complaint, None).verdict == Verdict::Wait || is_outage(answer)
    }

    pub(super) fn note_read_error(&mut self, said: &Complaint, fault: Option<Fault>) -> Ruling<'a> {
        let ruling = rules::classify(&self.cx, said, fault);
        let replaced =
            self.state
                .read_error
                .replace(Box::new(Said::new(&self.cx.call, said, &ruling)));
        self.state.keep_for_timeout(replaced, fault);
        self.heed_complaint(said);
        if ruling.class == Class::Throttled {
            self.event = Some(self.throttled(said, Duration::from_secs(1)));
        }
        ruling
    }
}

fn is_outage(answer: &Answer) -> bool {
    matches!(answer.status().as_u16(), 408 | 429 | 500..)
}
