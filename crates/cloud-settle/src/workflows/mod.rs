//! Work of several calls: update, list, restore and purge.
//!
//! A workflow sends each of its requests through the caller's whole client, as any caller would.
//! The core decides what to send; this module sends it, and does the waiting.

mod client;
mod list;
mod retention;
mod sequence;
mod setup;
mod update;
mod updated;

pub(crate) use self::{
    client::{Client, Reply, Start},
    retention::{purge, restore, retained},
    update::update,
};
pub use self::{list::List, updated::Updated};
