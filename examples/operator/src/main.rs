//! A Kubernetes controller that keeps an Azure disk and a GKE node pool for each `Environment`.

mod controller;
mod environment;
mod status;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Parser;
use cloud_settle::{Schedule, Settle};
use futures_util::StreamExt;
use kube::config::Kubeconfig;
use kube::runtime::{Controller, watcher};
use kube::{Api, Client, Config, CustomResourceExt};

use crate::controller::{Context, on_error, reconcile};
use crate::environment::Environment;

type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Keeps an Azure disk and a GKE node pool for each Environment.
#[derive(Parser)]
enum Command {
    /// Prints the custom resource definition
    Crd,
    /// Runs the controller for the namespace of the kubeconfig's context
    Run {
        /// The kubeconfig. There is no default
        #[arg(long, value_name = "FILE")]
        kubeconfig: PathBuf,
        /// The resource group that holds the disks
        #[arg(long, value_name = "URL")]
        group: String,
        /// The GKE cluster that holds the node pools
        #[arg(long, value_name = "URL")]
        cluster: String,
    },
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), BoxError> {
    match Command::parse() {
        Command::Crd => println!("{}", serde_json::to_string_pretty(&Environment::crd())?),
        Command::Run {
            kubeconfig,
            group,
            cluster,
        } => run(Kubeconfig::read_from(kubeconfig)?, group, cluster).await?,
    }
    Ok(())
}

async fn run(kubeconfig: Kubeconfig, group: String, cluster: String) -> Result<(), BoxError> {
    let config = Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await?;
    let api = Api::<Environment>::default_namespaced(Client::try_from(config)?);

    // Each poll changes a slot, and so costs a status patch.
    let settle = Settle::new().poll_schedule(Schedule::fixed(Duration::from_secs(5)));
    // For a real cloud, add a `Bearer` after `settle`, and turn on a TLS feature of reqwest.
    let http = settle.client()?;

    let context = Context {
        api: api.clone(),
        http: http.build(),
        group,
        cluster,
    };
    Controller::new(api, watcher::Config::default())
        .run(reconcile, on_error, Arc::new(context))
        .for_each(async |_| ())
        .await;
    Ok(())
}
