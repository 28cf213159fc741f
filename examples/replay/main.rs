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
        let played = stage.play(scenario).await?;
        if args.json {
            writeln!(out, "{}", played.transcript)?;
            continue;
        }
        let faults = played.faults(scenario);
        wrong += usize::from(!faults.is_empty());
        writeln!(
            out,
            "{}\n{}\n=> {}",
            scenario.name(),
            played.transcript.timeline(),
            played.summary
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

    /// Gives the number that pass only with the body that a pending step handed over.
    async fn every_scenario_passes(flags: &[&str]) -> usize {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../mocks/scenarios");
        let args = Args::parse_from([&["replay", folder], flags].concat());
        let scenarios = Scenario::load(folder).unwrap();
        assert!(scenarios.len() >= 376);

        let stage = Stage::new(args.mode).await.unwrap();
        let (mut wrong, mut handed_over) = (String::new(), 0);
        for scenario in &scenarios {
            let played = stage.play(scenario).await.unwrap();
            let faults = played.faults(scenario);
            if !faults.is_empty() {
                let (name, timeline) = (scenario.name(), played.transcript.timeline());
                wrong += &format!("{name}: {faults:?}\n{timeline}\n{}\n\n", played.summary);
            } else if !scenario.judge(&played.transcript).is_empty() {
                handed_over += 1;
            }
        }
        assert!(wrong.is_empty(), "{wrong}");
        handed_over
    }

    #[tokio::test(start_paused = true)]
    async fn scenarios_pass_through_reqwest() {
        assert_eq!(every_scenario_passes(&[]).await, 0);
    }

    #[tokio::test(start_paused = true)]
    async fn scenarios_pass_through_tower() {
        assert_eq!(every_scenario_passes(&["--front", "tower"]).await, 0);
    }

    #[tokio::test(start_paused = true)]
    async fn scenarios_pass_step_by_step() {
        for front in ["reqwest", "tower"] {
            let handed_over = every_scenario_passes(&["--no-wait", "--front", front]).await;
            assert_eq!(handed_over, 3);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn scenarios_pass_over_sockets() {
        assert_eq!(every_scenario_passes(&["--wiremock"]).await, 0);
    }
}
