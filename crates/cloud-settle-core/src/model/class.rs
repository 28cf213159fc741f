//! What an error is, and what to do about it.

use std::fmt;
use std::time::Duration;

use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::{WrittenDuration, times};

/// What an error is about, whichever cloud gave it and however it was worded. Branch on this rather
/// than on each service's codes.
///
/// ```
#[doc = include_str!("../doctest_prelude.txt")]
/// use cloud_settle::Class;
///
/// let (cloud, client) = fake_cloud(Settle::new());
/// cloud.next_write().is_refused(CloudError::new(409, "ZonalAllocationFailed", "The zone is full."));
///
/// let error = client.patch(VM).json(&json!({})).settle().await.unwrap_err();
/// assert_eq!(error.class(), Some(Class::Capacity));
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Class {
    /// Another operation holds the resource, or one that it depends on.
    Busy,
    /// A rate limit was hit.
    Throttled,
    /// The service is down, timed out or failed.
    Unavailable,
    /// No response came: the request never left, or its response was lost.
    Transport,
    /// Something else still uses the resource.
    InUse,
    /// Something that the call refers to is not visible. It may be too new, or it may not exist.
    Propagation,
    /// A quota is used up, and waiting will not free it.
    Quota,
    /// The region or zone has no room.
    Capacity,
    /// The request is based on an outdated read, or a newer write has won. Read the resource again.
    Stale,
    /// A soft-deleted resource holds the name.
    NameHeld,
    /// The resource exists already.
    AlreadyExists,
    /// The resource, or its parent, is being deleted.
    Deleting,
    /// The resource, or one that it depends on, is locked or in a state that someone must change.
    WrongState,
    /// The resource is not there.
    NotFound,
    /// The credentials are missing, expired or not allowed to do this.
    Denied,
    /// The request itself is wrong.
    Invalid,
    /// None of these.
    Other,
}

/// The name that configuration uses.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a [`Rule`](crate::Rule) says to do about an error.
///
/// Whatever the verdict, a write that may have taken effect is sent again only if that is safe.
///
/// ```
#[doc = include_str!("../doctest_prelude.txt")]
/// use cloud_settle::{Rule, Verdict};
///
/// let rule = Rule::new("no-such-vm", Verdict::Gone).when_code(["NoSuchMachine"]);
/// let (cloud, client) = fake_cloud(Settle::new().rule(rule));
/// cloud.next_read().is_refused(CloudError::new(400, "NoSuchMachine", ""));
///
/// assert_eq!(client.get(VM).settle().await?.outcome(), Outcome::Gone);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, derive_more::Display)]
#[non_exhaustive]
#[display(rename_all = "lowercase")]
pub enum Verdict {
    /// Retry until the deadline.
    Wait,
    /// Retry for this long, and then fail with the cloud's error. Use it for an error that may be
    /// either a race or a mistake.
    #[display("patient for {}", humantime::format_duration(*_0))]
    Patient(Duration),
    /// Fail at once.
    Fail,
    /// The error means that the resource is not there, so the call ends as
    /// [`Gone`](crate::Outcome::Gone). Such a rule applies only to reads and deletes, unless it
    /// names its methods.
    Gone,
}

impl Verdict {
    /// Retry for five minutes.
    pub const PATIENT: Self = Self::Patient(times::PATIENT);
    /// Retry for two minutes. Use it for an error whose usual cause is a mistake.
    pub const BRIEF: Self = Self::Patient(times::BRIEF);
}

/// `"wait"`, `"patient"`, `"brief"`, `"fail"`, `"gone"`, or `{ patient = "10m" }`.
impl<'de> Deserialize<'de> for Verdict {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(VerdictVisitor)
    }
}

struct VerdictVisitor;

impl<'de> Visitor<'de> for VerdictVisitor {
    type Value = Verdict;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            r#""wait", "patient", "brief", "fail", "gone", or a map such as { patient = "10m" }"#,
        )
    }

    fn visit_str<E: Error>(self, word: &str) -> Result<Verdict, E> {
        match &*word.trim().to_ascii_lowercase() {
            "wait" => Ok(Verdict::Wait),
            "patient" => Ok(Verdict::PATIENT),
            "brief" => Ok(Verdict::BRIEF),
            "fail" => Ok(Verdict::Fail),
            "gone" => Ok(Verdict::Gone),
            _ => Err(E::invalid_value(serde::de::Unexpected::Str(word), &self)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Verdict, A::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Bounded {
            #[serde(alias = "Patient", alias = "PATIENT")]
            patient: WrittenDuration,
        }

        let bounded = Bounded::deserialize(serde::de::value::MapAccessDeserializer::new(map))?;
        Ok(Verdict::Patient(bounded.patient.0))
    }
}
