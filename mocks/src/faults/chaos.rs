//! Chooses faults at random.

use std::time::Duration;

use super::injection::Injection;
use crate::call::{Access, Call, ErrorKind};
use crate::wire::Fault;

/// The share of faults that are refused connections, which are decided before the rest.
const CONNECT_SHARE: f64 = 0.1;

#[derive(Debug)]
pub(crate) struct Chaos {
    pub(crate) rate: f64,
    /// If set, some faults are reads that are stale by up to this much.
    pub(crate) max_lag: Option<Duration>,
    rng: fastrand::Rng,
}

impl Chaos {
    pub(super) fn new(rng: fastrand::Rng) -> Self {
        Self {
            rate: 0.0,
            max_lag: None,
            rng,
        }
    }

    pub(super) fn refuses_connection(&mut self) -> bool {
        self.rng.f64() < self.rate * CONNECT_SHARE
    }

    pub(super) fn draw(&mut self, call: &dyn Call) -> Option<Injection> {
        let refused = self.rate * CONNECT_SHARE;
        if self.rng.f64() >= (self.rate - refused) / (1.0 - refused) {
            return None;
        }
        if let Some(max_lag) = self.max_lag
            && call.access() == Access::Read
            && self.rng.u8(..3) == 0
        {
            let lag = Duration::try_from_secs_f64(max_lag.as_secs_f64() * self.rng.f64());
            return Some(Injection::Stale(lag.unwrap_or(max_lag)));
        }
        let outage = ErrorKind::Outage([500, 502, 503, 504][self.rng.usize(..4)]);
        Some(match (self.rng.u8(..16), call.access() == Access::Write) {
            (0..=1, _) => Injection::Fault(Fault::Reset),
            (2, _) => Injection::Fault(Fault::Hang),
            (3..=4, _) => Injection::Refuse(call.error(outage)),
            (5..=6, _) => Injection::ReplaceResponse(call.error(outage)),
            (7..=9, _) => Injection::Refuse(call.error(ErrorKind::Throttled)),
            (10..=12, true) => Injection::Refuse(call.error(ErrorKind::Busy)),
            (13..=14, true) => Injection::FailOperation(call.error(ErrorKind::Busy), None),
            (_, true) => Injection::FailOperation(call.error(ErrorKind::Permanent), None),
            (10, false) if call.access() == Access::Poll => {
                Injection::Refuse(call.error(ErrorKind::TokenExpired))
            }
            (10..=13, false) => Injection::CutOff,
            (_, false) => Injection::Html,
        })
    }
}
