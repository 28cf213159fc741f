//! The path of a request: credentials, faults, rate limits, the fake itself, the ledger.

use bytes::Bytes;
use http::StatusCode;

use super::call::{Call, Trouble};
use super::json::{self, Reply};
use super::store::OperationId;
use super::world::World;
use super::{CloudError, Shared};
use crate::faults::Mishap;
use crate::ledger::Verdict;
use crate::timeline::Recorder;
use crate::wire::{Answer, Arrival, Backend, Fault};

const ERROR_PAGE: &str = "<!DOCTYPE html><html><body><h1>Please wait</h1></body></html>";

impl Backend for Shared {
    fn refuses(&self, request: &Arrival) -> bool {
        let mut world = self.world_at(request.at);
        if !world.faults.may_refuse() {
            return false;
        }
        // On wiremock the user's own mocks may understand what no fake does.
        let is_write = world
            .understand(request)
            .map_or(!request.method.is_safe(), |call| call.is_write());
        let now = world.store.now();
        let refused = world.faults.refuses(request, is_write, now);
        world.book.faults += u64::from(refused);
        refused
    }

    fn answer(&self, request: &Arrival) -> Answer {
        let mut world = self.world_at(request.at);
        world.book.requests += 1;
        let call = match world.understand(request) {
            Ok(call) => call,
            Err(why) => return Answer::Puzzled(why),
        };
        Visit {
            world: &mut world,
            call: &*call,
            request,
            mishap: None,
        }
        .answer()
    }

    fn recorder(&self) -> &Recorder {
        &self.recorder
    }
}

struct Visit<'a> {
    world: &'a mut World,
    call: &'a dyn Call,
    request: &'a Arrival,
    /// The fault drawn for this request, until it is played.
    mishap: Option<Mishap>,
}

impl Visit<'_> {
    fn answer(mut self) -> Answer {
        self.mishap = self
            .world
            .faults
            .draw(self.request, self.call, self.world.store.now());
        let result = if self.call.is_write() {
            self.write()
        } else {
            self.read()
        };
        let reply = result.unwrap_or_else(|error| self.call.refused(&error));
        let mut answer = self.damage(reply);
        if let Answer::Response(reply) = &mut answer {
            self.call.stamp(reply, self.world);
            self.world.book.throttled += u64::from(reply.status() == StatusCode::TOO_MANY_REQUESTS);
        }
        answer
    }

    fn admit(&mut self) -> Result<(), CloudError> {
        let refusal = match &self.mishap {
            Some(Mishap::Refuse(error)) => error.clone(),
            _ if self.world.faults.token_expired(self.request) => {
                self.call.word(Trouble::TokenExpired)
            }
            _ => return self.call.admit(self.world),
        };
        self.world.book.faults += 1;
        Err(refusal)
    }

    fn read(&mut self) -> Result<Reply, CloudError> {
        self.admit()?;
        self.call.read(&self.world.store)
    }

    fn write(&mut self) -> Result<Reply, CloudError> {
        let key = self.call.idempotency_key();
        let verdict = self.decide(key.as_deref()).unwrap_or_else(Verdict::Refused);
        let store = &self.world.store;
        let result = match &verdict {
            Verdict::Refused(error) => Err(error.clone()),
            other => Ok(match other.operation().and_then(|id| store.operation(id)) {
                Some(operation) => self.call.accepted(operation, store),
                None => json::empty(StatusCode::NO_CONTENT),
            }),
        };
        self.world.book.enter(
            self.request,
            self.call.subjects(),
            key,
            verdict,
            store.now(),
        );
        result
    }

    fn decide(&mut self, key: Option<&str>) -> Result<Verdict, CloudError> {
        self.admit()?;
        let replay =
            key.map(|key| format!("{} {} {key}", self.request.method, self.request.url.path()));
        if let Some(id) = replay
            .as_ref()
            .and_then(|replay| self.world.replays.get(replay))
        {
            return Ok(Verdict::Replayed(*id));
        }
        let Some(id) = self.start()? else {
            return Ok(Verdict::Needless);
        };
        self.world.replays.extend(replay.map(|replay| (replay, id)));
        Ok(Verdict::Started(id))
    }

    fn start(&mut self) -> Result<Option<OperationId>, CloudError> {
        let Some(mut plan) = self.call.plan(self.world)? else {
            return Ok(None);
        };
        plan.failure = plan.failure.or_else(|| self.injected_failure());
        if plan.pace.is_synchronous()
            && let Some(error) = plan.failure
        {
            return Err(error);
        }
        let takes = plan.pace.draw(&mut self.world.durations);
        Ok(Some(self.world.store.start(plan, takes)))
    }

    fn injected_failure(&mut self) -> Option<CloudError> {
        let ordered = self
            .world
            .faults
            .operation_failure(self.request, self.world.store.now());
        let Some(Mishap::FailOperation(error)) = ordered.or_else(|| self.mishap.clone()) else {
            return None;
        };
        self.world.book.faults += 1;
        Some(error)
    }

    /// Plays a fault that strikes on the way back.
    fn damage(&mut self, mut reply: Reply) -> Answer {
        let readable = reply.status().is_success() && !reply.body().is_empty();
        let answer = match self.mishap.take() {
            Some(Mishap::Fault(fault @ (Fault::Reset | Fault::Hang))) => Answer::Fault(fault),
            Some(Mishap::ReplaceAnswer(error)) => Answer::Response(self.call.refused(&error)),
            Some(Mishap::CutOff) if readable => {
                Answer::Response(reply.map(|body| body.slice(..body.len() / 2)))
            }
            Some(Mishap::Html) if readable => {
                json::set_header(&mut reply, "content-type", "text/html");
                Answer::Response(reply.map(|_| Bytes::from_static(ERROR_PAGE.as_bytes())))
            }
            _ => return Answer::Response(reply),
        };
        self.world.book.faults += 1;
        answer
    }
}
