//! A short run of what the chaos benchmark does at length.

use cloud_settle_tests::chaos::{Conduct, storm};
use cloud_settle_tests::on_virtual_time;

#[tokio::test(start_paused = true)]
async fn the_ledger_finds_no_violation() {
    let tally = storm(7, 500, Conduct::Honest).await;
    assert_eq!(tally.violations, [""; 0]);
    assert_eq!(tally.unknown_creates, [""; 0]);
    assert!(tally.faults > 500 && tally.settled > 425, "{tally:?}");
    let common = tally.hazards.values().filter(|count| **count >= 5);
    assert_eq!(common.count(), 9, "{tally:?}");
}

#[test]
fn a_seed_gives_the_same_run_each_time() {
    let run = || format!("{:?}", on_virtual_time(storm(3, 100, Conduct::Honest)));
    assert_eq!(run(), run());
}

async fn assert_finds(violation: &str, conduct: Conduct) {
    for seed in 0..20 {
        let tally = storm(seed, 100, conduct).await;
        if tally.violations.iter().any(|it| it.starts_with(violation)) {
            return;
        }
    }
    panic!("no violation of the kind {violation:?} was found");
}

#[tokio::test(start_paused = true)]
async fn the_ledger_catches_a_client_that_repeats_unsafe_writes() {
    assert_finds("duplicated", Conduct::Reckless).await;
}

#[tokio::test(start_paused = true)]
async fn the_ledger_catches_a_controller_that_stores_its_slot_too_late() {
    assert_finds("duplicated", Conduct::Forgetful).await;
}

#[tokio::test(start_paused = true)]
async fn the_ledger_catches_an_older_write_that_undoes_a_newer_one() {
    assert_finds("undone", Conduct::Alone).await;
}

#[tokio::test(start_paused = true)]
async fn the_ledger_catches_a_create_that_takes_over_a_resource() {
    assert_finds("took a stranger's resource", Conduct::Trusting).await;
}
