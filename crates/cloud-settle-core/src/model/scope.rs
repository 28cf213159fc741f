//! What calls have in common, so that the driver can make them share state.

use std::hash::{BuildHasher, Hash};
use std::num::NonZeroU64;

use http::{HeaderMap, HeaderName};

/// Names something that calls share: a resource, a rate limit, or a kind of operation.
///
/// It is a hash, so it holds no name and has a fixed size. A collision can only delay a request.
/// It is never zero, so an `Option<Scope>` is no larger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Scope(NonZeroU64);

impl Scope {
    /// Hashes the parts without case.
    pub(crate) fn of<'a>(parts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut path = String::with_capacity(256);
        path.extend(parts.into_iter().flat_map(|it| [it, "/"]));
        path.make_ascii_lowercase();
        Self::hashed(path)
    }

    /// Hashes a value as it is.
    pub(crate) fn hashed(value: impl Hash) -> Self {
        Self(NonZeroU64::MIN | foldhash::quality::FixedState::default().hash_one(value))
    }
}

/// What a write has in common with other writes.
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteScopes {
    /// The parent resource, which may allow only so many operations at a time.
    pub parent: Option<Scope>,
    /// The resource type and the method, whose operations tend to take equally long.
    pub kind: Option<Scope>,
}

/// A token bucket that a cloud documents.
#[derive(Debug)]
pub struct Bucket {
    /// How many requests it holds.
    pub size: f64,
    /// How many it regains each second.
    pub refill: f64,
    /// The header in which the cloud says how many are left.
    pub(crate) remaining: HeaderName,
    /// The header that takes its place where a service has a limit of its own.
    pub(crate) overridden: HeaderName,
    /// The error code with which the cloud says that it is empty.
    pub(crate) empty_code: &'static str,
}

impl Bucket {
    /// How many requests are left in it, if these headers say.
    pub fn remaining(&self, headers: &HeaderMap) -> Option<u32> {
        headers.get(&self.remaining)?.to_str().ok()?.parse().ok()
    }

    /// How many are left by the service's own limit, if these headers give that instead.
    pub fn remaining_of_service(&self, headers: &HeaderMap) -> Option<u32> {
        headers.get(&self.overridden)?.to_str().ok()?.parse().ok()
    }
}
