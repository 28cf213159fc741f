//! How long each kind of operation has taken, so that polls which cannot succeed are skipped.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use cloud_settle_core::Scope;

use super::{MAX_ENTRIES, lock};

/// The last two of each kind. Late is worse than early, so the shorter one counts.
#[derive(Default)]
pub(super) struct Durations(Mutex<BTreeMap<Scope, [Duration; 2]>>);

impl Durations {
    pub(super) fn expected(&self, kind: Scope) -> Option<Duration> {
        let [last, before] = *lock(&self.0).get(&kind)?;
        Some(last.min(before).mul_f64(0.9))
    }

    pub(super) fn record(&self, kind: Scope, took: Duration) {
        let mut kinds = lock(&self.0);
        if kinds.len() >= MAX_ENTRIES && !kinds.contains_key(&kind) {
            // The keys are hashes, so a neighbour is as good as a random victim.
            let neighbour = kinds.range(kind..).chain(kinds.iter()).next();
            if let Some((&victim, _)) = neighbour {
                kinds.remove(&victim);
            }
        }
        let recent = kinds.entry(kind).or_insert([took; 2]);
        *recent = [took, recent[0]];
    }
}
