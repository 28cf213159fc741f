//! The machine: it passes each input to the present phase, and turns the transition into an action.

mod ending;
mod long_poll;
mod next;
mod request;

use std::time::Duration;

use self::long_poll::LongPoll;
use crate::call::io::{Action, Input, InputKind, Output};
use crate::call::phases::send;
use crate::call::state::{
    Checkpoint, Delay, Invocation, Kept, LastCheck, Phase, Timer, Transition, Unexplained,
};
use crate::classify::ErrorSummary;
use crate::clouds::{self, Idempotence};
use crate::http::{Call, Content, Payload, RequestIds, Response, TransportError};
use crate::model::{Caveat, Moment, Options, Reason, Scope, Settings};
use crate::protocols::Context;
use crate::resources::{self, Resources};

/// Follows one invocation of one call.
#[derive(derive_more::Debug)]
#[debug("Machine({}, {phase:?})", self.call())]
pub struct Machine<'a> {
    phase: Phase,
    call: Invocation<'a>,
    /// The refusal that the driver has been asked about.
    unexplained: Option<Box<Unexplained>>,
    long_poll: LongPoll,
}

impl<'a> Machine<'a> {
    /// Sets up a call, afresh or `from` a checkpoint. Its first input is [`InputKind::Wake`].
    pub fn new(
        call: Call<'a>,
        settings: &'a Settings,
        options: &'a Options,
        mut from: Checkpoint,
        seed: u64,
    ) -> Self {
        let cx = clouds::context(call, settings, options);
        let is_overdue =
            (options.total_deadline).is_some_and(|it| from.now >= from.timer.tried_since + it);
        // An operation that is overdue is still polled, but an overdue write is not sent.
        let deadline = match is_overdue && !from.phase.is_accepted() {
            true => Duration::ZERO,
            false => options.deadline.unwrap_or(settings.deadline),
        };
        from.retries.is_create |= options.creates;
        let idempotence = clouds::idempotence(&cx);
        // A token can be forged, so its status word is cleaned like a server's.
        from.history.status = from.history.status.printable(&call);
        let call = Invocation {
            cx,
            idempotence,
            check: LastCheck {
                // An attempt that was given a time by a rate limit has had its read already. But a
                // write that is in doubt may have left since, just before a crash.
                is_done: matches!(from.phase, Phase::Send)
                    && from.timer.reason == Reason::Paced
                    && from.retries.attempts > 0
                    && !from.retries.is_in_doubt()
                    && idempotence != Idempotence::Guessed,
                ..LastCheck::default()
            },
            is_body_spent: false,
            conventions: clouds::conventions(cx.cloud),
            timer: Timer::new(from.timer, settings, from.now, deadline, seed),
            retries: from.retries,
            history: from.history,
            kept: Kept::default(),
            sent_at: from.now,
            event: None,
        };
        Self {
            phase: from.phase,
            call,
            unexplained: None,
            long_poll: LongPoll::Allowed,
        }
    }

    /// Brings the deadline forward to `limit` from the start, if it would come later.
    pub fn limit_deadline(&mut self, limit: Duration) {
        self.call.timer.limit_deadline(limit);
    }

    /// The next action, given what came of the last.
    pub fn handle(&mut self, input: Input) -> Output {
        self.call.timer.advance(input.now, input.hints);
        let transition = match input.kind {
            InputKind::Wake => None,
            InputKind::SkipBackoff => {
                self.stop_watching();
                // The queue has moved, so the refusal was one that passes.
                self.call.retries.patience.renew(input.now);
                Some(Transition::Stay(Delay::none(Reason::Retrying)))
            }
            InputKind::Postpone(delay) => Some(Transition::Stay(Delay(delay, Reason::Paced))),
            InputKind::Cause(cause) => {
                (self.unexplained.take()).map(|it| it.on_answer(&mut self.call, cause))
            }
            InputKind::Suspend(wait) => {
                let action = ending::pending(&self.phase, &mut self.call, wait);
                let event = None;
                return Output { action, event };
            }
            InputKind::Cancel {
                kind,
                why,
                is_in_flight,
            } => {
                let action =
                    ending::cancelled(&self.phase, &mut self.call, kind, why, is_in_flight);
                let event = None;
                return Output { action, event };
            }
            InputKind::LongPoll => {
                self.long_poll = LongPoll::Next;
                Some(Transition::Stay(Delay::none(Reason::Running)))
            }
            InputKind::Response { sent_at, response } if self.long_poll == LongPoll::Next => {
                self.count_request(sent_at);
                Some(self.on_long_poll(Some(response)))
            }
            InputKind::Redirected { sent_at, .. } | InputKind::TransportError { sent_at, .. }
                if self.long_poll == LongPoll::Next =>
            {
                self.count_request(sent_at);
                Some(self.on_long_poll(None))
            }
            InputKind::Response { sent_at, response } => {
                self.count_request(sent_at);
                self.call.timer.record_round_trip(sent_at);
                Some(self.on_response(response))
            }
            InputKind::Redirected { sent_at, response } => {
                self.count_request(sent_at);
                Some(match self.phase {
                    Phase::Send => send::on_redirected(&mut self.call, response),
                    _ => self.on_transport_error(TransportError::Redirected),
                })
            }
            InputKind::TransportError { sent_at, error } => {
                self.count_request(sent_at);
                Some(self.on_transport_error(error))
            }
        };
        let action = match transition {
            Some(transition) => self.apply(transition),
            None => self.next_action(),
        };
        // The event is kept back until the driver has said whether another call explains the refusal.
        let event = self.call.event.take_if(|_| self.unexplained.is_none());
        Output { action, event }
    }

