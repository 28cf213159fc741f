//! Reading a resource: is it running, ready, failed or soft-deleted? The tables are passed in.

mod conditions;
mod state;

pub(crate) mod children;
pub(crate) mod compare;
pub(crate) mod retention;
pub(crate) mod soft_delete;
pub(crate) mod words;
pub(crate) mod written;

pub(crate) use self::{
    conditions::main_condition,
    soft_delete::Markers,
    state::{Reader, ResourceState, TypeInfo},
    written::{ExpectedRead, WrittenFields},
};
