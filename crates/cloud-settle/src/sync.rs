//! Locking.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Nothing that runs under our locks panics, and no value in them could do harm if it did.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
