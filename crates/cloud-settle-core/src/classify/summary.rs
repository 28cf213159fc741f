//! An error as it is remembered and shown.

use std::fmt;

use bytes::Bytes;
use http::StatusCode;

use super::Classification;
use crate::http::{Call, CloudError, Redactor, one_line};
use crate::model::{Class, Verdict, fold_code};

const MAX_MESSAGE: usize = 4096;
const SHOWN_MESSAGE: usize = 400;
const SHOWN_GIST: usize = 200;
const SHOWN_CODES: usize = 4;
const MAX_DETAIL: usize = 2048;
const MAX_DETAILS: usize = 24;

/// A cloud's error and its classification. All of it is safe to print, except the body.
#[derive(Clone, derive_more::Debug)]
pub struct ErrorSummary {
    pub(crate) status: Option<u16>,
    pub(crate) codes: Vec<Box<str>>,
    pub(crate) class: Class,
    /// What the rule said to do. A stored error does not keep it.
    pub(crate) verdict: Verdict,
    /// The error came inside an operation, and is no failed precondition, so the cloud may have
    /// stored the write's body. A stored error does not keep this either.
    pub(crate) may_keep_body: bool,
    pub(crate) rule: Option<Box<str>>,
    pub(crate) message: Option<Box<str>>,
    pub(crate) details: Vec<Box<str>>,
    pub(crate) cause: Option<Box<str>>,
    #[debug(skip)]
    pub(crate) body: Option<Bytes>,
}

impl ErrorSummary {
    pub(crate) fn new(
        call: &Call<'_>,
        error: &CloudError,
        classification: &Classification<'_>,
    ) -> Self {
        let is_silent = error.codes.is_empty() && error.details.is_empty();
        let redactor = (!is_silent).then(|| Redactor::new(call).with(error.credential.as_ref()));
        let clean = |text: &str, limit| Some(redactor.as_ref()?.clean(text, limit));
        let codes = error.codes.iter().filter_map(|code| clean(code, 128));
        let details = error.details.iter().take(MAX_DETAILS);
        Self {
            status: error.status.map(|status| status.as_u16()),
            codes: codes.collect(),
            class: classification.class,
            verdict: classification.verdict,
            may_keep_body: error.is_in_operation
                && (classification.class != Class::Stale || classification.is_superseded),
            rule: classification.rule.map(Into::into),
            message: clean(&error.messages.join("; "), MAX_MESSAGE).filter(|it| !it.is_empty()),
            details: details.filter_map(|it| clean(it, MAX_DETAIL)).collect(),
            cause: error.cause.as_ref().and_then(|it| clean(it, MAX_DETAIL)),
            body: None,
        }
    }

    /// An error of which only the class is known.
    pub fn of_class(class: Class) -> Self {
        Self {
            status: None,
            codes: Vec::new(),
            class,
            verdict: Verdict::Fail,
            may_keep_body: false,
            rule: None,
            message: None,
            details: Vec::new(),
            cause: None,
            body: None,
        }
    }

    /// The refusal's status.
    pub fn status(&self) -> Option<StatusCode> {
        StatusCode::from_u16(self.status?).ok()
    }

    /// Every code, outermost first.
    pub fn codes(&self) -> impl Iterator<Item = &str> {
        self.codes.iter().map(|code| &**code)
    }

    /// Whether `code` is among them, as a rule would compare it.
    pub fn has_code(&self, code: &str) -> bool {
        let code = fold_code(code);
        self.codes().any(|it| fold_code(it) == code)
    }

    /// Every message, outermost first, on one line.
    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }

    /// The main message, and then each nested error, field violation and help link.
    pub fn details(&self) -> impl Iterator<Item = &str> {
        self.details.iter().map(|line| &**line)
    }

    /// The one message that says most exactly what was wrong, cut to fit in a title.
    pub fn gist(&self) -> Option<Box<str>> {
        let message = self.cause.as_ref().or(self.details.first())?;
        Some(one_line(message, SHOWN_GIST))
    }

    /// The error's class.
    pub fn class(&self) -> Class {
        self.class
    }

    /// The rule that decided.
    pub fn rule(&self) -> Option<&str> {
        self.rule.as_deref()
    }

    /// The response's body as it came, if the call ended on it.
    pub fn body(&self) -> Option<&[u8]> {
        self.body.as_deref()
    }

    /// Adds the codes and the messages of another error of the same call.
    pub(crate) fn add(&mut self, other: Self) {
        let mut codes = other.codes;
        codes.retain(|it| !self.codes.contains(it));
        self.codes.extend(codes);
        self.details.extend(other.details);
        let messages = [self.message.take(), other.message].into_iter().flatten();
        self.message = messages.reduce(|first, next| format!("{first}; {next}").into());
    }

    /// The status and codes, or else the class.
    pub fn headline(&self) -> Box<str> {
        let codes: Vec<_> = self.codes().take(SHOWN_CODES).collect();
        let headline = match (self.status, codes.join("/")) {
            (Some(status), codes) => format!("{status} {codes}"),
            (None, codes) if !codes.is_empty() => codes,
            (None, _) if self.class == Class::Transport => "no response".to_owned(),
            (None, _) if self.rule.is_none() && self.class != Class::Other => {
                self.class.to_string()
            }
            (None, _) => "no code".to_owned(),
        };
        one_line(&headline, SHOWN_MESSAGE)
    }
}

impl fmt::Display for ErrorSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "last error: {}", self.headline())?;
        if let Some(message) = &self.message {
            let shown = one_line(message, SHOWN_MESSAGE);
            write!(f, " \"{shown}\"")?;
            if let Some(cause) = self.cause.as_ref().filter(|it| !shown.contains(&***it)) {
                write!(f, " \"{}\"", one_line(cause, SHOWN_GIST))?;
            }
        }
        match &self.rule {
            Some(rule) => write!(f, " ({}, by rule {})", self.class, one_line(rule, 64)),
            None => Ok(()),
        }
    }
}
