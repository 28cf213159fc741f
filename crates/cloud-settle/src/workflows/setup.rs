//! What stays the same through a workflow.

use std::time::Duration;

use cloud_settle_core::Report;
use cloud_settle_core::workflows::{Rounds, WorkflowTarget};
use tokio::time::Instant;

use super::client::Start;
use super::sequence::Sequence;
use crate::error::Error;
use crate::handshake::Handshake;
use crate::options::PerCall;
use crate::settle::Settle;

/// The caller's request and options, and the `Settle` that is in the client.
pub(super) struct Setup<'a> {
    start: Start<'a>,
    settle: Settle,
    per_call: PerCall,
    began: Instant,
}

impl<'a> Setup<'a> {
    /// Gets the client's `Settle`, and starts the deadline.
    pub(super) async fn new(mut start: Start<'a>) -> Result<Self, Error> {
        let began = Instant::now();
        let per_call = PerCall::or_default(&PerCall::of(&start.extensions)).clone();
        let is_stepped =
            per_call.options.no_wait || per_call.resume.is_some() || per_call.slot.is_some();
        if is_stepped || per_call.options.bypass || per_call.options.creates {
            let why = "update, list, retained, restore and purge cannot be stepped, resumed, bypassed or sent as a create";
            return Err(Error::usage(why, None));
        }
        let mut extensions = start.extensions.clone();
        extensions.insert(Handshake);
        let why =
            "the client has no `Settle` in it, or a layer outside that failed; nothing was written";
        // Without a `Settle` in the client this request does leave, so it is a GET.
        let settle = match start.client.send(start.request.as_get(), extensions).await {
            Ok(response) => Handshake::settle(response.extensions())?,
            Err(error) => return Err(Error::usage(why, Some(error.into()))),
        };
        Ok(Self {
            start,
            settle,
            per_call,
            began,
        })
    }

    pub(super) fn sequence(&mut self) -> Sequence<'_> {
        self.sequence_after(Report::default())
    }

    /// More calls under the same deadline, which add to `report`.
    pub(super) fn sequence_after(&mut self, report: Report) -> Sequence<'_> {
        let (config, options) = (&self.settle.0, &self.per_call.options);
        let limits = [
            options.total_deadline,
            self.per_call.deadline_at.map(|it| it - self.began),
        ];
        let usual = options.deadline.unwrap_or(config.settings.deadline);
        let deadline = limits.into_iter().flatten().fold(usual, Duration::min);
        let target = WorkflowTarget::new(&self.start.request, &config.settings, options);
        Sequence {
            client: &mut *self.start.client,
            extensions: &self.start.extensions,
            settle: &self.settle,
            per_call: &self.per_call,
            began: self.began,
            rounds: Rounds::new(target, deadline, report, config.seed()),
        }
    }
}
