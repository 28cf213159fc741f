//! Answers to the call itself, and what follows when its work has ended.

use http::StatusCode;
use http::header::LOCATION;

use super::{Action, Event, Fault, Machine, state::Phase};
use crate::cloud::Idempotence;
use crate::failure::Breach;
use crate::operation::{End, Handover, Start};
use crate::options::Goal;
use crate::wire::{Content, Held, Link};
use crate::{Answer, Caveat, Half, Outcome, Reason, soft_delete};

impl Machine<'_> {
    pub(super) fn on_call_answer(&mut self, answer: Box<Answer>) -> Action {
        let status = answer.status();
        let is_write = self.cx.is_write();
        if status.is_success() || (status == StatusCode::NOT_MODIFIED && !is_write) {
            self.on_accepted(answer)
        } else if is_write && status.is_redirection() && answer.header(LOCATION).is_some() {
            // `error_for_status` lets a 3xx pass, so this one is not handed back.
            self.broken(Breach::Redirect)
        } else {
            self.heed(&answer);
            self.on_refusal(&self.cx.dialect.complaint(&answer), None, Some(answer))
        }
    }

    fn on_accepted(&mut self, answer: Box<Answer>) -> Action {
        // Only a 202 makes a read wait, on any cloud.
        if !self.cx.is_write() && answer.status() != StatusCode::ACCEPTED {
            return self.on_read(answer);
        }
        let start = match self.cx.dialect.start(&self.cx, &answer) {
            // Its headers name no operation, so the rest was all that could have told.
            Start::Ended(End::Done(_) | End::Broken(Breach::BrokenBody))
                if answer.content == Content::CutOff =>
            {
                return self.on_fault(Fault::Lost, self.now);
            }
            start => start,
        };
        let only_retries = self.cx.settings.half == Some(Half::Retry);
        match start {
            Start::Ended(End::Done(Handover::Answer)) if !self.cx.is_write() => {
                self.on_read(answer)
            }
            Start::Ended(End::Done(_)) if only_retries => self.succeed(answer, Outcome::Succeeded),
            _ if only_retries && answer.content != Content::CutOff => {
                self.succeed(answer, Outcome::Accepted)
            }
            Start::Ended(end) => {
                self.heed(&answer);
                self.on_end(end, answer, None)
            }
            Start::Follow(operation, status) => {
                self.heed(&answer);
                self.begin(Phase::Poll(operation));
                self.set_status(status);
                self.event = Some(Event::Accepted);
                self.hints.last_running = self.now;
                if self.cx.call.is_delete() {
                    self.hold(*answer);
                }
                self.poll_later(Reason::Running)
            }
        }
    }

    /// The work that the call started has ended, in `answer`, which came from `polled` or else is
    /// the call's own.
    pub(super) fn on_end(&mut self, end: End, answer: Box<Answer>, polled: Option<Link>) -> Action {
        match end {
            End::Done(handover) => self.on_done(handover, answer, polled),
            End::Removed(outcome) => self.succeed_with_held(outcome),
            End::Failed(complaint, status, again) => {
                self.set_status(status);
                self.on_failed_operation(&complaint, again, answer)
            }
            End::Broken(breach) => self.broken(breach),
        }
    }

    fn on_done(&mut self, handover: Handover, answer: Box<Answer>, polled: Option<Link>) -> Action {
        let cx = self.cx;
        let is_awaited = !matches!(self.goal(), None | Some(Goal::Done));
        let subject = (is_awaited && cx.is_write()).then(|| {
            if cx.call.is_upsert() || cx.call.is_delete() {
                Some(cx.dialect.resource(&cx))
            } else if let Handover::Resource(made) = &handover {
                Some(made.clone())
            } else {
                cx.dialect.subject(&cx, &answer)
            }
        });
        let (answer, result) = match handover {
            Handover::Answer => (answer, None),
            Handover::Json(json) => (answer.with_json(json), None),
            Handover::Resource(link) => (answer, Some((link, true))),
            Handover::Result(link) => (answer, Some((link, false))),
        };
        if cx.call.is_delete() {
            return self.on_deleted(answer, polled.as_ref());
        }
        match (subject, result) {
            (Some(Some(subject)), _) => {
                self.read_next(Phase::Confirm(subject), *answer, polled.as_ref())
            }
            (Some(None), _) => self.broken(Breach::NothingToRead),
            (None, Some((result, may_lag))) => {
                let fetch = Phase::Fetch {
                    result,
                    may_lag,
                    fallback: polled.clone(),
                };
                self.read_next(fetch, *answer, polled.as_ref())
            }
            (None, None) if cx.is_write() => self.succeed(answer, Outcome::Succeeded),
            (None, None) => self.on_read(answer),
        }
    }

    fn on_deleted(&mut self, answer: Box<Answer>, polled: Option<&Link>) -> Action {
        if let Some(retained) = soft_delete::in_delete(&self.cx, &answer) {
            return self.succeed(answer, Outcome::SoftDeleted(retained));
        }
        let confirms = match self.goal() {
            Some(goal) => !matches!(goal, Goal::Done),
            None => soft_delete::needs_confirming(&self.cx),
        };
        if confirms {
            let resource = self.cx.dialect.resource(&self.cx);
            self.read_next(Phase::Confirm(resource), *answer, polled)
        } else {
            self.succeed(answer, Outcome::Succeeded)
        }
    }

    /// The call's own 404, to a read or a delete.
    pub(super) fn on_absent(&mut self, answer: Box<Answer>) -> Action {
        if !self.cx.call.is_delete() {
            return self.on_read(answer);
        }
        // If a lost attempt did the deleting, some types answer 404 although they are retained.
        let may_be_retained = self.state.doubt.is_some() && soft_delete::needs_confirming(&self.cx);
        if may_be_retained && !matches!(self.goal(), Some(Goal::Done)) {
            let resource = self.cx.dialect.resource(&self.cx);
            self.read_next(Phase::Confirm(resource), *answer, None)
        } else {
            self.succeed(answer, Outcome::Gone)
        }
    }

    /// Goes on to a read that follows the work's success, holding `answer` meanwhile.
    fn read_next(&mut self, phase: Phase, answer: Answer, polled: Option<&Link>) -> Action {
        // A finished operation's `Retry-After` is about its own URL, and often a leftover.
        let next = super::next_link(&self.cx, &phase);
        if polled.zip(next).is_some_and(|(a, b)| !a.has_same_path(&b)) {
            self.state.floor = self.now;
        }
        self.hold(answer);
        self.begin(phase);
        // A write that finished at once must survive a dropped future too.
        self.event.get_or_insert(Event::Accepted);
        self.after(Default::default(), Reason::Awaiting)
    }

    pub(super) fn hold(&mut self, answer: Answer) {
        self.state.held_status = Some(answer.status().as_u16());
        self.held = Some(Box::new(Held::new(answer)));
    }

    pub(super) fn on_redirect(&mut self) -> Action {
        if matches!(self.state.phase, Phase::Send) && self.cx.is_write() {
            self.add_caveat(Caveat::AnswerLost);
            self.unknown("a redirect was followed, so the answer is not the write's")
        } else {
            self.broken(Breach::Redirect)
        }
    }

    pub(super) fn idempotence(&self) -> Idempotence {
        match self.cx.options.repeat {
            Some(crate::Repeat::Safe) => Idempotence::Safe,
            _ if self.cx.call.is_read() && self.cx.is_write() => Idempotence::Unsafe,
            _ => self.cx.dialect.idempotence(&self.cx.call),
        }
    }
}
