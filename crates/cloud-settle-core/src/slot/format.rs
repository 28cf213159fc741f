//! A slot's payload, as it is stored. Users keep these, so no name here ever changes.

use serde::{Deserialize, Serialize};

use crate::model::{Class, ErrorKind, Report};
use crate::token::{Envelope, ResumeToken, TokenError};

pub(super) const ENVELOPE: Envelope = Envelope {
    prefix: "slot",
    version: 1,
};

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) call: StoredCall,
    pub(super) state: SlotState,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct StoredCall {
    pub(super) fingerprint: String,
    /// The digest of the call's headers. A slot from an earlier release has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) headers: Option<String>,
    pub(super) method: String,
    /// Without anything that may be a credential.
    pub(super) url: String,
    /// How many times in a row this call has failed.
    pub(super) failures: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_read: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum SlotState {
    /// The token is kept as text, so that one from a newer release is reported as that.
    Pending(String),
    Settled {
        status: u16,
        report: Report,
    },
    Failed(Box<Failed>),
}

impl SlotState {
    pub(super) fn token(&self) -> Option<Result<ResumeToken, TokenError>> {
        match self {
            Self::Pending(token) => Some(token.parse()),
            Self::Settled { .. } => None,
            Self::Failed(failed) => failed.token.as_deref().map(str::parse),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Failed {
    pub(super) kind: ErrorKind,
    pub(super) why: String,
    pub(super) error: Option<SlotError>,
    pub(super) last_state: Option<Box<str>>,
    pub(super) report: Report,
    pub(super) may_have_taken_effect: bool,
    /// Whether the error offered a token, which need not be the one that is kept here.
    pub(super) was_resumable: bool,
    /// Where the next try carries on from. Without it, the call is made afresh.
    pub(super) token: Option<String>,
    /// When the next try is due, in microseconds since the Unix epoch, if there is to be one.
    pub(super) retry_at: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SlotError {
    pub(super) status: Option<u16>,
    pub(super) codes: Vec<Box<str>>,
    pub(super) class: Class,
    pub(super) rule: Option<Box<str>>,
    pub(super) message: Option<Box<str>>,
}
