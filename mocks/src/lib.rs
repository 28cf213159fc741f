//! Fake Azure and GCP control planes with state, to test code that creates and deletes cloud
//! resources. A 30-minute delete takes milliseconds on tokio's paused clock, and needs no account.
//!
//! ```
//! use std::time::Duration;
//!
//! use cloud_settle_mock::{FakeCloud, Protocol, State};
//! use serde_json::json;
//!
//! # #[cfg(not(feature = "reqwest"))] fn main() {}
//! # #[cfg(feature = "reqwest")]
//! # #[tokio::main(flavor = "current_thread", start_paused = true)]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! const VM: &str = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/vm";
//!
//! let cloud = FakeCloud::new();
//! cloud.arm().has(VM, json!({"location": "westeurope"}));
//! cloud.arm().operations().take(Duration::from_secs(30 * 60)).speak(Protocol::Location);
//!
//! let client = reqwest_middleware::ClientBuilder::new(reqwest::Client::new())
//!     .with(cloud.in_memory()) // last, in the network's place
//!     .build();
//!
//! let url = format!("https://management.azure.com{VM}?api-version=2024-07-01");
//! let accepted = client.delete(url).send().await?;
//! assert_eq!(cloud.state(VM), State::Deleting);
//!
//! let poll = accepted.headers()["location"].to_str()?;
//! while client.get(poll).send().await?.status() == 202 {
//!     tokio::time::sleep(Duration::from_secs(60)).await;
//! }
//! cloud.ledger().assert_gone(VM);
//! # Ok(()) }
//! ```
//!
//! - [`FakeCloud`] holds the fakes: [`Arm`], [`Gcp`] and [`KeyVault`].
//!   They refuse what the real clouds refuse.
//! - It injects faults on demand ([`Upcoming`]) or at random ([`FakeCloud::chaos`]), and a
//!   [`Rival`] edits resources between a client's requests. Its [`Ledger`] says what really happened.
//! - A [`Player`] serves a scripted [`Scenario`] instead, which then judges the client.
//! - A [`Transport`] puts either in the network's place, in memory or on a wiremock server, for
//!   reqwest or for Tower. A [`Timeline`] shows what went through it.
//!
//! # Features
//!
//! | feature | default | adds |
//! | --- | --- | --- |
//! | `reqwest` | yes | [`Transport`] as a `reqwest_middleware::Middleware` |
//! | `wiremock` | yes | the `mount` methods |
//! | `server` | no | `FakeCloud::serve`, and the binary `cloud-settle-mock`, for other processes |
//!
//! For a paused clock, turn on tokio's `test-util` yourself.
//!
//! # Limits
//!
//! The wire shapes follow public specifications, recordings and bug reports. Nothing here has been
//! compared with a live cloud. The fakes do not validate a body: they store whatever JSON they are
//! sent.

// Each group of modules imports only from the groups before it.
mod error;
mod json;
mod limits;
mod paging;
mod settings;
mod timing;
mod wire;

mod response;
mod store;
mod timeline;

mod backend;
mod call;
mod write_log;

mod arm;
mod faults;
mod gcp;
mod transport;

mod scenario;
mod secrets;

mod engine;

mod cloud;

#[cfg(feature = "server")]
mod server;

pub use cloud::{
    Arm, ArmOperations, FakeCloud, Gcp, GcpOperations, KeyVault, Ledger, Rival, Upcoming,
};
pub use error::CloudError;
pub use scenario::{Ending, Outcome, Player, Scenario, ScenarioError, Transcript, Until};
#[cfg(feature = "server")]
pub use server::Server;
pub use store::{Leftover, State};
pub use timeline::{Exchange, Recording, Timeline};
pub use timing::Protocol;
pub use transport::Transport;
pub use wire::Fault;
pub use write_log::{Fate, Write};
