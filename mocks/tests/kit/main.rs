//! The kit, driven through its public API with plain requests.

mod arm;
mod arm_incidents;
mod chaos;
mod client;
mod faults;
mod gcp;
mod ledger;
mod loading;
mod playing;
