//! The decisions behind `cloud-settle`, with no I/O, no runtime
//! and no clock.
//!
//! **This crate is private.** Any release may change it; depend on `cloud-settle`, which pins it
//! exactly and re-exports the types that callers need.
//!
//! A [`Machine`] follows one call. Given an answer or a fault, and the time, it gives the next
//! [`Action`]: send this, wait until then, or finish.

mod azure;
mod cloud;
mod failure;
mod gcp;
mod machine;
mod moment;
mod operation;
mod options;
mod plain;
mod policy;
mod progress;
mod report;
mod rules;
mod schedule;
mod scope;
mod settings;
mod soft_delete;
mod token;
mod wire;
mod words;

// Re-exported by `cloud-settle`: every public method of these is public API.
pub use self::{
    cloud::Cloud,
    failure::ErrorKind,
    options::Until,
    policy::{Policy, PolicyError},
    progress::{Progress, Reason},
    report::{Caveat, Outcome, Report},
    rules::{Arrival, Class, Rule, Verdict},
    soft_delete::{Marker, Retained},
    token::{ResumeToken, TokenError},
    words::Meaning,
};

// For the driver alone.
pub use self::{
    failure::Failure,
    machine::{Action, Event, Fault, Finished, Machine, Reply},
    moment::Moment,
    options::{Options, Repeat},
    rules::{Said, rules_page},
    schedule::Delays,
    scope::{Bucket, Scope},
    settings::{Half, Settings},
    wire::{Answer, Call, Content, Payload, poll_headers},
};
