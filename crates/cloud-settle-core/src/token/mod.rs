//! The resume token: a [`StoredToken`] in an [`Envelope`].

mod convert;
mod envelope;
mod fingerprint;
mod format;
mod phase;
mod v1;

use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) use self::envelope::{Envelope, trimmed};
pub(crate) use self::fingerprint::{fingerprint, is_fingerprint_of};
use self::format::{StoredPhase, StoredState, StoredToken};
use crate::call::{Checkpoint, Failure};
use crate::clouds;
use crate::http::{Call, Payload, ProtocolError};
use crate::model::{ErrorKind, Moment, Options, Reason, Settings};

/// Each version only adds to the one before, so one set of structs reads them all.
const ENVELOPE: Envelope = Envelope {
    prefix: "cs",
    version: 3,
};
/// Two machines that keep their clocks set can differ by this much.
const CLOCK_TOLERANCE_MICROS: u64 = 1_000_000;

/// Where a call stood, so that the same call can carry on later, in this process or another.
///
/// It is an opaque, versioned string of URL-safe characters, through serde, `Display` and
/// `FromStr`. Every later release reads it.
///
/// It holds no credential of the call's and no request body, but it is **trusted and
/// sensitive**: it holds the poll URL, whose query the cloud may have signed, and whoever can
/// write one decides which operation is believed. Keep it as you keep the rest of your state.
/// `Debug` does not show it.
///
/// ```
/// # #[tokio::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// use cloud_settle::{ResumeToken, prelude::*};
/// # let cloud = cloud_settle_mock::FakeCloud::new();
/// # let url = "https://management.azure.com/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/disks/d?api-version=1";
/// # cloud.arm().has(url, serde_json::json!({"location": "westeurope"}));
/// # let http = cloud_settle::client_builder().build()?;
/// # let client = reqwest_middleware::ClientBuilder::new(http).with(cloud_settle::Settle::new()).with(cloud.in_memory()).build();
///
/// let hurried = client.delete(url).deadline(std::time::Duration::from_secs(3));
/// let error = hurried.settle().await.unwrap_err();
/// let stored = error.resume_token().unwrap().to_string();
///
/// let token: ResumeToken = stored.parse()?;
/// client.delete(url).resume(token).settle().await?;
/// cloud.ledger().assert_gone(url);
/// assert_eq!(cloud.ledger().writes().len(), 1);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, PartialEq, Eq, Hash, derive_more::Debug, derive_more::Display)]
#[debug("ResumeToken(..)")]
pub struct ResumeToken(Arc<str>);

/// Why a resume token or a slot was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, derive_more::Display, derive_more::Error)]
#[non_exhaustive]
#[display("{}", self.explain())]
pub enum TokenError {
    /// The text is not a resume token at all.
    Malformed,
    /// Its end is missing.
    CutOff,
    /// It has been changed since it was made.
    Edited,
    /// It is from a newer release.
    NewerVersion,
    /// It is from a call with another method, URL or body.
    DifferentCall,
    /// Its poll URL is on an origin that this client does not trust.
    ForeignOrigin,
}

impl TokenError {
    pub(crate) fn explain(self) -> &'static str {
        match self {
            Self::Malformed => "the text is not a resume token",
            Self::CutOff => "the resume token is cut off",
            Self::Edited => "the resume token has been edited",
            Self::NewerVersion => "the resume token is from a newer version of cloud-settle",
            Self::DifferentCall => {
                "the resume token is from a different call: its method, URL or body differs"
            }
            Self::ForeignOrigin => "the resume token leads to an origin that is not trusted",
        }
    }
}

impl From<TokenError> for Failure {
    fn from(error: TokenError) -> Self {
        Self::new(ErrorKind::Token, error.explain())
    }
}

impl ResumeToken {
    /// Whether the call's write may have taken effect by the time of this token, or may yet.
    ///
    /// If not, the call was only waiting to be sent, and an edited call can drop the token and
    /// start afresh.
    pub fn may_have_taken_effect(&self) -> bool {
        decode(&self.0).map_or(true, |payload| payload.state.may_have_taken_effect())
    }

    /// Whether an operation of the call's was running when the token was made.
    pub(crate) fn has_running_operation(&self) -> bool {
        decode(&self.0).is_ok_and(|it| matches!(it.state.phase, StoredPhase::Poll(_)))
    }

    /// Whether the write may have been sent, and has not been accepted.
    pub(crate) fn is_in_doubt(&self) -> bool {
        decode(&self.0).is_ok_and(|it| it.state.doubt.is_some() && !it.state.is_accepted())
    }

    /// A token that says only that the write may have taken effect, and when it left.
    pub(crate) fn only_in_doubt(&self) -> Option<Self> {
        let mut token = decode(&self.0).ok()?;
        token.state = StoredState {
            doubt: token.state.doubt.or(Some(token.state.since)),
            doubt_undated: token.state.doubt_undated,
            attempts: token.state.attempts,
            reason: Reason::Retrying,
            ..StoredState::default()
        };
        Some(Self(ENVELOPE.seal(&token).into()))
    }

