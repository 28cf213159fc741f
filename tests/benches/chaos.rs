//! 100,000 calls under random faults, judged by the fakes' ledger. Exits with 1 on a violation.
//!
//! `cargo bench --bench chaos -- [SEED] [--reckless]`. With `--reckless` every write is called
//! safe to repeat, to show that the ledger catches a duplicate.

use std::process::ExitCode;

use cloud_settle_tests::chaos::{Conduct, FAULT_RATE, storm};
use cloud_settle_tests::on_virtual_time;
use serde_json::json;

fn main() -> ExitCode {
    let seed = std::env::args().find_map(|it| it.parse().ok()).unwrap_or(1);
    let is_reckless = std::env::args().any(|it| it == "--reckless");
    let conduct = if is_reckless {
        Conduct::Reckless
    } else {
        Conduct::Honest
    };
    let tally = on_virtual_time(storm(seed, 100_000, conduct));

    println!(
        "seed {seed}; {:.0}% of requests meet a fault",
        FAULT_RATE * 100.0
    );
    for (ending, count) in &tally.endings {
        println!("{count:>8}  {ending}");
    }
    for violation in tally.violations.iter().take(10) {
        println!("VIOLATION {violation}");
    }
    let result = json!({
        "calls": tally.calls,
        "faults": tally.faults,
        "violations": tally.violations.len(),
        "settled_share": tally.settled as f64 / tally.calls as f64,
    });
    println!("{result}");
    u8::from(!tally.violations.is_empty()).into()
}
