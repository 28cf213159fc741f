//! Plays scenario files through the library with its default settings, on a virtual clock.
//!
//! ```sh
//! cargo run --example replay -- mocks/scenarios/core
//! ```

mod play;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use cloud_settle_mock::Scenario;
use tower::BoxError;

use self::play::{Mode, Stage};

/// Plays scenarios, and shows each exchange. Exits with 1 if one ends otherwise than it expects.
#[derive(Parser)]
#[command(name = "replay")]
struct Args {
    /// Print one JSON transcript a line, and judge nothing
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    mode: Mode,
    /// A .json file, a .jsonl file, or a folder of them
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> ExitCode {
    match run(Args::parse()).await {
        Ok(0) => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

/// Gives the number of scenarios that ended wrong.
async fn run(args: Args) -> Result<usize, BoxError> {
    let mut scenarios = Vec::new();
    for path in &args.paths {
        scenarios.extend(Scenario::load(path)?);
    }
    let stage = Stage::new(args.mode).await?;
    let (mut out, mut wrong) = (io::stdout(), 0);
    for scenario in &scenarios {
        let (transcript, summary) = stage.play(scenario).await?;
        if args.json {
            writeln!(out, "{transcript}")?;
            continue;
        }
        let faults = scenario.judge(&transcript);
        wrong += usize::from(!faults.is_empty());
        writeln!(
            out,
            "{}\n{}\n=> {summary}",
            scenario.name(),
            transcript.timeline()
        )?;
        for fault in faults {
            writeln!(out, "WRONG: {fault}")?;
        }
        writeln!(out)?;
    }
    if !args.json {
        writeln!(out, "{} played, {wrong} wrong", scenarios.len())?;
    }
    Ok(wrong)
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn every_scenario_passes(flags: &[&str]) {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../mocks/scenarios");
        let args = Args::parse_from([&["replay", folder], flags].concat());
        let scenarios = Scenario::load(folder).unwrap();
        assert!(scenarios.len() >= 188);

        let stage = Stage::new(args.mode).await.unwrap();
        for scenario in &scenarios {
            let (transcript, summary) = stage.play(scenario).await.unwrap();
            let (faults, timeline) = (scenario.judge(&transcript), transcript.timeline());
            assert!(
                faults.is_empty(),
                "{}: {faults:?}\n{timeline}\n{summary}",
                scenario.name()
            );
        }
    }

    #[tokio::test(start_paused = true)]
    async fn scenarios_pass_through_reqwest() {
        every_scenario_passes(&[]).await;
    }

    #[tokio::test(start_paused = true)]
    async fn scenarios_pass_through_tower() {
        every_scenario_passes(&["--front", "tower"]).await;
    }

    #[tokio::test(start_paused = true)]
    async fn scenarios_pass_step_by_step() {
        every_scenario_passes(&["--no-wait"]).await;
        every_scenario_passes(&["--no-wait", "--front", "tower"]).await;
    }

    #[tokio::test(start_paused = true)]
    async fn scenarios_pass_over_sockets() {
        every_scenario_passes(&["--wiremock"]).await;
    }
}
