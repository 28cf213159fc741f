//! The decisions in work of several calls: update, list, restore and purge.
//!
//! Each call is made by a [`Machine`](crate::Machine) of its own. What is here builds the requests,
//! reads their responses, and says whether to go round again.

mod list;
mod retention;
mod rounds;
mod target;
mod update;

pub use self::{
    list::{Page, Pages},
    retention::{Deleted, Recovery, Search},
    rounds::Rounds,
    target::{JsonResponse, WorkState, WorkflowTarget, refused},
    update::{Update, UpdatePlan, keep_unknown},
};
pub use crate::http::OwnedRequest as Request;
