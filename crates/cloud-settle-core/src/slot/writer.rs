//! Making the slot that says how far a call has come.

use std::time::Duration;

use http::{Method, StatusCode};

use super::format::{self, ENVELOPE, Record, SlotState, StoredCall};
use super::{Slot, stored_url};
use crate::call::Failure;
use crate::clouds::{self, Idempotence};
use crate::http::{Call, text::clip};
use crate::model::{ErrorKind, Options, Repeat, Report, Settings, times};
use crate::token::{ResumeToken, fingerprint, unix_micros};

/// More than an error's `Display` shows, so that the text is the same when it is read back.
const MAX_MESSAGE: usize = 512;

/// Makes the slots for one call.
#[derive(Clone, derive_more::Debug)]
#[debug("SlotWriter(..)")]
pub struct SlotWriter {
    pub(super) call: StoredCall,
    repeat: Repeatable,
}

/// When a call may be made afresh.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Repeatable {
    /// It only reads, so not even its success is remembered.
    Read,
    /// After any failure.
    Always,
    /// After a failure that is known to have changed nothing.
    IfNotApplied,
    Never,
}

impl SlotWriter {
    pub(super) fn new(call: &Call<'_>, settings: &Settings, options: &Options) -> Self {
        let cx = clouds::context(*call, settings, options);
        Self {
            call: StoredCall {
                fingerprint: fingerprint(call),
                headers: Some(crate::http::content_digest(call)),
                method: call.method.to_string(),
                url: stored_url::store(call),
                failures: 0,
                is_read: !cx.is_write(),
            },
            repeat: match options.repeat {
                _ if !cx.is_write() => Repeatable::Read,
                Some(Repeat::Never) => Repeatable::Never,
                None if clouds::writes::runs_a_script(call) => Repeatable::IfNotApplied,
                _ if clouds::idempotence(&cx) == Idempotence::Safe && !options.creates => {
                    Repeatable::Always
                }
                _ => Repeatable::IfNotApplied,
            },
        }
    }

    pub(super) fn of_outdated(call: StoredCall) -> Self {
        Self {
            call,
            repeat: Repeatable::Never,
        }
    }

    /// `slot`, with what an earlier release did not record of its call, if it lacks that.
    pub(super) fn upgrade(&self, slot: &Slot) -> Option<Slot> {
        let record = slot.record().ok()?.filter(|it| it.call.headers.is_none())?;
        Some(seal(self.call.clone(), record.state))
    }

    /// Whether the call has failed before.
    pub fn has_failed(&self) -> bool {
        self.call.failures > 0
    }

    /// The slot of a call that carries on from `token`.
    pub fn pending(&self, token: &ResumeToken) -> Slot {
        let token = token
            .bound_to(self.call.fingerprint.clone())
            .unwrap_or_else(|_| token.clone());
        seal(self.call.clone(), SlotState::Pending(token.to_string()))
    }

    /// The slot of a call that has ended well.
    pub fn settled(&self, status: StatusCode, report: &Report) -> Slot {
        if self.repeat == Repeatable::Read {
            return Slot::default();
        }
        let (status, report) = (status.as_u16(), report.clone());
        seal(self.call.clone(), SlotState::Settled { status, report })
    }

    /// The slot that follows `last` for a call that has failed, and the time until that is tried
    /// again, if it ever is.
    pub fn failed(
        &self,
        last: &Slot,
        failure: &Failure,
        token: Option<&ResumeToken>,
        settings: &Settings,
    ) -> (Slot, Option<Duration>) {
        let may_start_afresh = match self.repeat {
            _ if failure.would_undo => false,
            Repeatable::Read | Repeatable::Always => true,
            Repeatable::IfNotApplied => !failure.may_have_taken_effect,
            Repeatable::Never => false,
        };
        // An operation that cannot be read may stay so, and is given up where a repeat is safe.
        let kept = token.filter(|_| failure.kind == ErrorKind::TimedOut || !may_start_afresh);
        // A fresh call would not read its target first, and so could undo a write or delete a newer
        // resource. Only a PUT whose operation has vanished is made afresh, since no read showed it.
        let is_in_doubt = may_start_afresh && failure.is_in_doubt();
        let in_doubt = match token
            .cloned()
            .or_else(|| last.token())
            .filter(|_| is_in_doubt)
        {
            Some(it) if it.is_in_doubt() => Some(it),
            Some(it) if self.call.method == Method::DELETE.as_str() => it.only_in_doubt(),
            _ => None,
        };
        let kept = kept.or(in_doubt.as_ref());
        let back_off =
            times::FIRST_SLOT_RETRY.saturating_mul(2_u32.saturating_pow(self.call.failures));
        let retry_in =
            (may_start_afresh || kept.is_some()).then_some(back_off.min(times::LONGEST_SLOT_RETRY));
        let failed = format::Failed {
            kind: failure.kind,
            why: failure.why.to_string(),
            error: failure.error.as_ref().map(|error| format::SlotError {
                status: error.status,
                codes: error.codes.clone(),
                class: error.class,
                rule: error.rule.clone(),
                message: error.message().map(|it| clip(it, MAX_MESSAGE).into()),
            }),
            last_state: failure.last_state.clone(),
            report: failure.report.clone(),
            may_have_taken_effect: failure.may_have_taken_effect,
            was_resumable: token.is_some(),
            token: kept.map(ResumeToken::to_string),
            retry_at: retry_in
                .map(|it| unix_micros(settings).saturating_add(it.as_secs() * 1_000_000)),
        };
        let mut call = self.call.clone();
        call.failures = call.failures.saturating_add(1);
        (seal(call, SlotState::Failed(Box::new(failed))), retry_in)
    }
}

fn seal(call: StoredCall, state: SlotState) -> Slot {
    Slot(ENVELOPE.seal(&Record { call, state }))
}
