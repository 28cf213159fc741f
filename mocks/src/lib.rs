//! Fake Azure and GCP control planes, in memory or on wiremock.

mod scenario;
mod timeline;
mod transport;
mod wire;

pub use scenario::{Ending, Outcome, Player, Scenario, ScenarioError, Transcript, Until};
pub use timeline::{Exchange, Recording, Timeline};
pub use transport::Transport;
pub use wire::Fault;
