//! The ways in which a call ends.

use std::mem;

use http::StatusCode;

use super::{Action, Machine, state::Phase};
use crate::cloud::Idempotence;
use crate::failure::Breach;
use crate::{Answer, Caveat, Class, ErrorKind, Failure, Outcome, Report};

/// A call that ends with a response.
#[derive(Debug)]
pub struct Finished {
    /// The response.
    pub reply: Reply,
    /// What the call took.
    pub report: Report,
    /// Set if the response is a refusal, which `.settle()` turns into this error.
    pub refusal: Option<Box<Failure>>,
}

/// The response that a call ends with.
#[derive(Debug)]
pub enum Reply {
    /// An answer. If its content is not whole, it is the last that the driver gave.
    Answer(Box<Answer>),
    /// The answer came in an earlier invocation, and only its status is left.
    Status(StatusCode),
}

impl Machine<'_> {
    pub(super) fn succeed(&mut self, answer: Box<Answer>, outcome: Outcome) -> Action {
        self.finish(Reply::Answer(answer), Some(outcome), None)
    }

    pub(super) fn succeed_with_held(&mut self, outcome: Outcome) -> Action {
        let reply = match self.held.take() {
            Some(held) => Reply::Answer(held.into_answer()),
            None => {
                self.add_caveat(Caveat::StatusOnly);
                let status = self.state.held_status.map(StatusCode::from_u16);
                Reply::Status(status.and_then(Result::ok).unwrap_or_default())
            }
        };
        self.finish(reply, Some(outcome), None)
    }

    /// Hands a refusal back as it came.
    pub(super) fn hand_back(&mut self, answer: Box<Answer>, why: &'static str) -> Action {
        self.keep_body(Some(&answer));
        let refusal = self.failure(ErrorKind::Failed, why);
        self.finish(Reply::Answer(answer), None, Some(refusal))
    }

    pub(super) fn hand_back_stray(&mut self, answer: Box<Answer>) -> Action {
        let refusal = self.failure(ErrorKind::Protocol, Breach::Redirect.explain());
        self.finish(Reply::Answer(answer), None, Some(refusal))
    }

    fn finish(
        &mut self,
        reply: Reply,
        outcome: Option<Outcome>,
        refusal: Option<Box<Failure>>,
    ) -> Action {
        if self.body_spent {
            self.add_caveat(Caveat::SentOnce);
        }
        let report = Report {
            outcome,
            attempts: self.state.attempts,
            polls: self.state.polls,
            elapsed: self.elapsed(),
            request_ids: mem::take(&mut self.request_ids),
            caveats: mem::take(&mut self.state.caveats),
        };
        Action::Finish(Ok(Finished {
            reply,
            report,
            refusal,
        }))
    }

    pub(super) fn fail(&mut self, kind: ErrorKind, why: &'static str) -> Action {
        Action::Finish(Err(self.failure(kind, why)))
    }

    pub(super) fn unknown(&mut self, why: &'static str) -> Action {
        self.fail(ErrorKind::Unknown, why)
    }

    pub(super) fn broken(&mut self, breach: Breach) -> Action {
        self.fail(ErrorKind::Protocol, breach.explain())
    }

    pub(super) fn pending(&mut self) -> Action {
        let reason = self.state.reason;
        let mut failure = self.failure(ErrorKind::Pending, reason.explain());
        failure.said = self.state.cause(reason).cloned().map(Box::new);
        failure.token.get_or_insert_with(|| self.token());
        failure.pending = Some((reason, self.state.due - self.now));
        Action::Finish(Err(failure))
    }

    /// Ends the call because its next request cannot be made before the deadline.
    pub(super) fn out_of_time(&mut self) -> Action {
        let may_duplicate = self.state.doubt.is_some() && self.idempotence() != Idempotence::Safe;
        let why = match self.state.phase {
            Phase::Fetch { .. } => {
                self.add_caveat(Caveat::ResultUnread);
                return self.succeed_with_held(Outcome::Succeeded);
            }
            Phase::Confirm(_) if self.goal().is_none() => return self.unconfirmed(),
            Phase::Send | Phase::Watch { .. } if may_duplicate => {
                return self.unknown("the deadline came, and an attempt may have taken effect");
            }
            _ if self.state.floor >= self.deadline && self.now < self.deadline => {
                "the cloud asks for a wait that ends past the deadline"
            }
            Phase::Poll(_) => "the operation did not end before the deadline",
            _ if self.state.reason == crate::Reason::Awaiting => {
                "the resource did not reach the awaited state before the deadline"
            }
            _ => "the call did not get through before the deadline",
        };
        self.fail(ErrorKind::TimedOut, why)
    }

    fn failure(&self, kind: ErrorKind, why: &'static str) -> Box<Failure> {
        let state = &self.state;
        let last = state.read_error.as_ref().or(state.refusal.as_ref());
        let said = match kind {
            // An earlier refusal has nothing to do with an answer that cannot be followed.
            ErrorKind::Protocol => None,
            ErrorKind::TimedOut if last.is_some_and(|it| it.class() == Class::Transport) => {
                (state.last_heard.as_ref().or(state.refusal.as_ref())).or(last)
            }
            _ => last,
        };
        Box::new(Failure {
            call: self.cx.call.to_string().into(),
            said: said.cloned(),
            last_state: state.status.word.clone(),
            report: Report {
                outcome: None,
                attempts: state.attempts,
                polls: state.polls,
                elapsed: self.elapsed(),
                request_ids: self.request_ids.clone(),
                caveats: state.caveats.clone(),
            },
            // Only then would the same call, made afresh, do its work a second time.
            token: state.was_accepted().then(|| self.token()),
            is_open: self.cx.is_write()
                && (state.is_open() || matches!(kind, ErrorKind::Unknown | ErrorKind::Protocol)),
            ..Failure::new(kind, why)
        })
    }

    /// Lets the error that the call is about to end with show the body that it came in.
    pub(super) fn keep_body(&mut self, answer: Option<&Answer>) {
        if let Some(said) = &mut self.state.refusal {
            said.body = answer.map(|answer| answer.bytes.clone());
        }
    }

    pub(super) fn add_caveat(&mut self, caveat: Caveat) {
        if !self.state.caveats.contains(&caveat) {
            self.state.caveats.push(caveat);
        }
    }
}
