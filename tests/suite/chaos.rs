//! A short run of what the chaos benchmark does at length.

use cloud_settle_tests::chaos::{Conduct, storm};

#[tokio::test(start_paused = true)]
async fn the_ledger_finds_no_lie_and_no_duplicate() {
    let tally = storm(7, 2_000, Conduct::Honest).await;
    assert_eq!(tally.violations, [""; 0]);
    assert!(tally.faults > 2_000 && tally.settled > 1_800, "{tally:?}");
}

#[tokio::test(start_paused = true)]
async fn the_ledger_catches_a_client_that_repeats_unsafe_writes() {
    let tally = storm(7, 500, Conduct::Reckless).await;
    assert!(
        tally
            .violations
            .iter()
            .any(|it| it.starts_with("duplicated")),
        "{tally:?}"
    );
}
