//! 100,000 calls under random faults, judged by the fakes' ledger. Exits with 1 on a violation.
//!
//! `cargo bench --bench chaos -- [SEED] [--calls=N] [FLAG]`. Each flag breaks one safeguard, to show
//! that the ledger catches it:
//!
//! - `--reckless` calls every write safe to repeat.
//! - `--forgetful` stores a slot only after each step.
//! - `--alone` lets no call know of the others.
//! - `--trusting` creates with a plain call.

use std::process::ExitCode;

use cloud_settle_tests::chaos::{Conduct, FAULT_RATE, storm};
use cloud_settle_tests::on_virtual_time;
use serde_json::json;

fn main() -> ExitCode {
    let seed = std::env::args().find_map(|it| it.parse().ok()).unwrap_or(1);
    let conduct = std::env::args().find_map(|flag| match &*flag {
        "--reckless" => Some(Conduct::Reckless),
        "--forgetful" => Some(Conduct::Forgetful),
        "--alone" => Some(Conduct::Alone),
        "--trusting" => Some(Conduct::Trusting),
        _ => None,
    });
    let calls = std::env::args().find_map(|it| it.strip_prefix("--calls=")?.parse().ok());
    let (calls, conduct) = (calls.unwrap_or(100_000), conduct.unwrap_or(Conduct::Honest));
    let tally = on_virtual_time(storm(seed, calls, conduct));

    println!(
        "seed {seed}; {:.0}% of requests meet a fault",
        FAULT_RATE * 100.0
    );
    for (hazard, count) in &tally.hazards {
        println!("{count:>8}  {hazard}");
    }
    println!("endings:");
    for (ending, count) in &tally.endings {
        println!("{count:>8}  {ending}");
    }
    for violation in tally.violations.iter().take(40) {
        println!("VIOLATION {violation}");
    }
    for create in tally.unknown_creates.iter().take(10) {
        println!("{create}");
    }
    let result = json!({
        "calls": tally.calls,
        "faults": tally.faults,
        "violations": tally.violations.len(),
        "settled_share": tally.settled as f64 / tally.calls as f64,
        "unknown_share": tally.unknown as f64 / tally.calls as f64,
        "unknown_creates": tally.unknown_creates.len(),
    });
    println!("{result}");
    u8::from(!tally.violations.is_empty()).into()
}
