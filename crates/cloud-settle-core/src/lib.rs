//! The decisions behind `cloud-settle`, with no I/O, no runtime and no clock.
//!
//! **This crate is private.** Any release may change it; depend on `cloud-settle`, which pins it
//! exactly and re-exports the types that callers need.
//!
//! A [`Machine`] follows one call. It takes an [`Input`], such as a response and the time, and
//! gives an [`Output`]: send this request, wait until then, or finish.

// The layers, lowest first. Each imports only from those above it, which a test checks.
mod http;

mod model;

mod catalogue;

mod classify;

mod readiness;

mod protocols;

mod clouds;

mod resources;

mod call;

mod token;

mod slot;

mod explain;
mod policy;
mod snapshot;

mod progress;

pub mod workflows;

// Re-exported by `cloud-settle`: every public method of these is public API.
pub use self::{
    explain::Explanation,
    model::{
        Arrival, Caveat, Class, Cloud, CreateEnding, ErrorKind, Marker, Meaning, Observation,
        Outcome, PolicyError, Reason, Report, Retained, Rule, StateField, Until, Verdict,
    },
    policy::Policy,
    progress::Progress,
    slot::Slot,
    snapshot::Readiness,
    token::{ResumeToken, TokenError},
};

// For the driver alone.
pub use self::{
    call::{
        Action, Cause, Checkpoint, EarlierWrite, Effect, Event, Failure, Finished, Hints, Input,
        InputKind, Machine, Output, Purpose, Remedies, Request, Wait,
    },
    classify::{ErrorSummary, Symptom},
    clouds::rules_page,
    explain::explain,
    http::{
        Buffering, Call, Content, OwnedRequest, Payload, Response, SentCredential, TransportError,
    },
    model::{Bucket, Delays, Mode, Moment, Options, Repeat, Scope, Settings, WriteScopes, times},
    policy::{apply_policy, disable_rule, name_service},
    progress::progress,
    readiness::children::ChildWrite,
    resources::{Change, Identity, Mention, Mentions, Refusal, Resources, Source, Target},
    slot::{Outdated, Plan, SlotWriter, open_slot},
    snapshot::Snapshot,
    token::{is_unchanged, open_token, seal_token},
};
