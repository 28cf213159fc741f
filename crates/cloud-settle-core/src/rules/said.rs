//! An error as it is remembered and shown.

use std::fmt;

use bytes::Bytes;
use http::StatusCode;
use serde::{Deserialize, Serialize};

use super::{Class, Ruling};
use crate::wire::{Call, Complaint, Redactor, one_line};

const MAX_MESSAGE: usize = 4096;
const SHOWN_MESSAGE: usize = 400;
const SHOWN_CODES: usize = 4;

/// What the cloud last said was wrong, and what we made of it. All of it is fit to print but the
/// body.
///
/// A token keeps neither the message nor the body, which may quote the request.
#[derive(Clone, Serialize, Deserialize)]
pub struct Said {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    codes: Vec<Box<str>>,
    class: Class,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rule: Option<Box<str>>,
    #[serde(skip)]
    message: Option<Box<str>>,
    #[serde(skip)]
    pub(crate) body: Option<Bytes>,
}

impl Said {
    pub(crate) fn new(call: &Call<'_>, complaint: &Complaint, ruling: &Ruling<'_>) -> Self {
        let is_silent = complaint.codes.is_empty() && complaint.messages.is_empty();
        let redactor = (!is_silent).then(|| Redactor::new(call));
        let clean = |text: &str, limit| Some(redactor.as_ref()?.clean(text, limit));
        let codes = complaint.codes.iter().filter_map(|code| clean(code, 128));
        Self {
            status: complaint.status.map(|status| status.as_u16()),
            codes: codes.collect(),
            class: ruling.class,
            rule: ruling.rule.map(Into::into),
            message: clean(&complaint.messages.join("; "), MAX_MESSAGE).filter(|it| !it.is_empty()),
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
        let code = super::fold_code(code);
        self.codes().any(|it| super::fold_code(it) == code)
    }

    /// Every message, outermost first, on one line.
    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }

    /// The error's class.
    pub fn class(&self) -> Class {
        self.class
    }

    /// The rule that decided.
    pub fn rule(&self) -> Option<&str> {
        self.rule.as_deref()
    }

    /// The answer's body as it came, if the call ended on it.
    pub fn body(&self) -> Option<&[u8]> {
        self.body.as_deref()
    }

    /// The status and codes, or else the class.
    pub(crate) fn headline(&self) -> Box<str> {
        let codes: Vec<_> = self.codes().take(SHOWN_CODES).collect();
        let headline = match (self.status, codes.join("/")) {
            (Some(status), codes) => format!("{status} {codes}"),
            (None, codes) if !codes.is_empty() => codes,
            (None, _) if self.class == Class::Transport => "no answer".to_owned(),
            (None, _) => "no code".to_owned(),
        };
        one_line(&headline, SHOWN_MESSAGE)
    }
}

impl fmt::Display for Said {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "last error: {}", self.headline())?;
        if let Some(message) = &self.message {
            write!(f, " \"{}\"", one_line(message, SHOWN_MESSAGE))?;
        }
        match &self.rule {
            Some(rule) => write!(f, " ({}, by rule {})", self.class, one_line(rule, 64)),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Said {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Said")
            .field("status", &self.status)
            .field("codes", &self.codes)
            .field("message", &self.message)
            .field("class", &self.class)
            .field("rule", &self.rule)
            .finish_non_exhaustive()
    }
}
