//! The machine's next action: whether a request is due, and whether it may be made.

use http::Method;

use super::Machine;
use crate::call::io::{Action, Wait};
use crate::call::state::{Effect, Ending, Phase, Redelivery, Transition};
use crate::clouds::Idempotence;
use crate::model::{Class, ErrorKind, Moment, Reason, times};

impl Machine<'_> {
    /// Makes the request that is due, or waits for it, or ends the call if it cannot be made in
    /// time.
    pub(super) fn next_action(&mut self) -> Action {
        let is_unsafe = self.has_unsafe_write_ahead();
        let (timer, no_wait) = (&mut self.call.timer, self.call.cx.options.no_wait);
        let latest = match is_unsafe {
            true => timer.final_write_at(),
            false => timer.final_request_at(),
        };
        // A reservation is for a later step, which has a deadline of its own.
        let is_reserved = no_wait && timer.state().reason == Reason::Paced;
        if !is_reserved && timer.bring_forward_to(latest) {
            self.stop_watching();
        }
        let (now, timer) = (self.now(), &self.call.timer);
        let until = timer.state().due.max(now);
        let is_late = until >= timer.deadline() || (is_unsafe && timer.is_too_late_to_write(until));
        if let Some(transition) = self.obstacle(if is_late && !no_wait { now } else { until }) {
            return self.apply(transition);
        }
        self.prepare_attempt(until);
        let timer = &self.call.timer;
        // A step leaves what it has no time for to the next, unless it was given no time at all.
        if is_late && (!no_wait || timer.allowance().is_zero()) {
            self.apply(Transition::OutOfTime)
        } else if until > now || is_late {
            Action::Wait(Wait {
                until,
                not_before: timer.state().not_before,
                reason: timer.state().reason,
                purpose: self.phase.purpose(),
                latest,
            })
        } else {
            match self.request(latest) {
                Ok(request) => Action::Send(request),
                Err(error) => self.apply(error.into()),
            }
        }
    }

    /// Whether the call has yet to be accepted, and is a write that cannot simply be repeated.
    fn has_unsafe_write_ahead(&self) -> bool {
        self.call.cx.is_write()
            && !self.phase.is_accepted()
            && self.call.idempotence != Idempotence::Safe
    }

    pub(super) fn stop_watching(&mut self) {
        if matches!(self.phase, Phase::Watch(_)) {
            self.phase = Phase::Send;
        }
    }

    /// Why the call must not make the request that is due `at` that time, if it must not.
    fn obstacle(&mut self, at: Moment) -> Option<Transition> {
        let (options, call) = (self.options(), &mut self.call);
        match &self.phase {
            Phase::Poll(poll)
                if options.follows && poll.operation.source().protocol.polls_do_the_work() =>
            {
                return Some(Transition::unknown(
                    "the work goes on only while it is polled by writing",
                ));
            }
            Phase::Send | Phase::CheckTarget | Phase::Watch(_) if call.cx.is_write() => {}
            _ if options.creates && !call.cx.is_write() => return Some(not_a_create()),
            _ => return None,
        }
        let is_first = call.retries.attempts == 0 && !options.follows;
        let stop = if options.creates && !matches!(*call.cx.call.method, Method::PUT | Method::POST)
        {
            return Some(not_a_create());
        } else if call.timer.hints().is_overtaken {
            return Some(call.would_undo(
                Class::Stale,
                "a later write of this client has overtaken this one, so it is not sent",
            ));
        } else if !is_first && !call.may_resend() {
            "the call is not to be sent again"
        } else if call.redelivery(at) == Redelivery::Never {
            "the write may have been sent, and it is not safe to send it again"
        } else {
            return None;
        };
        // A read may yet show what an earlier attempt of a create has done.
        let may_tell =
            call.is_create() && call.retries.effect() != Effect::No && call.can_read_leftover();
        Some(if may_tell {
            call.read_leftover(None)
        } else {
            Transition::fail(stop)
        })
    }

    /// Gives the attempt that is due `at` that time its key, and puts any read that it needs first.
    fn prepare_attempt(&mut self, at: Moment) {
        let call = &mut self.call;
        if !matches!(self.phase, Phase::Send) || call.cx.call.is_read() {
            return;
        }
        // A key cannot make safe an attempt that has left without one.
        if call.retries.key.is_none() && !call.retries.is_in_doubt() && call.may_resend() {
            let key = call.conventions.idempotency_key(&call.cx);
            if key.is_some_and(|it| it.own.is_none() && it.add(&call.cx.call, "key").is_some()) {
                // From the system's randomness, since two equal keys would drop a write.
                call.retries.key = Some(uuid::Uuid::new_v4().to_string().into());
            }
        }
        // A queue or a rate limit may have held the attempt since its read. That is made again
        // only once, since the attempt loses its turn by it.
        let is_old = (call.check.at).is_some_and(|it| call.timer.now() > it + times::CHECK_LIFE);
        if is_old && !call.check.is_repeated && call.retries.is_in_doubt() {
            (call.check.is_done, call.check.is_repeated) = (false, true);
        }
        if call.needs_check(at) {
            call.timer.start_polling();
            self.phase = Phase::CheckTarget;
        }
    }
}

fn not_a_create() -> Transition {
    Transition::End(Ending::Error(
        ErrorKind::Usage,
        "a create must be a PUT, or a POST that writes",
    ))
}
