//! What the phases of a call share: the phase itself, and all that outlives one.

mod history;
mod invocation;
mod phase;
mod retries;
mod timer;
mod transition;

pub use self::invocation::Checkpoint;
pub(crate) use self::{
    history::{History, HistoryState},
    invocation::Invocation,
    phase::{Confirm, Fetch, Phase, Poll, Returns, Watch},
    retries::{Patience, Retries, RetryState, TargetCheck},
    timer::{Delay, Timer, TimerState},
    transition::{Ending, Transition, Unexplained},
};
