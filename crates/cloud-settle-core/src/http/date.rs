//! The dates in resources.

use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde_json::Value;

/// A date in RFC 3339, as a UTC time without an offset, or in seconds since the Unix epoch. One
/// outside the years 1970 to 9999 counts as none.
pub(crate) fn date(value: &Value) -> Option<SystemTime> {
    let time = match value {
        Value::String(text) => text.parse().or_else(|_| format!("{text}Z").parse()),
        _ => Timestamp::from_second(value.as_i64()?),
    };
    let since_epoch = Duration::try_from(Timestamp::as_duration(time.ok()?)).ok()?;
    SystemTime::UNIX_EPOCH.checked_add(since_epoch)
}

/// A time in whole seconds since the Unix epoch.
pub(crate) fn unix_seconds(time: SystemTime) -> Option<u64> {
    Some(time.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs())
}
