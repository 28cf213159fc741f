//! What is known of a write's effect, and what follows from that for another attempt.

use std::time::Duration;

use http::Method;
use http::header::IF_NONE_MATCH;

use super::{Delay, Ending, Invocation, Leftover, Phase, Seen, TargetCheck, Transition};
use crate::clouds::Idempotence;
use crate::clouds::writes::NewResource;
use crate::http::Link;
use crate::model::{Caveat, Class, Mode, Moment, Reason, Repeat};
use crate::resources::version_sent;

/// Whether a write may be delivered again, given what is in doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Redelivery {
    Allowed,
    /// A read of the target decides.
    AfterRead,
    Never,
}

impl Invocation<'_> {
    /// Notes that the attempt which left at `sent_at` may have taken effect.
    pub(crate) fn record_doubt(&mut self, sent_at: Moment) {
        self.retries.record_doubt(sent_at);
        self.history.add_caveat(Caveat::AnswerLost);
    }

    /// Ends a write whose repeat would undo another. Not even its slot makes it again.
    pub(crate) fn would_undo(&mut self, class: Class, why: &'static str) -> Transition {
        self.history.overrule_refusal(class, None, &self.cx.call);
        Transition::End(Ending::WouldUndo(why))
    }

    /// Goes on to see what a create has left. If that is nothing, it is sent again after `resend`.
    pub(crate) fn read_leftover(&mut self, resend: Option<Duration>) -> Transition {
        if resend.is_none() {
            self.timer.clear_retry_after();
        }
        self.timer.start_polling();
        let leftover = Leftover {
            resend,
            absent_reads: 0,
        };
        Transition::Enter(
            Phase::Leftover(Box::new(leftover)),
            Delay::none(Reason::Retrying),
        )
    }

    /// Whether the call is a `create()`, or follows the token of one.
    pub(crate) fn is_create(&self) -> bool {
        self.retries.is_create
    }

    /// Whether the write is only to make its resource, and never to replace it.
    pub(crate) fn must_be_new(&self) -> bool {
        let only_if_absent = self
            .cx
            .call
            .headers
            .get(IF_NONE_MATCH)
            .is_some_and(|it| it == "*");
        (self.is_create() && !self.cx.options.skips_existence_check)
            || only_if_absent
            || matches!(self.idempotence, Idempotence::Named | Idempotence::Guessed)
    }

    /// Whether the write may make a resource. One that was made from a read of it does not.
    pub(crate) fn may_create(&self) -> bool {
        let cx = &self.cx;
        self.is_create()
            || (cx.is_write()
                && self.conventions.new_resource(cx).is_some()
                && version_sent(&cx.call).is_none())
    }

    /// Whether the caller and the body allow another attempt.
    pub(crate) fn may_resend(&self) -> bool {
        // A read that waits for a state is a poll, and polls are always repeated.
        let is_waiter = !self.cx.is_write() && self.awaits_state();
        let is_forbidden = self.cx.options.repeat == Some(Repeat::Never)
            || self.cx.settings.mode == Some(Mode::PollOnly);
        !self.is_body_spent && (is_waiter || !is_forbidden)
    }

    /// Whether an attempt may leave at this time.
    pub(crate) fn redelivery(&self, at: Moment) -> Redelivery {
        let state = &self.retries;
        let Some(first) = state.in_doubt_since else {
            return Redelivery::Allowed;
        };
        let key_life = match self.idempotence {
            Idempotence::Keyed(life) => Some(life),
            _ => (state.key.as_ref())
                .and_then(|_| Some(self.conventions.idempotency_key(&self.cx)?.life)),
        };
        let can_read = !state.is_unreadable && self.target().is_some();
        match self.idempotence {
            _ if key_life.is_some_and(|it| !state.is_doubt_undated && at <= first + it) => {
                Redelivery::Allowed
            }
            _ if self.cx.options.repeat == Some(Repeat::Safe) => Redelivery::Allowed,
            Idempotence::Keyed(_) | Idempotence::Unsafe => Redelivery::Never,
            Idempotence::Conditional => Redelivery::Allowed,
            _ if can_read => Redelivery::AfterRead,
            Idempotence::Safe | Idempotence::Named => Redelivery::Allowed,
            Idempotence::Guessed | Idempotence::SetsValues => Redelivery::Never,
        }
    }

    /// Whether the target must be read before an attempt that is to leave at this time.
    pub(crate) fn needs_check(&self, at: Moment) -> bool {
        let state = &self.retries;
        let is_first = state.attempts == 0;
        // The cloud refuses a POST whose name is taken, but lets a PUT replace what is there.
        let may_take_over = self.is_create()
            && !self.cx.options.skips_existence_check
            && (is_first || self.cx.call.method == Method::PUT);
        let has_reason = may_take_over
            || state.target_check != TargetCheck::None
            || state.meant_changes.is_some()
            || self.redelivery(at) == Redelivery::AfterRead;
        // Some repeats, such as the first after a 500, need no read of the target. They do need one if this
        // client has since written one of the target's children, because the repeat could undo that.
        let has_unread_child = !is_first
            && !self.timer.hints().children.is_empty()
            && state.seen == Seen::Nothing
            && self.check.at.is_none();
        ((has_reason && !self.check.is_done) || has_unread_child)
            && !state.is_unreadable
            && self.target().is_some()
    }

    /// Whether a PUT that is refused as busy has yet to see what the other operation is doing.
    pub(crate) fn needs_inspection(&self) -> bool {
        let state = &self.retries;
        self.cx.call.method == Method::PUT
            && self.idempotence == Idempotence::Safe
            && (state.seen, state.is_unreadable) == (Seen::Nothing, false)
            && !self.must_be_new()
            && self.target().is_some()
    }

    /// Whether a read could show what a create has left.
    pub(crate) fn can_read_leftover(&self) -> bool {
        // A workflow sends each write once, and does its own reading.
        let may_read = self.is_create() || self.may_resend();
        may_read && !self.retries.is_unreadable && self.target().is_some()
    }

    /// Where the resource that the call writes is read, if that is known.
    pub(crate) fn target(&self) -> Option<Link> {
        let cx = &self.cx;
        match self.history.resource.clone() {
            _ if !cx.is_write() => None,
            Some(known) => Some(known),
            None if cx.call.is_action() => match self.conventions.new_resource(cx)? {
                NewResource::Named(link) | NewResource::Guessed(link) => Some(link),
                NewResource::Unnamed => None,
            },
            // A GET of a part, such as a blob's block or a queue's messages, reads something else.
            None if cx.is_download
                && (cx.call.parameter("comp").is_some()
                    || cx.call.segments().any(|it| it == "messages")) =>
            {
                None
            }
            None if cx.call.has_header("content-range") => None,
            None if cx.deletes() || self.is_create() => Some(self.conventions.resource(cx)),
            None => self.conventions.read_of_write(cx),
        }
    }
}
