//! The fake Azure Resource Manager.

mod backup;
mod built_in;
mod call;
mod errors;
mod fake;
mod filter;
mod id;
mod inline;
mod key_vault;
mod keys;
mod list;
mod machines;
mod operation;
mod protocols;
mod providers;
mod read;
mod references;
mod render;
mod request;
mod table;
mod throttle;
mod write;

pub(crate) use call::ArmCall;
pub(crate) use errors::{injected, refused};
pub(crate) use fake::ArmFake;
pub(crate) use id::{Id, serves};
pub(crate) use inline::stored_json;
pub(crate) use key_vault::SoftDelete;
pub(crate) use providers::unregistered;
pub(crate) use request::repeatability_key;
