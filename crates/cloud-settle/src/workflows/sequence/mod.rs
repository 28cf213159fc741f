//! Several calls under one deadline, with one report.

mod calls;

use std::pin::pin;
use std::time::Duration;

use cloud_settle_core::workflows::{Rounds, WorkflowTarget};
use cloud_settle_core::{
    Class, EarlierWrite, ErrorKind, Failure, Mode, Outcome, Reason, Report, Scope, Verdict,
};
use futures_util::future::{Either, select};
use http::Extensions;
use tokio::time::{Instant, sleep};

pub(super) use self::calls::Answer;
use super::client::Client;
use crate::clock::{before, or_never};
use crate::error::Error;
use crate::options::PerCall;
use crate::settle::Settle;
use crate::shared::Place;

/// Makes a workflow's calls, and waits between them for as long as its [`Rounds`] say.
pub(super) struct Sequence<'a> {
    pub(super) client: &'a mut dyn Client,
    pub(super) extensions: &'a Extensions,
    pub(super) settle: &'a Settle,
    pub(super) per_call: &'a PerCall,
    pub(super) began: Instant,
    pub(super) rounds: Rounds<'a>,
}

impl<'a> Sequence<'a> {
    pub(super) fn target(&self) -> WorkflowTarget<'a> {
        self.rounds.target()
    }

    /// The rounds, with their clock set to now.
    pub(super) fn rounds(&mut self) -> &mut Rounds<'a> {
        self.rounds.advance(self.began.elapsed());
        &mut self.rounds
    }

    fn deadline(&self) -> Instant {
        self.began + self.rounds.deadline()
    }

    /// Fails if the client would hand a write's operation back unfollowed.
    pub(super) fn require_polling(&self) -> Result<(), Error> {
        match self.settle.0.settings.mode {
            Some(Mode::RetryOnly) => Err(Error::usage(
                "this needs a layer that polls, which `retry_only` does not",
                None,
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn report(&mut self, outcome: Option<Outcome>) -> Report {
        self.rounds().report(outcome)
    }

    /// Makes an error that of the whole sequence.
    pub(super) fn close(&mut self, error: Error) -> Error {
        error.with_failure(self.rounds().close(error.failure()))
    }

    /// Waits until this client's earlier work on the resource has ended.
    pub(super) async fn take_turn(&mut self, resource: String) -> Result<Option<Place>, Error> {
        let Some(shared) = &self.settle.0.shared else {
            return Ok(None);
        };
        let turn = shared.writes.take_place(&resource);
        if !turn.is_first() {
            self.notify(Reason::Queued, Duration::ZERO);
            let why = "the deadline came while earlier edits of the resource were being made";
            self.within_deadline(turn.wait(), why).await?;
        }
        Ok(Some(turn))
    }

    /// How long ago we last wrote the resource, if our writes have replaced this version of it.
    pub(super) fn since_replaced(&self, version: Option<Scope>) -> Option<Duration> {
        let writes = &self.settle.0.shared.as_ref()?.writes;
        writes.since_replaced(&self.target().resources(), version?)
    }

    /// How long ago we deleted the resource, if that is our last write of it.
    pub(super) fn since_deleted(&self) -> Option<Duration> {
        let writes = &self.settle.0.shared.as_ref()?.writes;
        match writes.before_read(&self.target().resources(), Instant::now())? {
            EarlierWrite::Deleted { age } => Some(age),
            _ => None,
        }
    }

    /// Backs off after a failed write. Gives `false`, at once, if there is to be no other try.
    pub(super) async fn retry(&mut self, class: Class, verdict: Verdict) -> Result<bool, Error> {
        match self.rounds().schedule_retry(class, verdict) {
            true => self.wait().await.map(|()| true),
            false => Ok(false),
        }
    }

    /// Waits before the resource is read again.
    pub(super) async fn poll(&mut self, reason: Reason) -> Result<(), Error> {
        self.rounds().schedule_poll(reason);
        self.wait().await
    }

    async fn wait(&mut self) -> Result<(), Error> {
        let (reason, delay) = self.rounds.wait()?;
        self.notify(reason, delay);
        let why = "the deadline came between two calls";
        self.within_deadline(sleep(delay), why).await
    }

    /// Runs `work` until the deadline, or until the caller cancels.
    async fn within_deadline<T>(
        &mut self,
        work: impl Future<Output = T>,
        why: &'static str,
    ) -> Result<T, Error> {
        let (deadline, cancel) = (self.deadline(), self.per_call.cancel.clone());
        let cancelled = pin!(or_never(cancel));
        let (kind, why) = match before(|| deadline, pin!(select(cancelled, pin!(work)))).await {
            Some(Either::Right((output, _))) => return Ok(output),
            Some(Either::Left(_)) => (ErrorKind::Cancelled, "the caller cancelled the call"),
            None => (ErrorKind::TimedOut, why),
        };
        Err(Error::new(Failure::new(kind, why), None))
    }

    fn notify(&mut self, reason: Reason, wait: Duration) {
        let hooks = [&self.settle.0.hook, &self.per_call.hook];
        let progress = self.rounds().progress(reason, wait);
        tracing::info!(target: "cloud_settle", ?reason, url.path = progress.path(), "{progress}");
        hooks.into_iter().flatten().for_each(|hook| hook(&progress));
    }
}
