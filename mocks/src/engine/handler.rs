//! Handles one request: credentials, faults, rate limits, the fake itself, and the ledger.

use std::time::Duration;

use bytes::Bytes;
use http::StatusCode;

use super::idempotency::KnownKeys;
use crate::call::{Access, Call, ErrorKind, IdempotencyKey};
use crate::error::{CloudError, Rejection};
use crate::faults::{Faults, Injection};
use crate::response;
use crate::settings::Settings;
use crate::store::{OperationId, Store};
use crate::wire::{Fault, Reply, Request, Response};
use crate::write_log::{Decision, WriteLog};

const ERROR_PAGE: &str = "<!DOCTYPE html><html><body><h1>Please wait</h1></body></html>";

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counters {
    pub(crate) requests: u64,
    /// Responses with status 429.
    pub(crate) throttled: u64,
    pub(crate) faults: u64,
}

pub(super) struct Handler<'a> {
    pub(super) request: &'a Request,
    pub(super) call: Box<dyn Call + 'a>,
    pub(super) settings: &'a Settings,
    pub(super) store: &'a mut Store,
    pub(super) faults: &'a mut Faults,
    pub(super) known_keys: &'a mut KnownKeys,
    pub(super) durations: &'a mut fastrand::Rng,
    pub(super) log: &'a mut WriteLog,
    pub(super) counters: &'a mut Counters,
}

impl Handler<'_> {
    pub(super) fn reply(mut self) -> Reply {
        let now = self.store.now();
        let injection = self.faults.draw(self.request, &*self.call, now);
        let result = match self.call.access() {
            Access::Write => self.write(injection.as_ref()),
            Access::Read | Access::Poll => self.read(injection.as_ref()),
        };
        let response = match result {
            Ok(response) => response,
            Err(Rejection::Error(error)) => self.call.refused(&error),
            Err(Rejection::Unsupported(why)) => return Reply::Unsupported(why),
        };
        let mut reply = self.damage(response, injection);
        if let Reply::Response(response) = &mut reply {
            let date = httpdate::fmt_http_date(self.store.view().wall_clock());
            response::set_header(response, "date", date);
            self.call.add_headers(response, self.counters.requests, now);
            self.counters.throttled +=
                u64::from(response.status() == StatusCode::TOO_MANY_REQUESTS);
        }
        reply
    }

    fn admit(&mut self, injection: Option<&Injection>) -> Result<(), CloudError> {
        let refusal = match injection {
            Some(Injection::Refuse(error)) => error.clone(),
            _ if self.faults.token_expired(self.request) => {
                self.call.error(ErrorKind::TokenExpired)
            }
            _ => return self.call.admit(self.store.now()),
        };
        self.counters.faults += 1;
        Err(refusal)
    }

    fn read(&mut self, injection: Option<&Injection>) -> Result<Response, Rejection> {
        self.admit(injection)?;
        let mut lag = Duration::ZERO;
        if let Some(Injection::Stale(injected)) = injection {
            self.counters.faults += 1;
            lag = *injected;
        }
        self.call.read(self.store.view().stale_by(lag))
    }

    fn write(&mut self, injection: Option<&Injection>) -> Result<Response, Rejection> {
        let key = self.call.idempotency_key();
        let decision = match self.decide(key.as_ref(), injection) {
            Ok(decision) => decision,
            Err(Rejection::Error(error)) => Decision::Refused(self.reworded(error)),
            Err(unsupported) => return Err(unsupported),
        };
        let view = self.store.view();
        let response = match &decision {
            Decision::Refused(error) => self.call.refused(error),
            Decision::Started(id) | Decision::Replayed(id) => {
                self.call.accepted(&view.operations()[*id], view)
            }
            Decision::Needless => self.call.unchanged(view),
        };
        let (subjects, key) = (self.call.subjects(), key.map(|key| key.value));
        self.log
            .add(self.request, subjects, key, decision, view.now());
        Ok(response)
    }

    fn decide(
        &mut self,
        key: Option<&IdempotencyKey>,
        injection: Option<&Injection>,
    ) -> Result<Decision, Rejection> {
        self.admit(injection)?;
        let now = self.store.now();
        if let Some(id) = key.and_then(|key| self.known_keys.find(self.request, key, now)) {
            return Ok(Decision::Replayed(id));
        }
        let Some(id) = self.start(injection)? else {
            return Ok(Decision::Needless);
        };
        if let Some(key) = key {
            self.known_keys.remember(self.request, key, id, now);
        }
        Ok(Decision::Started(id))
    }

    fn start(&mut self, injection: Option<&Injection>) -> Result<Option<OperationId>, Rejection> {
        let Some(mut plan) = self.call.plan(self.store.view())? else {
            return Ok(None);
        };
        if let Some(error) = plan.failure.take() {
            plan.failure = Some(self.reworded(error));
        } else if let Some(Injection::FailOperation(error, leftover)) = injection {
            (self.faults).count_operation_failure(self.request, self.store.now());
            self.counters.faults += 1;
            plan.failure = Some(error.clone());
            if let Some(leftover) = leftover {
                plan.leave(*leftover);
            }
        }
        if plan.timing.is_synchronous()
            && let Some(error) = plan.failure
        {
            return Err(error.into());
        }
        let takes = plan.timing.draw(self.durations);
        Ok(Some(self.store.start(plan, takes)))
    }

    fn reworded(&self, error: CloudError) -> CloudError {
        if self.settings.scrambles_errors {
            error.scrambled()
        } else {
            error
        }
    }

    /// Injects a fault that affects the response on its way back.
    fn damage(&mut self, mut response: Response, injection: Option<Injection>) -> Reply {
        let has_result = response.status().is_success() && !response.body().is_empty();
        let reply = match injection {
            Some(Injection::Fault(fault @ (Fault::Reset | Fault::Hang))) => Reply::Fault(fault),
            Some(Injection::ReplaceResponse(error)) => Reply::Response(self.call.refused(&error)),
            Some(Injection::CutOff) if has_result => {
                Reply::Response(response.map(|body| body.slice(..body.len() / 2)))
            }
            Some(Injection::Html) if has_result => {
                response::set_header(&mut response, "content-type", "text/html");
                Reply::Response(response.map(|_| Bytes::from_static(ERROR_PAGE.as_bytes())))
            }
            _ => return Reply::Response(response),
        };
        self.counters.faults += 1;
        reply
    }
}