    /// The same token, whose total deadline counts from now, and whose target may be readable again.
    /// An operation that is overdue stays so.
    pub(crate) fn for_another_try(&self, settings: &Settings) -> Result<Self, TokenError> {
        let mut token = decode(&self.0)?;
        if !token.state.is_accepted() {
            token.state.tried_since = now(&token, settings).as_millis();
            token.state.target_unreadable = false;
        }
        Ok(Self(ENVELOPE.seal(&token).into()))
    }

    /// The same token, for the call that has this fingerprint.
    pub(crate) fn bound_to(&self, call: String) -> Result<Self, TokenError> {
        let payload = decode(&self.0)?;
        if payload.call == call {
            return Ok(self.clone());
        }
        let payload = StoredToken { call, ..payload };
        Ok(Self(ENVELOPE.seal(&payload).into()))
    }
}

/// A token with which `call` carries on from `checkpoint`.
pub fn seal_token(checkpoint: &Checkpoint, call: &Call<'_>, settings: &Settings) -> ResumeToken {
    let payload = StoredToken {
        call: (checkpoint.history.followed.as_deref())
            .map_or_else(|| fingerprint(call), String::from),
        url: Some(fingerprint(&without_body(call))),
        made: (checkpoint.now.as_millis(), unix_micros(settings)),
        state: convert::store(checkpoint),
    };
    ResumeToken(ENVELOPE.seal(&payload).into())
}

/// Whether `checkpoint` is where `token` stood, so that no new token is needed.
pub fn is_unchanged(token: &ResumeToken, checkpoint: &Checkpoint, call: &Call<'_>) -> bool {
    let stored = |checkpoint: &Checkpoint| serde_json::to_vec(&convert::store(checkpoint)).ok();
    let earlier = decode(&token.0).ok();
    let earlier = earlier.and_then(|it| convert::restore(it.state, call, checkpoint.now));
    earlier.is_some_and(|earlier| stored(&earlier) == stored(checkpoint))
}

/// The checkpoint in a token, with the time that has passed since added.
pub fn open_token(
    token: &ResumeToken,
    call: &Call<'_>,
    settings: &Settings,
    options: &Options,
) -> Result<Checkpoint, TokenError> {
    let payload = decode(&token.0)?;
    let is_its_call = match &payload.url {
        _ if !options.follows => is_fingerprint_of(&payload.call, call),
        Some(url) => is_fingerprint_of(url, &without_body(call)),
        // An older token cannot tell without the body, and whoever keeps a token is trusted.
        None => true,
    };
    if !is_its_call {
        return Err(TokenError::DifferentCall);
    }
    let (now, (_, made_at)) = (now(&payload, settings), payload.made);
    let mut checkpoint = convert::restore(payload.state, call, now).ok_or(TokenError::Edited)?;
    checkpoint.history.followed = options.follows.then(|| payload.call.into());
    // If our clock is behind the maker's, an idempotency key may be of any age.
    let is_behind = made_at.saturating_sub(unix_micros(settings)) > CLOCK_TOLERANCE_MICROS;
    checkpoint.retries.is_doubt_undated |= is_behind && checkpoint.retries.in_doubt_since.is_some();
    let next = checkpoint
        .phase
        .follow_up(&clouds::context(*call, settings, options));
    match next
        .map(|(_, link)| link.url(call, &settings.trusted))
        .transpose()
    {
        Err(ProtocolError::ForeignOrigin) => Err(TokenError::ForeignOrigin),
        Err(_) => Err(TokenError::Edited),
        Ok(_) => Ok(checkpoint),
    }
}

/// The time on a token's timeline. A clock that is behind the maker's counts no time as passed, so
/// no wait is shortened.
fn now(token: &StoredToken, settings: &Settings) -> Moment {
    let (then, made_at) = token.made;
    let passed = unix_micros(settings).saturating_sub(made_at);
    let nearest_milli = Duration::from_micros(passed.saturating_add(500));
    Moment::from_millis(then).within(nearest_milli)
}

fn without_body<'a>(call: &Call<'a>) -> Call<'a> {
    let body = Payload::Bytes(&[]);
    Call { body, ..*call }
}

fn decode(text: &str) -> Result<StoredToken, TokenError> {
    ENVELOPE.open(text)
}

pub(crate) fn unix_micros(settings: &Settings) -> u64 {
    let since = (settings.wall_clock)().duration_since(SystemTime::UNIX_EPOCH);
    since.map_or(0, |it| it.as_micros().try_into().unwrap_or(u64::MAX))
}

/// Surrounding white space, as a file or a terminal adds it, is ignored.
impl FromStr for ResumeToken {
    type Err = TokenError;

    fn from_str(text: &str) -> Result<Self, TokenError> {
        let text = trimmed(text);
        decode(text).map(|_| Self(text.into()))
    }
}

impl Serialize for ResumeToken {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for ResumeToken {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = String::deserialize(input)?;
        text.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(feature = "schemars")]
impl schemars::JsonSchema for ResumeToken {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "ResumeToken".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}
