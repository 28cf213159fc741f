//! The secrets of Key Vault's data plane.
//!
//! The URLs and shapes are those of the Python package `azure-keyvault-secrets`.

mod call;
mod fake;
mod name;
mod read;
mod request;
mod write;

pub(crate) use call::SecretCall;
pub(crate) use fake::SecretFake;
pub(crate) use name::{SecretName, serves};
