//! The waits between requests: the call's own, and those that other calls cause.

use cloud_settle_core::times;
use cloud_settle_core::{Cause, InputKind, Purpose, Reason, Refusal, Request, Wait};
use tokio::task::yield_now;
use tokio::time::{sleep_until, timeout_at};

use super::{Driver, Transport};
use crate::shared::{Hold, Next, Refused, Turn};

/// How often a call that is about to fail lets other tasks start theirs.
const MAX_YIELDS: usize = 64;

impl<'a, T: Transport> Driver<'a, T> {
    pub(super) async fn wait(&mut self, wait: Wait) -> InputKind {
        if self.is_held(wait.purpose)
            && let Some(input) = Box::pin(self.await_turn(wait)).await
        {
            return input;
        }
        if let Some(shared) = &self.config.shared
            && self.machine.may_long_poll()
            && let Some(room) = shared
                .long_polls
                .try_open(self.machine.call().url, self.now)
        {
            self.long_poll = Some(room);
            self.notify(wait.reason, self.moment(), None);
            return InputKind::LongPoll;
        }
        self.notify(wait.reason, wait.until, None);
        if self.per_call.options.no_wait {
            return InputKind::Suspend(wait);
        }
        sleep_until(self.clock.instant(wait.until)).await;
        self.tick();
        InputKind::Wake
    }

    /// Holds back a request that is due, if other calls come first. Time has then passed, so this
    /// gives an input for the machine.
    pub(super) async fn hold_back(&mut self, request: &Request) -> Option<InputKind> {
        if self.is_held(request.purpose)
            && let Some(input) = Box::pin(self.await_turn(self.wait_before(request))).await
        {
            return Some(input);
        }
        let left = match self.per_call.options.no_wait {
            true => times::LONGEST_RESERVATION,
            false => request.latest - self.moment(),
        };
        let hold = self.peers.as_mut()?.pacer.admit(request, left, self.now)?;
        Box::pin(self.pace(hold)).await
    }

    /// Says whether another call explains a refusal.
    pub(super) async fn find_cause(&mut self, refusal: Box<Refusal>) -> InputKind {
        let mentions = self.machine.resources().mentions(&refusal);
        let (sent_at, mut seen) = (self.clock.instant(refusal.sent_at), None);
        let refused = Refused {
            refusal: &refusal,
            mentions: &mentions,
            sent_at,
        };
        for _ in 0..MAX_YIELDS {
            let Some(peers) = &mut self.peers else { break };
            let (cause, count) = peers.find_cause(refused, self.now);
            if cause != Cause::Unknown
                || !refusal.is_final
                || std::mem::replace(&mut seen, count) == count
            {
                return InputKind::Cause(cause);
            }
            // A call that was started together with this one may not have been polled yet.
            yield_now().await;
        }
        InputKind::Cause(Cause::Unknown)
    }

    /// The request that follows `wait`, on tokio's clock.
    pub(super) fn next(&self, wait: &Wait) -> Next {
        Next {
            due: self.clock.instant(wait.until),
            not_before: self.clock.instant(wait.not_before),
            latest: (!self.per_call.options.no_wait).then(|| self.clock.instant(wait.latest)),
            is_watch: wait.purpose == Purpose::Watch,
        }
    }

    /// The empty wait before a request that is due.
    pub(super) fn wait_before(&self, request: &Request) -> Wait {
        Wait {
            until: self.machine.now(),
            not_before: self.machine.now(),
            reason: Reason::Retrying,
            purpose: request.purpose,
            latest: request.latest,
        }
    }

    fn is_held(&self, purpose: Purpose) -> bool {
        let writer = self.peers.as_ref().and_then(|it| it.writer.as_ref());
        purpose != Purpose::Inspect && writer.is_some_and(|it| it.is_held())
    }

    /// Waits until it is the call's turn, or until the reason for the wait changes. Gives nothing
    /// if the request is due, and can go at once.
    async fn await_turn(&mut self, wait: Wait) -> Option<InputKind> {
        let (next, mut announced) = (self.next(&wait), None);
        loop {
            let writer = self.peers.as_mut()?.writer.as_mut()?;
            let (turn, held) = writer.turn(&next, self.now)?;
            let (until, why) = match turn {
                Turn::Now => return Some(InputKind::SkipBackoff),
                Turn::OnSchedule if wait.until <= self.moment() => {
                    return announced.map(|_| InputKind::Wake);
                }
                Turn::OnSchedule => (next.due, (wait.reason, None)),
                Turn::Later(at) => (at.max(next.not_before), (held.reason, held.awaited)),
            };
            match &announced {
                Some(known) if *known == why => {}
                Some(_) => return Some(InputKind::Wake),
                None => {
                    let (reason, until) = (why.0, self.clock.moment(until));
                    self.notify(reason, until, why.1.as_deref());
                    if self.per_call.options.no_wait {
                        return Some(InputKind::Suspend(Wait {
                            until,
                            reason,
                            ..wait
                        }));
                    }
                    announced = Some(why);
                }
            }
            let _ = timeout_at(until, held.signal.notified()).await;
            self.tick();
        }
    }

    async fn pace(&mut self, hold: Hold<'a>) -> Option<InputKind> {
        if self.per_call.options.no_wait {
            let wait = self.peers.as_ref()?.pacer.reserve(&hold, self.now);
            return Some(InputKind::Postpone(wait));
        }
        self.notify(Reason::Paced, self.moment() + hold.estimate(), None);
        self.peers.as_mut()?.pacer.wait(hold).await;
        self.tick();
        Some(InputKind::Wake)
    }
}
