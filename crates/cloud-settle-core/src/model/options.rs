//! What a caller can set for one call.

use std::time::Duration;

use super::{Cloud, Rule, Until};

/// One call's options. They ride in the request's extensions.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Replaces the client's deadline.
    pub deadline: Option<Duration>,
    /// The time that the call may take over all its invocations.
    pub total_deadline: Option<Duration>,
    /// Replaces the detected cloud.
    pub cloud: Option<Cloud>,
    /// What to wait for beyond the operation.
    pub until: Option<Until>,
    /// Replaces our judgement of whether the call may be sent again.
    pub repeat: Option<Repeat>,
    /// Rules that come before the client's.
    pub rules: Vec<Rule>,
    /// Return rather than sleep.
    pub no_wait: bool,
    /// The call starts work although its method only reads.
    pub starts_operation: bool,
    /// Hand back the finished operation rather than its result.
    pub returns_operation: bool,
    /// The call is to make a resource, and must not take over one that exists.
    pub creates: bool,
    /// Such a call does not read its resource first.
    pub skips_existence_check: bool,
    /// The call only reads how a token's work is going. It has no body.
    pub follows: bool,
    /// Leave the call alone.
    pub bypass: bool,
}

/// What the caller says about sending a call again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeat {
    /// Twice has the effect of once.
    Safe,
    /// Not even after a refusal.
    Never,
}
