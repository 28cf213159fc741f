//! The machine's next action: whether a request is due, whether it may be made, and what it is.

use std::time::Duration;

use super::Machine;
use crate::call::io::{Action, FollowUp, Request, Wait};
use crate::call::phases::send;
use crate::call::state::{Phase, Transition};
use crate::clouds::Idempotence;
use crate::http::{Buffering, Payload, ProtocolError};
use crate::model::{Class, Mode, Moment, Reason, Repeat};
use crate::protocols::Context;

/// In bytes a second. No response can come while the body is still being sent.
const SLOWEST_UPLOAD: usize = 16 * 1024;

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
        // A step leaves what it has no time for to the next, unless it was given no time at all.
        if self.may_repeat_unsafe_write() {
            let why = "the write may have been sent, and it is not safe to send it again";
            self.apply(Transition::unknown(why))
        } else if is_late && (!no_wait || timer.allowance().is_zero()) {
            self.apply(Transition::OutOfTime)
        } else if self.has_key_expired_by(until) {
            let why = "the cloud may have forgotten the idempotency key, so it is not sent again";
            self.apply(Transition::unknown(why))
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
            && self.call.idempotence() != Idempotence::Safe
    }

    pub(super) fn stop_watching(&mut self) {
        if matches!(self.phase, Phase::Watch(_)) {
            self.phase = self.call.resend_phase();
        }
    }

    /// This is so for a token that was made just before the write left.
    fn may_repeat_unsafe_write(&self) -> bool {
        self.call.retries.is_in_doubt()
            && !self.phase.is_accepted()
            && (self.call.idempotence() == Idempotence::Unsafe
                || self.call.cx.options.repeat == Some(Repeat::Never))
    }

    /// Whether an attempt at `due` would come too long after one in doubt to be known as a repeat.
    fn has_key_expired_by(&self, due: Moment) -> bool {
        let first = (self.retries().in_doubt_since).filter(|_| matches!(self.phase, Phase::Send));
        first.is_some_and(|first| {
            matches!(self.call.idempotence(), Idempotence::Keyed(life) if due > first + life || self.retries().is_doubt_undated)
        })
    }

    fn request(&self, latest: Moment) -> Result<Request, ProtocolError> {
        let Context { call, settings, .. } = &self.call.cx;
        let (conventions, follow_up) = (self.call.conventions, self.follow_up()?);
        let method = follow_up.as_ref().map_or(call.method, |it| &it.method);
        let is_upload = match call.body {
            Payload::Bytes(bytes) => bytes.len() > settings.max_body,
            Payload::Stream => true,
        };
        // Under the poll-only preset, a retry layer inside may be doing the waiting.
        let may_be_slow = is_upload || settings.mode == Some(Mode::PollOnly);
        let upload_time = Duration::from_secs((call.bytes().len() / SLOWEST_UPLOAD) as u64);
        let last_error = match self.phase {
            Phase::Send => &self.history().refusal,
            _ => &self.history().read_error,
        };
        Ok(Request {
            purpose: self.phase.purpose(),
            bucket: conventions.bucket(call, method),
            throttled_by: (last_error.as_ref())
                .filter(|it| it.class() == Class::Throttled)
                .and_then(|_| conventions.service_limit(call, method)),
            is_reserved: self.call.timer.state().reason == Reason::Paced,
            latest,
            timeout: match self.phase {
                Phase::Send if may_be_slow => Duration::MAX,
                Phase::Send => settings.attempt_timeout.saturating_add(upload_time),
                _ => settings.attempt_timeout,
            },
            buffering: match self.phase {
                Phase::Send => send::buffering(&self.call),
                // The result of an action may be a download.
                Phase::Fetch(_) => Buffering::Json,
                _ => Buffering::Always,
            },
            follow_up,
        })
    }

    /// The next request, unless that is the call itself.
    fn follow_up(&self) -> Result<Option<Box<FollowUp>>, ProtocolError> {
        let Context { call, settings, .. } = &self.call.cx;
        let Some((method, link)) = self.phase.follow_up(&self.call.cx) else {
            return Ok(None);
        };
        let (url, mut headers) = (link.url(call, &settings.trusted)?, call.poll_headers());
        // Some servers refuse a POST that does not state its length.
        if !method.is_safe() {
            headers.insert(http::header::CONTENT_LENGTH, 0.into());
        }
        Ok(Some(Box::new(FollowUp {
            method,
            url,
            headers,
        })))
    }
}