    /// The call that this follows.
    pub fn call(&self) -> &Call<'a> {
        &self.call.cx.call
    }

    /// The call's own options.
    pub fn options(&self) -> &'a Options {
        self.call.cx.options
    }

    /// Whether the call has yet to make its first attempt.
    pub fn is_new_write(&self) -> bool {
        self.call.retries.attempts == 0
    }

    /// The time of the last input, or else of the checkpoint.
    pub fn now(&self) -> Moment {
        self.call.timer.now()
    }

    /// When this invocation must be over.
    pub fn deadline(&self) -> Moment {
        self.call.timer.deadline()
    }

    /// The resources that the call has to do with.
    pub fn resources(&self) -> Resources<'a> {
        Resources(self.call.cx)
    }

    /// The key by which an error would name the operation that is polled.
    pub fn operation_key(&self) -> Option<Scope> {
        let (_, link) = self.phase.follow_up(&self.call.cx)?;
        resources::operation_key(link.resource_path(self.call()).path)
    }

    /// Where the call stands now.
    pub fn checkpoint(&self) -> Checkpoint {
        self.call.checkpoint(&self.phase)
    }

    /// Whether the next request is a write before which the caller's token must be stored again. A
    /// token that is in doubt covers a repeat, except of a PATCH, whose wait for lagging reads starts
    /// afresh with each attempt.
    pub fn needs_token_stored(&self) -> bool {
        matches!(self.phase, Phase::Send)
            && self.call.cx.is_write()
            && (!self.call.retries.is_in_doubt()
                || self.call.idempotence == Idempotence::SetsValues)
    }

    /// Where the call would stand if its write left now, and no response ever came.
    pub fn checkpoint_in_flight(&self) -> Checkpoint {
        let mut checkpoint = self.checkpoint();
        checkpoint.retries.record_attempt();
        checkpoint.retries.record_doubt(checkpoint.now);
        // These were about the attempt before.
        (checkpoint.history.refusal, checkpoint.timer.reason) = (None, Reason::Retrying);
        checkpoint.history.add_caveat(Caveat::AnswerLost);
        checkpoint
    }

    /// The URL of the operation that is being followed, or else of the last one.
    pub fn operation(&self) -> Option<Box<str>> {
        self.call.operation(&self.phase)
    }

    /// The last error of the call itself, even if a later attempt has worked.
    pub fn last_refusal(&self) -> Option<&ErrorSummary> {
        self.call.history.refusal.as_deref()
    }

    /// Whether two deliveries of the call have the effect of one, however far apart they are.
    pub fn is_safe_to_repeat(&self) -> bool {
        self.call.idempotence == Idempotence::Safe && !self.call.is_create()
    }

    pub(crate) fn context(&self) -> &Context<'a> {
        &self.call.cx
    }

    pub(crate) fn request_ids(&self) -> &RequestIds {
        &self.call.kept.request_ids
    }

    fn count_request(&mut self, sent_at: Moment) {
        let call = &mut self.call;
        call.sent_at = sent_at;
        match self.phase {
            Phase::Send => {
                call.check = LastCheck::default();
                call.is_body_spent |= matches!(call.cx.call.body, Payload::Stream);
                call.retries.record_attempt();
            }
            _ => call.history.polls = call.history.polls.saturating_add(1),
        }
    }

    fn on_response(&mut self, response: Box<Response>) -> Transition {
        let (call, is_attempt) = (&mut self.call, matches!(self.phase, Phase::Send));
        (call.kept.request_ids).note(
            &response.head.headers,
            call.cx.tables.request_ids,
            is_attempt,
        );
        // Half a response to a read is of no use. To a write, its status still tells what happened.
        if response.content == Content::CutOff && !(is_attempt && call.cx.is_write()) {
            return self.on_transport_error(TransportError::Lost);
        }
        self.phase.on_response(call, response)
    }

    fn on_transport_error(&mut self, error: TransportError) -> Transition {
        self.phase.on_transport_error(&mut self.call, error)
    }

    fn apply(&mut self, transition: Transition) -> Action {
        let is_inspection = matches!(transition, Transition::Enter(Phase::Inspect(_), _));
        let delay = match transition {
            Transition::Stay(delay) => delay,
            Transition::Enter(phase, delay) => {
                self.call.kept.last_operation = self.operation();
                self.phase = phase;
                delay
            }
            Transition::Ask(unexplained, refusal) => {
                self.unexplained = Some(unexplained);
                return Action::Ask(refusal);
            }
            Transition::OutOfTime => {
                let transition = ending::out_of_time(&self.phase, &mut self.call);
                return self.apply(transition);
            }
            Transition::End(ending) => return ending::finish(&self.phase, &mut self.call, ending),
        };
        self.call.timer.schedule(delay);
        if is_inspection {
            self.call.timer.schedule_at_once();
        }
        self.next_action()
    }
}
