//! Why a call did not end well.

use std::fmt;
use std::time::Duration;

use crate::wire::one_line;
use crate::{Reason, Report, ResumeToken, Said, TokenError};

/// The ways in which a call can end without an [`Outcome`](crate::Outcome).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The cloud said no, at once or from inside the operation, or was never reached.
    Failed,
    /// The deadline came first.
    TimedOut,
    /// The write may or may not have taken effect, and it is not safe to send it again.
    Unknown,
    /// The cloud's answer cannot be followed, or not safely. A write may have taken effect.
    Protocol,
    /// The call is in no-wait mode and has not finished.
    Pending,
    /// The resume token was refused, and no request was sent.
    Token,
    /// The request or the client is not set up so that the call can be settled.
    Usage,
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Failed => "failed",
            Self::TimedOut => "timed out",
            Self::Unknown => "outcome unknown",
            Self::Protocol => "protocol error",
            Self::Pending => "pending",
            Self::Token => "bad resume token",
            Self::Usage => "usage error",
        })
    }
}

/// What makes an answer impossible to follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Breach {
    ForeignOrigin,
    UnusableUrl,
    BrokenBody,
    HiddenBody,
    Redirect,
    NothingToRead,
}

impl Breach {
    pub(crate) fn explain(self) -> &'static str {
        match self {
            Self::ForeignOrigin => "the poll URL is on an origin that is not trusted",
            Self::UnusableUrl => "the answer names no usable poll URL",
            Self::BrokenBody => "the call was accepted, but the answer is cut off or is not JSON",
            Self::HiddenBody => "the answer is too large to read, or is still compressed",
            Self::Redirect => "the answer is a redirect, or came by one",
            Self::NothingToRead => "the call succeeded, but names no resource to wait for",
        }
    }
}

/// Everything that the public error reports, but for the transport's own error.
#[derive(Debug)]
pub struct Failure {
    /// How the call ended.
    pub kind: ErrorKind,
    /// Why, in our words.
    pub why: &'static str,
    /// The method and URL, without the query. Empty if there was no usable request.
    pub call: Box<str>,
    /// The last error that the cloud gave.
    pub said: Option<Box<Said>>,
    /// The last status word seen.
    pub last_state: Option<Box<str>>,
    /// What the call took.
    pub report: Report,
    /// The way to carry on.
    pub token: Option<ResumeToken>,
    /// Why the token that was offered was refused.
    pub token_error: Option<TokenError>,
    /// What a pending call waits for, and when it is next due.
    pub pending: Option<(Reason, Duration)>,
    /// A write may have taken effect, or may yet, and the cloud has not said how it ended.
    pub is_open: bool,
}

impl Failure {
    /// A failure that no call's history stands behind.
    pub fn new(kind: ErrorKind, why: &'static str) -> Self {
        Self {
            kind,
            why,
            call: Box::default(),
            said: None,
            last_state: None,
            report: Report::default(),
            token: None,
            token_error: None,
            pending: None,
            is_open: kind == ErrorKind::Unknown,
        }
    }
}

impl From<TokenError> for Failure {
    fn from(error: TokenError) -> Self {
        Self {
            token_error: Some(error),
            ..Self::new(ErrorKind::Token, error.explain())
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.kind)?;
        if !self.call.is_empty() {
            write!(f, "{}: ", one_line(&self.call, 600))?;
        }
        f.write_str(self.why)?;
        if let Some(status) = &self.last_state {
            write!(f, "; last state {status:?}")?;
        }
        if let Some(said) = &self.said {
            write!(f, "; {said}")?;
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
        match (self.pending, &self.token) {
            (Some((_, wait)), _) => write!(f, "; resume in {}", Rounded(wait)),
            (None, Some(_)) => f.write_str("; can be resumed"),
            (None, None) if attempts > 0 => f.write_str("; nothing to resume"),
            (None, None) => Ok(()),
        }
    }
}

/// Shows a duration no more exactly than a person wants it.
pub(crate) struct Rounded(pub(crate) Duration);

impl fmt::Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounded = match self.0.as_secs() {
            0 => self.0,
            _ => Duration::from_secs(self.0.saturating_add(Duration::from_millis(500)).as_secs()),
        };
        humantime::format_duration(rounded).fmt(f)
    }
}
