//! The values that callers see or set.

mod any_case;
mod class;
mod cloud;
mod create_ending;
mod duration;
mod error_kind;
mod marker;
mod meaning;
mod moment;
mod options;
mod phrase;
mod reason;
mod report;
mod report_format;
mod rule;
mod scope;
mod settings;
mod state_field;
mod until;
mod written_rule;

pub(crate) mod schedule;
pub mod times;

pub(crate) use self::{
    any_case::AnyCase,
    duration::{Rounded, WrittenDuration},
    marker::MarkerPlace,
    meaning::Status,
    phrase::{Phrase, STATE_WORDS},
    rule::{Pattern, fold_code},
    settings::ServiceHost,
    until::Goal,
};
pub use self::{
    class::{Class, Verdict},
    cloud::Cloud,
    create_ending::CreateEnding,
    error_kind::ErrorKind,
    marker::Marker,
    meaning::Meaning,
    moment::Moment,
    options::{Options, Repeat},
    reason::Reason,
    report::{Caveat, Outcome, Report, Retained},
    rule::{Arrival, Rule},
    schedule::Delays,
    scope::{Bucket, Scope, WriteScopes},
    settings::{Mode, PolicyError, Settings},
    state_field::StateField,
    until::{Observation, Until},
};
