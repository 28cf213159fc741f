//! The resume token: `cs<version>.<length>.<checksum>.<payload>`.
//!
//! The payload is a [`Snapshot`] as JSON in base64url. The length tells a token that was cut off
//! from one that was edited. The checksum has no key: it catches accidents, not forgers.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest as _, Sha256};
use url::Position;

use crate::machine::State;
use crate::{Call, Moment, Payload};

const PREFIX: &str = "cs";
const VERSION: u32 = 1;
/// Above the most that we can write: two poll URLs at their limit, and two errors' codes.
const MAX_TOKEN: usize = 256 * 1024;

/// Where a call stood, so that the same call can carry on later, in this process or another.
///
/// It is an opaque, versioned string of URL-safe characters, through serde, `Display` and
/// `FromStr`. Every later release reads it.
///
/// It holds no credential of the call's and no request body, but it is **trusted and
/// sensitive**: it holds the poll URL, whose query the cloud may have signed, and whoever can
/// write one decides which operation is believed. Keep it as you keep the rest of your state.
/// `Debug` does not show it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ResumeToken(Arc<str>);

/// Why a resume token was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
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

impl fmt::Display for TokenError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.explain())
    }
}

impl std::error::Error for TokenError {}

/// A token's content. The names in it, down through [`State`], are a stored format.
#[derive(Serialize, Deserialize)]
struct Snapshot<S> {
    call: String,
    /// When it was made, on the call's timeline and in microseconds since the Unix epoch.
    made: (Moment, u64),
    state: S,
}

impl ResumeToken {
    /// Whether the call's write may have taken effect by the time of this token, or may yet.
    ///
    /// If not, the call was only waiting to be sent, and an edited call can drop the token and
    /// start afresh.
    pub fn may_have_taken_effect(&self) -> bool {
        decode(&self.0).map_or(true, |snapshot| snapshot.state.is_open())
    }

    pub(crate) fn seal(call: &Call<'_>, state: &State, now: Moment, wall: SystemTime) -> Self {
        let snapshot = Snapshot {
            call: fingerprint(call),
            made: (now, unix_micros(wall)),
            state,
        };
        // Nothing in a snapshot can fail to serialise.
        let payload = BASE64.encode(serde_json::to_vec(&snapshot).unwrap_or_default());
        let (length, sum) = (payload.len(), checksum(&payload));
        Self(format!("{PREFIX}{VERSION}.{length}.{sum}.{payload}").into())
    }

    /// The state, and the moment that it is now on the call's timeline.
    pub(crate) fn open(
        &self,
        call: &Call<'_>,
        wall: SystemTime,
    ) -> Result<(State, Moment), TokenError> {
        let snapshot = decode(&self.0)?;
        if snapshot.call != fingerprint(call) {
            return Err(TokenError::DifferentCall);
        }
        // A clock that is behind the maker's counts no time as passed, so no wait is shortened.
        let (then, made_at) = snapshot.made;
        let passed = unix_micros(wall).saturating_sub(made_at);
        let nearest_milli = Duration::from_micros(passed.saturating_add(500));
        Ok((snapshot.state, then.within(nearest_milli)))
    }
}

fn decode(text: &str) -> Result<Snapshot<State>, TokenError> {
    let rest = text
        .strip_prefix(PREFIX)
        .filter(|_| text.len() <= MAX_TOKEN);
    let mut parts = rest.ok_or(TokenError::Malformed)?.splitn(4, '.');
    match parts.next().and_then(|version| version.parse().ok()) {
        Some(VERSION) => {}
        Some(version) if version > VERSION => return Err(TokenError::NewerVersion),
        _ => return Err(TokenError::Malformed),
    }
    let (Some(length), Some(sum), Some(payload)) = (parts.next(), parts.next(), parts.next())
    else {
        return Err(TokenError::CutOff);
    };
    let length: usize = length.parse().map_err(|_| TokenError::Edited)?;
    match (checksum(payload) == sum, payload.len().cmp(&length)) {
        (true, std::cmp::Ordering::Equal) => {}
        (false, std::cmp::Ordering::Less) => return Err(TokenError::CutOff),
        _ => return Err(TokenError::Edited),
    }
    let json = BASE64.decode(payload).map_err(|_| TokenError::Edited)?;
    serde_json::from_slice(&json).map_err(|_| TokenError::Edited)
}

fn checksum(payload: &str) -> String {
    BASE64.encode(&Sha256::digest(payload)[..6])
}

/// A digest of the method, URL and body.
///
/// JSON is digested with its keys in order, since a `HashMap` serialises differently in each
/// process and the call is still the same.
fn fingerprint(call: &Call<'_>) -> String {
    let mut digest = Sha256::new();
    let url = &call.url[..Position::AfterQuery];
    digest.update(format!("{} {url}\n", call.method));
    match (call.json(), call.body) {
        (Some(mut json), _) => {
            json.sort_all_objects();
            digest.update(format!("json {json}"));
        }
        (None, Payload::Bytes(bytes)) => {
            digest.update("bytes ");
            digest.update(bytes);
        }
        (None, Payload::Stream) => digest.update("stream"),
    }
    BASE64.encode(&digest.finalize()[..15])
}

fn unix_micros(wall: SystemTime) -> u64 {
    let since = wall.duration_since(SystemTime::UNIX_EPOCH);
    since.map_or(0, |it| it.as_micros().try_into().unwrap_or(u64::MAX))
}

/// Surrounding white space, as a file or a terminal adds it, is ignored.
impl FromStr for ResumeToken {
    type Err = TokenError;

    fn from_str(text: &str) -> Result<Self, TokenError> {
        let text = text.trim_start_matches('\u{FEFF}').trim();
        decode(text).map(|_| Self(text.into()))
    }
}

impl fmt::Display for ResumeToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for ResumeToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ResumeToken(..)")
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
