//! What calls have in common, so that the driver can make them share state.

use std::hash::{DefaultHasher, Hasher};

use http::HeaderName;

/// Names something that calls share: a busy parent, a rate limit, or a kind of operation.
///
/// It is a hash, so it holds no name and has a fixed size. A collision can only delay a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Scope(u64);

impl Scope {
    /// Hashes the parts without case.
    pub(crate) fn of<'a>(parts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut hasher = DefaultHasher::new();
        let mut buffer = [0; 64];
        for part in parts {
            for chunk in part.as_bytes().chunks(buffer.len()) {
                let folded = &mut buffer[..chunk.len()];
                folded.copy_from_slice(chunk);
                folded.make_ascii_lowercase();
                hasher.write(folded);
            }
            hasher.write_u8(b'/');
        }
        Self(hasher.finish())
    }
}

/// A token bucket that a cloud documents.
#[derive(Debug)]
pub struct Bucket {
    /// How many requests it holds.
    pub size: f64,
    /// How many it regains each second.
    pub refill: f64,
    /// The header in which the cloud says how many are left.
    pub remaining: HeaderName,
}
