//! Faults at random.

use super::Mishap;
use crate::cloud::call::{Call, Trouble};
use crate::wire::Fault;

/// The share of faults that are refused connections, which are decided before the rest.
const CONNECT_SHARE: f64 = 0.1;

#[derive(Debug)]
pub(crate) struct Chaos {
    pub(crate) rate: f64,
    rng: fastrand::Rng,
}

impl Chaos {
    pub(super) fn new(rng: fastrand::Rng) -> Self {
        Self { rate: 0.0, rng }
    }

    pub(super) fn refuses(&mut self) -> bool {
        self.rng.f64() < self.rate * CONNECT_SHARE
    }

    pub(super) fn draw(&mut self, call: &dyn Call) -> Option<Mishap> {
        let refused = self.rate * CONNECT_SHARE;
        if self.rng.f64() >= (self.rate - refused) / (1.0 - refused) {
            return None;
        }
        let outage = Trouble::Outage([500, 502, 503, 504][self.rng.usize(..4)]);
        Some(match (self.rng.u8(..16), call.is_write()) {
            (0..=1, _) => Mishap::Fault(Fault::Reset),
            (2, _) => Mishap::Fault(Fault::Hang),
            (3..=4, _) => Mishap::Refuse(call.word(outage)),
            (5..=6, _) => Mishap::ReplaceAnswer(call.word(outage)),
            (7..=9, _) => Mishap::Refuse(call.word(Trouble::Throttled)),
            (10..=12, true) => Mishap::Refuse(call.word(Trouble::Busy)),
            (13..=14, true) => Mishap::FailOperation(call.word(Trouble::Busy)),
            (_, true) => Mishap::FailOperation(call.word(Trouble::Lasting)),
            (10, false) if call.is_poll() => Mishap::Refuse(call.word(Trouble::TokenExpired)),
            (10..=13, false) => Mishap::CutOff,
            (_, false) => Mishap::Html,
        })
    }
}
