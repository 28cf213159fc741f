//! A reconciler's slot: the last call for one resource, and how far it has come.

mod format;
mod plan;
mod stored_url;
mod writer;

#[cfg(test)]
mod tests;

use std::convert::Infallible;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize};

use self::format::{ENVELOPE, Record, SlotState};
pub use self::plan::{Outdated, Plan, open_slot};
pub use self::writer::SlotWriter;
use crate::token::{ResumeToken, TokenError, trimmed};

/// What a reconciler stores for one resource: its last call, and how far that call has come.
///
/// Keep it in the object's status, and pass it to `reconcile` with the call that the spec asks for
/// now. It is one opaque, versioned string, which is empty at first. Every later release reads it.
///
/// It holds no request body and no credential. It holds a resume token, so it is trusted and
/// sensitive as that is. After a failure it holds the cloud's message, with secrets masked.
///
/// Any string deserialises as a slot, so that one damaged object cannot stop a controller from
/// listing the others. `reconcile` refuses a damaged slot, and sends nothing.
///
/// ```
/// # use cloud_settle_core as cloud_settle;
/// use cloud_settle::Slot;
///
/// #[derive(serde::Deserialize)]
/// struct Status {
///     #[serde(default)]
///     slot: Slot,
/// }
///
/// let status: Status = serde_json::from_str("{}")?;
/// assert!(status.slot.is_empty());
/// # Ok::<_, serde_json::Error>(())
/// ```
#[derive(
    Clone, Default, PartialEq, Eq, Hash, Serialize, derive_more::Debug, derive_more::Display,
)]
#[serde(transparent)]
#[debug("Slot({})", if self.is_empty() { "empty" } else { ".." })]
pub struct Slot(String);

impl Slot {
    /// Whether it holds no call.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it holds a call that can be carried on, such as one whose operation is running.
    pub fn is_pending(&self) -> bool {
        matches!(self.record(), Ok(Some(record)) if record.state.token().is_some())
    }

    /// Whether it holds a write that has ended well.
    pub fn is_settled(&self) -> bool {
        matches!(self.record(), Ok(Some(record)) if matches!(record.state, SlotState::Settled { .. }))
    }

    /// Forgets the call, so that the next `reconcile` sends it again.
    ///
    /// To correct drift, clear only a slot that [`is_settled`](Self::is_settled). Any other may
    /// hold a running operation, which is not cancelled, or a write of unknown outcome, which could
    /// then be applied twice.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    fn token(&self) -> Option<ResumeToken> {
        self.record().ok()??.state.token()?.ok()
    }

    fn record(&self) -> Result<Option<Record>, TokenError> {
        (!self.is_empty())
            .then(|| ENVELOPE.open(&self.0))
            .transpose()
    }
}

/// Surrounding white space, as a file or a terminal adds it, is ignored.
impl FromStr for Slot {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self(trimmed(text).to_owned()))
    }
}

impl<'de> Deserialize<'de> for Slot {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input).map(|text| Self(trimmed(&text).to_owned()))
    }
}

#[cfg(feature = "schemars")]
impl schemars::JsonSchema for Slot {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Slot".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}
