//! The kit, driven through its public API with plain requests.

mod client;
mod loading;
mod playing;
