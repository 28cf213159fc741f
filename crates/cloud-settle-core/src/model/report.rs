//! How a call ended, and what it took.

use std::fmt;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::report_format::StoredReport;
use crate::http::RequestIds;

/// How a call that went well ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// The call, and any operation that it started, finished well.
    Succeeded,
    /// The resource is not there: 404 to a read or a delete, or a delete that a read confirmed.
    /// This does not mean that its name is free.
    Gone,
    /// The resource is deleted, but the cloud retains it.
    SoftDeleted(Retained),
    /// The write has worked, and its response shows work that is still going on: a job, a rollout,
    /// or an upload that waits for its next chunk. [`Until::ready`](crate::Until::ready) waits for a
    /// job or a rollout. The retry-only layer also ends so on an operation, which it does not follow.
    Accepted,
}

impl Outcome {
    /// Whether the resource was seen to be [`Gone`](Self::Gone) or
    /// [`SoftDeleted`](Self::SoftDeleted). After a read, that means: drop it from state.
    ///
    /// A delete has worked whatever its outcome, and one that no read confirmed is
    /// [`Succeeded`](Self::Succeeded).
    pub fn is_deleted(&self) -> bool {
        matches!(self, Self::Gone | Self::SoftDeleted(_))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Succeeded => f.write_str("succeeded"),
            Self::Gone => f.write_str("gone"),
            Self::Accepted => f.write_str("accepted"),
            Self::SoftDeleted(retained) => {
                f.write_str("soft-deleted")?;
                retained.purge_at().map_or(Ok(()), |date| {
                    write!(f, " until {}", humantime::format_rfc3339_seconds(date))
                })
            }
        }
    }
}

/// What is known of a soft-deleted resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Retained {
    #[serde(default, with = "super::report_format::rfc3339")]
    pub(crate) purge_at: Option<SystemTime>,
}

impl Retained {
    /// When the cloud will purge it, if the cloud says.
    pub fn purge_at(&self) -> Option<SystemTime> {
        self.purge_at
    }
}

/// Something that a call's result does not show by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Caveat {
    /// The request's body was a stream, so it could be sent only once.
    SentOnce,
    /// An attempt at the write got no clear response, and may have taken effect.
    AnswerLost,
    /// The write succeeded but its result could not be read. The response is the operation's.
    ResultUnread,
    /// The write succeeded, but no read confirmed that the resource is ready, gone or soft-deleted.
    Unconfirmed,
    /// The response to hand back came before the call was resumed, so only its status is known.
    StatusOnly,
    /// Nothing could show whether someone else had written meanwhile: an update had no etag or
    /// fingerprint, or a write was repeated although its target could not be read.
    Unguarded,
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a call took. It is in the extensions of every response, and in every error.
///
/// The counts and the time of a resumed call include its earlier steps.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "StoredReport", into = "StoredReport")]
pub struct Report {
    pub(crate) outcome: Option<Outcome>,
    pub(crate) attempts: u32,
    pub(crate) polls: u32,
    pub(crate) elapsed: Duration,
    pub(crate) request_ids: RequestIds,
    pub(crate) caveats: Vec<Caveat>,
    pub(crate) operation: Option<Box<str>>,
    pub(crate) resource: Option<Box<str>>,
}

impl Report {
    /// How the call ended, if it ended well.
    pub fn outcome(&self) -> Option<Outcome> {
        self.outcome
    }

    /// How many times the call itself was tried.
    pub fn attempts(&self) -> u32 {
        self.attempts
    }

    /// How many reads were made on its behalf: polls, and final and confirming reads.
    pub fn polls(&self) -> u32 {
        self.polls
    }

    /// The time since the call was first made.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// The cloud's ids for the last attempt and the last read, to quote to its support.
    pub fn request_ids(&self) -> impl Iterator<Item = &str> {
        self.request_ids.iter()
    }

    /// The URL of the last operation that was followed since the call was made or resumed,
    /// without its query.
    pub fn operation(&self) -> Option<&str> {
        self.operation.as_deref()
    }

    /// The URL of the resource that a `create()` has made, is making or has found, if that is
    /// known. Of the query it has only what a read needs, such as `api-version`.
    pub fn resource_url(&self) -> Option<&str> {
        self.resource.as_deref()
    }

    /// What the result does not show by itself; usually nothing.
    pub fn caveats(&self) -> &[Caveat] {
        &self.caveats
    }
}
