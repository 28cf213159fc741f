#![doc = include_str!("front_page.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]

// The layers, lowest first. Each imports only from those above it, which a test checks.
mod clock;
mod sync;

mod schedule;
mod transport_error;

#[cfg(feature = "reqwest")]
mod redirects;

mod body;
mod error;
mod shared_slot;

mod options;
mod shared;

mod completion;
mod config;
mod settled;

mod driver;

mod reconcile;

mod dispatch;
mod settle;

mod handshake;

mod workflows;

mod service;

#[cfg(feature = "reqwest")]
mod middleware;

pub mod auth;
pub mod manual;

pub use cloud_settle_core::{
    Arrival, Caveat, Class, Cloud, CreateEnding, ErrorKind, Explanation, Marker, Meaning,
    Observation, Outcome, Policy, PolicyError, Progress, Readiness, Reason, Report, ResumeToken,
    Retained, Rule, Slot, StateField, TokenError, Until, Verdict,
};

pub use self::{
    completion::Completion,
    error::Error,
    options::CallOptions,
    schedule::Schedule,
    service::{
        Body, ResponseFuture, SettleLayer, SettleService, SettleServiceExt, WorkflowServiceExt,
    },
    settle::Settle,
    settled::{Pending, Settled, Step},
    transport_error::NotSent,
    workflows::{List, Updated},
};
#[cfg(feature = "reqwest")]
pub use self::{
    middleware::{ReqwestService, SettleRequestExt, WorkflowRequestExt},
    redirects::client_builder,
};

/// The extension traits, for `use cloud_settle::prelude::*`.
pub mod prelude {
    pub use crate::{CallOptions as _, SettleServiceExt as _, WorkflowServiceExt as _};
    #[cfg(feature = "reqwest")]
    pub use crate::{SettleRequestExt as _, WorkflowRequestExt as _};
}
