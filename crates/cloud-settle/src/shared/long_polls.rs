//! The long polls that a client has open, and the hosts on which they are of no use.

use std::collections::HashMap;
use std::sync::Mutex;

use cloud_settle_core::times;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;
use url::{Origin, Url};

use super::{MAX_ENTRIES, lock};

/// Each holds a connection, or one of the hundred streams that an HTTP/2 connection usually has.
const MAX_OPEN: usize = 32;

pub(crate) struct LongPolls {
    open: Semaphore,
    /// When each such host is given another try.
    unsupported: Mutex<HashMap<Origin, Instant>>,
}

impl Default for LongPolls {
    fn default() -> Self {
        Self {
            open: Semaphore::new(MAX_OPEN),
            unsupported: Mutex::default(),
        }
    }
}

impl LongPolls {
    /// Room for one more long poll, if there is any and the host of `url` may support it.
    pub(crate) fn try_open(&self, url: &Url, now: Instant) -> Option<SemaphorePermit<'_>> {
        let retry_at = lock(&self.unsupported).get(&url.origin()).copied();
        (retry_at.is_none_or(|at| at <= now)).then(|| self.open.try_acquire().ok())?
    }

    pub(crate) fn record_unsupported(&self, url: &Url, now: Instant) {
        let mut hosts = lock(&self.unsupported);
        // To forget a host costs one request.
        if hosts.len() >= MAX_ENTRIES {
            hosts.clear();
        }
        hosts.insert(url.origin(), now + times::LONG_POLL_RETRY);
    }
}
