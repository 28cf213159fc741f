//! An OpenTofu provider with one generic resource for Azure and one for GCP.
//!
//! `lifecycle.rs` is the part that uses cloud-settle. `plugin/` is OpenTofu's protocol.

mod address;
mod body;
mod clouds;
mod credentials;
mod diagnostic;
mod lifecycle;
mod plugin;
mod state;

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    plugin::serve().await
}
