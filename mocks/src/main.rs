//! Serves the fake clouds on a port until the process is killed.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use cloud_settle_mock::{FakeCloud, Recording};

/// How many of the latest exchanges `/_mock/timeline` shows.
const TIMELINE_LENGTH: usize = 1000;

/// Serves a fake Azure and a fake GCP over plain HTTP.
///
/// Give a client the printed URL as its endpoint. Seed resources at /_mock/resources, add faults at
/// /_mock/faults, and see what happened at /_mock/ledger and /_mock/timeline.
#[derive(Parser)]
#[command(version)]
struct Args {
    /// The address to listen on. Port 0 picks a free port. There is no authentication
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0")]
    listen: SocketAddr,

    /// How long each operation takes, such as 500ms or 2m. The default is 10s. With an ARM type or
    /// a GCP collection, as in nodePools=5m, it is for that alone. Can be repeated
    #[arg(long, value_name = "[TYPE=]DURATION", value_parser = operation_time)]
    operation_time: Vec<(Option<String>, Duration)>,

    /// The Retry-After of Resource Manager's operations. By default they have none
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    retry_after: Option<Duration>,

    /// The most items in a page of a list
    #[arg(long, value_name = "ITEMS")]
    page_size: Option<NonZeroUsize>,

    /// Accept an action that is not modelled, and change nothing. Can be repeated
    #[arg(long, value_name = "ACTION")]
    allow_action: Vec<String>,

    /// The share of requests, from 0 to 1, that get a random fault
    #[arg(long, value_name = "RATE", default_value_t = 0.0, value_parser = rate)]
    chaos: f64,

    /// The seed of the random faults
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn operation_time(text: &str) -> Result<(Option<String>, Duration), humantime::DurationError> {
    let (kind, duration) = match text.split_once('=') {
        Some((kind, duration)) => (Some(kind.trim().to_owned()), duration),
        None => (None, text),
    };
    Ok((kind, humantime::parse_duration(duration)?))
}

fn rate(text: &str) -> Result<f64, &'static str> {
    let rate = text.parse().ok().filter(|rate| (0.0..=1.0).contains(rate));
    rate.ok_or("it is not a number from 0 to 1")
}

fn cloud(args: &Args) -> FakeCloud {
    let cloud = FakeCloud::seeded(args.seed);
    cloud
        .record(Recording::Last(TIMELINE_LENGTH))
        .chaos(args.chaos);
    for (kind, duration) in &args.operation_time {
        cloud.operations_take(kind.as_deref(), *duration);
    }
    if let Some(wait) = args.retry_after {
        cloud.arm().operations().retry_after(wait);
    }
    if let Some(items) = args.page_size {
        cloud.page_size(items.get());
    }
    for action in &args.allow_action {
        cloud.allow_action(action);
    }
    cloud
}

async fn serve(args: &Args) -> io::Result<()> {
    let server = cloud(args).serve(args.listen).await?;
    writeln!(io::stdout(), "listening on {}", server.url())?;
    std::future::pending().await
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let args = Args::parse();
    if let Err(error) = serve(&args).await {
        eprintln!("error: cannot serve on {}: {error}", args.listen);
    }
    ExitCode::FAILURE
}
