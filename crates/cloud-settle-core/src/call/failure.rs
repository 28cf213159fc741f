//! Why a call did not end well.

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use bytes::Bytes;

use crate::call::remedies::Remedies;
use crate::call::state::{Checkpoint, Phase};
use crate::classify::ErrorSummary;
use crate::http::{MAX_SHOWN_URL, one_line};
use crate::model::{ErrorKind, Reason, Report, Rounded};

/// Everything that the public error reports, except the resume token and the transport's error.
///
/// `Debug` leaves out the checkpoint and the responses, since they may hold secrets.
#[derive(derive_more::Debug)]
#[debug("Failure({self})")]
pub struct Failure {
    /// How the call ended.
    pub kind: ErrorKind,
    /// Why, in our words.
    pub why: Cow<'static, str>,
    /// The method and URL, without the query. Empty if there was no usable request.
    pub call: Box<str>,
    /// The last error that the cloud gave.
    pub error: Option<ErrorSummary>,
    /// Set if that error is about a name which is held.
    pub remedies: Option<Remedies>,
    /// The last status word seen.
    pub last_state: Option<Box<str>>,
    /// How far the operation had come, from 0 to 100.
    pub percent: Option<f32>,
    /// What the call took.
    pub report: Report,
    /// Where to carry on from, if the call can be resumed.
    pub checkpoint: Option<Checkpoint>,
    /// The body of the write's own response, if it has something that no later response has.
    pub write_response: Option<Bytes>,
    /// The resource that a create has found or left, as a read showed it.
    pub resource: Option<Bytes>,
    /// What a pending call waits for, and when it is next due.
    pub pending: Option<(Reason, Duration)>,
    /// When a failed call in a slot is next tried.
    pub retry_in: Option<Duration>,
    /// The places that a list could not reach.
    pub unreachable: Vec<String>,
    /// The same call, made afresh, would undo another write.
    pub would_undo: bool,
    /// A write has taken effect, may have, or may yet.
    pub may_have_taken_effect: bool,
}

impl Failure {
    /// A failure of a call that has made no request.
    pub fn new(kind: ErrorKind, why: &'static str) -> Self {
        Self {
            kind,
            why: why.into(),
            call: Box::default(),
            error: None,
            remedies: None,
            last_state: None,
            percent: None,
            report: Report::default(),
            checkpoint: None,
            write_response: None,
            resource: None,
            would_undo: false,
            unreachable: Vec::new(),
            pending: None,
            retry_in: None,
            may_have_taken_effect: kind == ErrorKind::Unknown,
        }
    }

    /// Whether a write may have taken effect, and the cloud has not said how it ended.
    pub(crate) fn is_in_doubt(&self) -> bool {
        self.may_have_taken_effect && self.kind != ErrorKind::Failed
    }

    /// What a pending call waits for. It has only what a token holds, and no time or count, so
    /// it changes only when the cloud has said something new.
    pub fn status_message(&self) -> String {
        let mut parts = vec![self.why.to_string()];
        let is_polled = matches!(&self.checkpoint, Some(it) if matches!(it.phase, Phase::Poll(_)));
        let operation = self.report.operation().filter(|_| is_polled);
        parts.extend(operation.map(|it| format!("operation {it}")));
        parts.extend((self.last_state.iter()).map(|it| format!("last state {it:?}")));
        parts.extend((self.error.iter()).map(|it| format!("last error: {}", it.headline())));
        parts.join("; ")
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.kind)?;
        if !self.call.is_empty() {
            write!(f, "{}: ", one_line(&self.call, MAX_SHOWN_URL))?;
        }
        f.write_str(&self.why)?;
        if let Some(operation) = self.report.operation() {
            write!(f, "; operation {operation}")?;
        }
        if let Some(status) = &self.last_state {
            write!(f, "; last state {status:?}")?;
        }
        if let Some(error) = &self.error {
            write!(f, "; {error}")?;
        }
        let (attempts, polls) = (self.report.attempts, self.report.polls);
        if attempts > 0 {
            let elapsed = Rounded(self.report.elapsed);
            let s = |count| if count == 1 { "" } else { "s" };
            write!(
                f,
                "; tried for {elapsed} ({attempts} attempt{}",
                s(attempts)
            )?;
            write!(f, ", {polls} poll{})", s(polls))?;
        }
        match (self.pending, &self.checkpoint) {
            (Some((_, wait)), _) => write!(f, "; resume in {}", Rounded(wait)),
            (None, Some(_)) => f.write_str("; can be resumed"),
            (None, None) if attempts > 0 => f.write_str("; nothing to resume"),
            (None, None) => Ok(()),
        }?;
        self.remedies.map_or(Ok(()), |it| write!(f, "; {it}"))
    }
}
