//! The fake GCP.
//!
//! `table` says what each method takes and returns, and the standard methods follow from that.
//! `special` has what a few services do that their documents say only in prose.

mod actions;
mod bigquery;
mod call;
mod compute;
mod document;
mod envelope;
mod errors;
mod existence;
mod fake;
mod filter;
mod gke;
mod guards;
mod iam;
mod list;
mod longrunning;
mod name;
mod parse;
mod quota;
mod read;
mod references;
mod render;
mod request;
mod services;
mod special;
mod sql;
mod table;
mod update_mask;
mod write;

pub(crate) use call::GcpCall;
pub(crate) use document::{put_steps, stored_json};
pub(crate) use fake::GcpFake;
pub(crate) use iam::{policy_key, policy_steps, stored_policy};
pub(crate) use name::Name;
#[cfg(feature = "server")]
pub(crate) use parse::is_documented_url;
pub(crate) use parse::serves;
