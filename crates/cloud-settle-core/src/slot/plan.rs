//! What a slot says to do about the call that is wanted now.

use std::time::Duration;

use http::{Method, StatusCode};
use url::Url;

use super::format::{Failed, Record, SlotState};
use super::{Slot, SlotWriter, stored_url};
use crate::call::{Checkpoint, Failure, Finished, Remedies};
use crate::classify::ErrorSummary;
use crate::clouds;
use crate::http::{Call, Payload, Response, one_line};
use crate::model::{Caveat, ErrorKind, Options, Report, Settings};
use crate::protocols::Context;
use crate::token::{ResumeToken, TokenError, fingerprint, is_fingerprint_of, unix_micros};

/// What to do in this step.
#[derive(Debug)]
pub enum Plan {
    /// Nothing: the call has succeeded.
    Settled(Finished),
    /// Nothing: the call has failed, and is not to be tried again yet.
    Failed(Box<Failure>, Option<ResumeToken>),
    /// Nothing: the call is a read, and would make the slot forget its write.
    WouldForgetWrite,
    /// Carry on with the call from this token, or start it.
    Run(SlotWriter, Option<ResumeToken>),
    /// Carry on with a call whose write may have been sent, once the slot is known to be current.
    Recover(SlotWriter, ResumeToken),
    /// Follow an earlier call's operation to its end, and then start the call.
    Follow(Box<Outdated>, SlotWriter),
}

/// A call that is no longer wanted, and whose operation is running. It is resumed without a body.
#[derive(Debug)]
pub struct Outdated {
    /// Its method.
    pub method: Method,
    /// Its URL, as far as the slot kept it.
    pub url: Url,
    /// Where it stands.
    pub token: ResumeToken,
    /// Makes the slots that hold it.
    pub writer: SlotWriter,
}

/// Compares `slot` with `call`. An error says why the slot is refused.
///
/// A slot in which an earlier release stored this call is brought up to date.
pub fn open_slot(
    slot: &mut Slot,
    call: &Call<'_>,
    settings: &Settings,
    options: &Options,
) -> Result<Plan, (Box<Failure>, TokenError)> {
    plan(slot, call, settings, options).map_err(|error| {
        let why = match error {
            TokenError::Malformed => "the text is not a slot",
            TokenError::CutOff => "the slot is cut off",
            TokenError::NewerVersion => "the slot is from a newer version of cloud-settle",
            _ => "the slot has been edited",
        };
        let mut failure = Box::new(Failure::new(ErrorKind::Token, why));
        failure.call = call.to_string().into();
        (failure, error)
    })
}

fn plan(
    slot: &mut Slot,
    call: &Call<'_>,
    settings: &Settings,
    options: &Options,
) -> Result<Plan, TokenError> {
    let mut writer = SlotWriter::new(call, settings, options);
    let Some(record) = slot.record()? else {
        return Ok(Plan::Run(writer, None));
    };
    let token = record.state.token().transpose()?;
    let has_same_headers =
        record.call.headers.is_none() || record.call.headers == writer.call.headers;
    if !has_same_headers || !is_fingerprint_of(&record.call.fingerprint, call) {
        if writer.call.is_read && !record.call.is_read {
            return Ok(Plan::WouldForgetWrite);
        }
        let running = token.filter(ResumeToken::has_running_operation);
        return Ok(
            match running.map(|it| outdated(record, &it, call, settings)) {
                Some(Ok(Some(outdated))) => Plan::Follow(outdated, writer),
                Some(Err(error)) => return Err(error),
                _ => Plan::Run(writer, None),
            },
        );
    }
    writer.call.failures = record.call.failures;
    if let Some(upgraded) = writer.upgrade(slot) {
        *slot = upgraded;
    }
    // The token of an upgraded slot still has the earlier fingerprint.
    let token = token
        .map(|it| it.bound_to(writer.call.fingerprint.clone()))
        .transpose()?;
    let now = unix_micros(settings);
    Ok(match record.state {
        SlotState::Settled { status, report } => Plan::Settled(settled(status, report)?),
        SlotState::Failed(failed) if failed.retry_at.is_none_or(|at| now < at) => Plan::Failed(
            failure(*failed, &clouds::context(*call, settings, options), now),
            token,
        ),
        SlotState::Failed(_) => carry_on(
            writer,
            token.map(|it| it.for_another_try(settings)).transpose()?,
        ),
        SlotState::Pending(_) => carry_on(writer, token),
    })
}

fn carry_on(writer: SlotWriter, token: Option<ResumeToken>) -> Plan {
    match token {
        Some(token) if token.is_in_doubt() => Plan::Recover(writer, token),
        token => Plan::Run(writer, token),
    }
}

/// Gives nothing for a call to an origin where the wanted call's credentials must not go.
fn outdated(
    record: Record,
    token: &ResumeToken,
    wanted: &Call<'_>,
    settings: &Settings,
) -> Result<Option<Box<Outdated>>, TokenError> {
    let method: Method = record.call.method.parse().map_err(|_| TokenError::Edited)?;
    let url = stored_url::restore(&record.call.url, wanted).ok_or(TokenError::Edited)?;
    if url.origin() != wanted.url.origin() && !settings.trusted.contains(&url.origin()) {
        return Ok(None);
    }
    let token = token.bound_to(fingerprint(&Call {
        method: &method,
        url: &url,
        headers: wanted.headers,
        body: Payload::Bytes(&[]),
    }))?;
    Ok(Some(Box::new(Outdated {
        method,
        url,
        token,
        writer: SlotWriter::of_outdated(record.call),
    })))
}

fn settled(status: u16, mut report: Report) -> Result<Finished, TokenError> {
    let status = StatusCode::from_u16(status).map_err(|_| TokenError::Edited)?;
    if !report.caveats.contains(&Caveat::StatusOnly) {
        report.caveats.push(Caveat::StatusOnly);
    }
    Ok(Finished {
        response: Response::empty(status),
        report,
        refusal: None,
    })
}

/// A slot can be forged, so its text is cleaned like a server's.
fn failure(mut failed: Failed, cx: &Context<'_>, now: u64) -> Box<Failure> {
    let clean = |text: &str| one_line(text, usize::MAX);
    failed.report.operation = failed.report.operation.as_deref().map(clean);
    let error = failed.error.map(|error| ErrorSummary {
        status: error.status,
        codes: error.codes,
        rule: error.rule,
        message: error.message.as_deref().map(clean),
        ..ErrorSummary::of_class(error.class)
    });
    Box::new(Failure {
        why: String::from(clean(&failed.why)).into(),
        call: cx.call.to_string().into(),
        remedies: Remedies::of(cx, error.as_ref()),
        error,
        last_state: failed.last_state,
        report: failed.report,
        // Only the error's text depends on this. Its token is the slot's.
        checkpoint: failed.was_resumable.then(Checkpoint::default),
        retry_in: (failed.retry_at).map(|at| Duration::from_micros(at.saturating_sub(now))),
        may_have_taken_effect: failed.may_have_taken_effect,
        ..Failure::new(failed.kind, "")
    })
}
