//! Telling a quota on a count of things from a limit on a rate. Both come as 429.
//!
//! A rate frees itself, and to give up on one is worse than to wait for a count. So any sign of a
//! rate decides.

use crate::classify::Case;
use crate::http::text;
use crate::model::times::LONGEST_RATE_DELAY;

/// Signs of a limit on a rate, or on work at one time.
#[rustfmt::skip]
const RATE: [&str; 24] = [
    "rate", "second", "minute", "hour", "1/min", "1/s", "qps", "qpm", "requests", "calls", "queries", "reads", "writes", "updates",
    "tokens", "bandwidth",
    "throttl", "concurren", "operations", "at a time", "in progress", "pending", "try again", "retry",
];

/// Signs of a limit on a count. The first three are how a `QuotaFailure` or an `ErrorInfo` names
/// its quota.
#[rustfmt::skip]
const COUNT: [&str; 14] = [
    "quotaid=", "quota_limit=", "quota_unit=", "maximum number", "max number", "quota limit", "insufficient*quota",
    "allotted", "quota*limit: ", "per project", "per region", "per zone", "per location", "per subscription",
];

/// A limit of nothing never frees, whatever it counts.
const ZERO: [&str; 4] = ["quota of 0 ", "limit: 0 ", "limit: 0, ", "limit: 0. "];

/// Whether the error is about a limit that waiting will not free.
pub(super) fn will_not_free(case: &Case<'_>) -> bool {
    let said = case.messages.join(" ") + " ";
    let says = |parts: &[&str]| parts.iter().any(|part| text::occurs(part, &said));
    match case.error.retry_delay {
        _ if says(&ZERO) => true,
        Some(delay) => delay > LONGEST_RATE_DELAY,
        None if case.error.has_retry_after || is_rate_by_reason(case) => false,
        None if case.has_exact_code("RESOURCE_QUOTA_EXCEEDED") => true,
        None => says(&COUNT) && !says(&RATE),
    }
}

/// Whether Google's `ErrorInfo` says that it is a rate. The older reason `rateLimitExceeded` does
/// not, since it is added to any 429.
pub(super) fn is_rate_by_reason(case: &Case<'_>) -> bool {
    case.has_exact_code("RATE_LIMIT_EXCEEDED")
}
