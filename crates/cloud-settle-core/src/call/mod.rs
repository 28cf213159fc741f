//! The state machine for one call. It names no cloud.
//!
//! The [`Machine`] is in one [`Phase`] at a time. A phase says which request is next, reads the
//! response, and returns a transition.

// Each of these imports only from those above it, which a test checks.
mod event;

mod state;

mod remedies;

mod failure;
mod io;

mod decide;

mod phases;

mod machine;

#[cfg(test)]
mod tests;

pub(crate) use self::state::{
    Confirm, Delay, Fetch, History, Inspect, Leftover, Patience, Phase, Poll, Retries, Returns,
    Seen, TargetCheck, Timer, TimerState, Watch,
};
pub use self::{
    event::{Cause, EarlierWrite, Event, Hints, Purpose},
    failure::Failure,
    io::{Action, Finished, Input, InputKind, Output, Request, Wait},
    machine::Machine,
    remedies::Remedies,
    state::{Checkpoint, Effect},
};
