//! What calls have in common, so that the driver can make them share state.

use std::hash::{BuildHasher, Hasher};

use http::{HeaderMap, HeaderName};

/// Names something that calls share: a busy parent, a rate limit, or a kind of operation.
///
/// It is a hash, so it holds no name and has a fixed size. A collision can only delay a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Scope(u64);

impl Scope {
    /// Hashes the parts without case.
    pub(crate) fn of<'a>(parts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut hasher = foldhash::quality::FixedState::default().build_hasher();
        for part in parts {
            // This bit is all that tells the cases of a letter apart.
            let (words, rest) = part.as_bytes().as_chunks();
            for word in words {
                hasher.write_u64(u64::from_le_bytes(*word) | 0x2020_2020_2020_2020);
            }
            hasher.write_u64(
                rest.iter()
                    .fold(1, |word, byte| word << 8 | u64::from(byte | 0x20)),
            );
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
    pub(crate) remaining: HeaderName,
}

impl Bucket {
    /// How many requests are left in it, if these headers say.
    pub fn remaining(&self, headers: &HeaderMap) -> Option<u32> {
        // Hashing so long a name takes more time than comparing its length with all the others'.
        let (_, value) = headers.iter().find(|(name, _)| **name == self.remaining)?;
        let digits = value.as_bytes();
        let append = |count: u32, digit: &u8| {
            count
                .checked_mul(10)?
                .checked_add(char::from(*digit).to_digit(10)?)
        };
        digits
            .iter()
            .try_fold(0, append)
            .filter(|_| !digits.is_empty())
    }
}
