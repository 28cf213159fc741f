//! What the phases of a call share: the phase itself, and all that outlives one.

mod history;
mod invocation;
mod phase;
mod redelivery;
mod retries;
mod timer;
mod transition;

pub use self::invocation::Checkpoint;
pub(crate) use self::{
    history::{History, HistoryState},
    invocation::Invocation,
    phase::{Confirm, Fetch, Inspect, Leftover, Phase, Poll, Returns, Watch},
    redelivery::Redelivery,
    retries::{Effect, Patience, Retries, RetryState, Seen, TargetCheck},
    timer::{Delay, Timer, TimerState},
    transition::{Ending, Transition, Unexplained},
};
