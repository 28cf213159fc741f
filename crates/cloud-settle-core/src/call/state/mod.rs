//! What the phases of a call share: the phase itself, and all that outlives one.

mod history;
mod invocation;
mod kept;
mod phase;
mod redelivery;
mod retries;
mod timer;
mod transition;

pub(crate) use self::{
    history::History,
    invocation::{Invocation, LastCheck},
    kept::Kept,
    phase::{Confirm, Fetch, Inspect, Leftover, Phase, Poll, Returns, Watch},
    redelivery::Redelivery,
    retries::{Patience, Retries, Seen, TargetCheck},
    timer::{Delay, Timer, TimerState},
    transition::{Ending, Transition, Unexplained},
};
pub use self::{invocation::Checkpoint, retries::Effect};
