//! What the machine's next request is.

use std::time::Duration;

use http::Method;

use super::{LongPoll, Machine};
use crate::call::io::Request;
use crate::call::phases::send;
use crate::call::state::{Effect, Phase};
use crate::http::{Buffering, OwnedRequest, Payload, ProtocolError};
use crate::model::{Class, Mode, Moment, Reason};
use crate::protocols::Context;

/// In bytes a second. No response can come while the body is still being sent.
const SLOWEST_UPLOAD: usize = 16 * 1024;

impl Machine<'_> {
    pub(super) fn request(&self, latest: Moment) -> Result<Request, ProtocolError> {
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
            Phase::Send => &self.call.history.refusal,
            _ => &self.call.history.read_error,
        };
        let mut request = Request {
            purpose: self.phase.purpose(),
            bucket: conventions.bucket(call, method),
            throttled_by: (last_error.as_ref())
                .filter(|it| it.class() == Class::Throttled)
                .and_then(|_| conventions.service_limit(&self.call.cx, method)),
            is_reserved: self.call.timer.state().reason == Reason::Paced,
            latest,
            timeout: match self.phase {
                Phase::Send if may_be_slow => Duration::MAX,
                Phase::Send => settings.attempt_timeout.saturating_add(upload_time),
                _ => settings.attempt_timeout,
            },
            buffering: match self.phase {
                Phase::Send => send::buffering(&self.call),
                // Only the headers of a stored file are needed.
                _ if self.phase.reads_target() && self.call.cx.is_download => Buffering::Never,
                // The result of an action may be a download.
                Phase::Fetch(_) => Buffering::Json,
                _ => Buffering::Always,
            },
            follow_up,
        };
        if self.long_poll == LongPoll::Next {
            self.lengthen(&mut request);
        }
        Ok(request)
    }

    /// The next request, unless that is the call just as the caller made it.
    fn follow_up(&self) -> Result<Option<Box<OwnedRequest>>, ProtocolError> {
        let Context { call, settings, .. } = &self.call.cx;
        let target = self.phase.reads_target().then(|| self.call.target());
        let next = match target {
            Some(target) => Some((Method::GET, target.ok_or(ProtocolError::NothingToRead)?)),
            None => self.phase.follow_up(&self.call.cx),
        };
        let Some((method, link)) = next else {
            return Ok(self.attempt().map(Box::new));
        };
        let url = link.url(call, &settings.trusted)?;
        Ok(Some(Box::new(OwnedRequest::beside(call, method, url))))
    }

    /// The call with the key and the conditions that we add, if we add any.
    fn attempt(&self) -> Option<OwnedRequest> {
        let (call, state) = (&self.call, &self.call.retries);
        if let Some(key) = &state.key {
            return call
                .conventions
                .idempotency_key(&call.cx)?
                .add(&call.cx.call, key);
        }
        // Someone may take the name between our read and our PUT.
        let is_new = call.is_create()
            && call.must_be_new()
            && call.cx.call.method == Method::PUT
            && state.leftover != Effect::Yes;
        let only_if_absent = is_new.then(|| call.conventions.only_if_absent()).flatten();
        call.check
            .guard
            .as_ref()
            .or(only_if_absent.as_ref())?
            .add(&call.cx.call)
    }
}
