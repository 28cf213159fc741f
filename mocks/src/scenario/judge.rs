//! Checks a transcript against its scenario.

use std::collections::HashSet;
use std::time::Duration;

use http::header::{AUTHORIZATION, IF_MATCH, IF_NONE_MATCH, RETRY_AFTER};
use http::{Method, StatusCode};
use serde_json::{Value, json};
use url::Url;

use super::allowed::{MAX_UNROUTED, is_trouble, may_lack_route, split_key};
use super::format::{Expect, ScenarioFile};
use super::script::Address;
use super::transcript::parse;
use super::{Outcome, TOKEN, Transcript};
use crate::timeline::Exchange;
use crate::wire::Fault;

/// Timers round up to a millisecond, and a call sets many.
const SLACK: Duration = Duration::from_millis(10);

/// An exchange, and the route that it belongs to.
type Routed<'a> = (Option<usize>, &'a Exchange);

pub(super) fn faults(document: &ScenarioFile, transcript: &Transcript) -> Vec<String> {
    let route = |exchange: &Exchange| {
        document.route(
            exchange.method(),
            &Address::of(&Url::parse(exchange.url()).ok()?),
        )
    };
    let exchanges = transcript
        .timeline
        .iter()
        .map(|exchange| (route(exchange), exchange))
        .collect();
    let mut checker = Checker {
        document,
        transcript,
        exchanges,
        faults: Vec::new(),
    };
    if let Some(expect) = &document.expect {
        checker.result(expect);
        checker.duration(expect);
    }
    checker.deadline();
    checker.routes();
    checker.contents();
    checker.waits();
    checker.delete_status();
    checker.counts();
    let mut seen = HashSet::new();
    checker.faults.retain(|fault| seen.insert(fault.clone()));
    checker.faults
}

struct Checker<'a> {
    document: &'a ScenarioFile,
    transcript: &'a Transcript,
    exchanges: Vec<Routed<'a>>,
    faults: Vec<String>,
}

impl Checker<'_> {
    fn result(&mut self, expect: &Expect) {
        let ending = &self.transcript.ending;
        if !expect.outcome.contains(&ending.outcome) {
            let wanted: Vec<_> = expect.outcome.iter().map(Outcome::to_string).collect();
            self.faults.push(format!(
                "ended {}, not {}",
                ending.outcome,
                wanted.join(" or ")
            ));
        }
        if let Some(wanted) = expect
            .status
            .filter(|wanted| Some(wanted.0) != ending.status)
        {
            self.faults.push(format!(
                "handed back status {:?}, not {:?}",
                ending.status, wanted.0
            ));
        }
        if let Some(wanted) = expect
            .body
            .as_ref()
            .filter(|part| !includes(&ending.body, part))
        {
            self.faults
                .push(format!("handed back a body without {wanted}"));
        }
        if let Some(wanted) = expect
            .code
            .as_ref()
            .filter(|code| !ending.codes.contains(code))
        {
            self.faults.push(format!(
                "gave the codes {:?}, without {wanted}",
                ending.codes
            ));
        }
        if expect
            .resumable
            .is_some_and(|wanted| wanted != ending.resumable)
        {
            let token = if ending.resumable {
                "an unwanted"
            } else {
                "no"
            };
            self.faults.push(format!("gave {token} resume token"));
        }
    }

    fn duration(&mut self, expect: &Expect) {
        let took = self.transcript.elapsed;
        if let Some(least) = expect.min_elapsed_s.filter(|least| later(least.0, took)) {
            self.faults
                .push(format!("took {took:?}, less than {:?}", least.0));
        }
        if let Some(most) = expect.max_elapsed_s.filter(|most| later(took, most.0)) {
            self.faults
                .push(format!("took {took:?}, more than {:?}", most.0));
        }
    }

    fn deadline(&mut self) {
        let (took, deadline) = (self.transcript.elapsed, self.document.call.deadline_s.0);
        if later(took, deadline) {
            self.faults
                .push(format!("took {took:?}, past the deadline of {deadline:?}"));
        }
        let late = self
            .exchanges
            .iter()
            .filter(|(_, exchange)| later(exchange.at(), deadline));
        self.faults
            .extend(late.map(|(_, exchange)| describe(exchange, "was sent after the deadline")));
    }

    fn routes(&mut self) {
        let (mut unrouted, mut after_trouble) = (0, false);
        for &(route, exchange) in &self.exchanges {
            if route.is_some() {
                after_trouble |= is_trouble(exchange);
                continue;
            }
            unrouted += 1;
            if unrouted > MAX_UNROUTED
                || !may_lack_route(&self.document.call, exchange, after_trouble)
            {
                self.faults.push(describe(exchange, "has no route"));
            }
        }
    }

    fn contents(&mut self) {
        let own = self.document.own_route();
        let body = (self.document.call.body.as_ref()).map(|json| parse(&json.bytes()));
        // The key of the last attempt that may have taken effect without the client knowing.
        let mut key_in_doubt = None;
        for &(route, exchange) in self.exchanges.iter().filter(|(route, _)| route.is_some()) {
            let headers = exchange.headers();
            let conditional = headers.contains_key(IF_MATCH) || headers.contains_key(IF_NONE_MATCH);
            let (key, sent) = split_key(body.as_ref(), exchange);
            // A POST to an operation's `wait` may have an empty object.
            let is_wait = exchange.method() == Method::POST && sent == Some(json!({}));
            let poll = route != own;
            let checks = [
                (
                    headers.get(AUTHORIZATION).is_none_or(|sent| sent != TOKEN),
                    "lacks the call's Authorization",
                ),
                (!poll && sent != body, "does not have the call's body"),
                (
                    !poll && key_in_doubt.as_ref().is_some_and(|earlier| *earlier != key),
                    "changed its requestId after a lost response or a 5xx",
                ),
                (poll && sent.is_some() && !is_wait, "is a poll with a body"),
                (poll && conditional, "is a poll with a precondition"),
            ];
            let broken = checks.into_iter().filter(|(broken, _)| *broken);
            self.faults
                .extend(broken.map(|(_, what)| describe(exchange, what)));
            if !poll && is_success(exchange.status()) {
                key_in_doubt = None;
            } else if !poll && leaves_doubt(exchange) {
                key_in_doubt = Some(key);
            }
        }
    }

    /// Checks `Retry-After`. It applies to its own route, and to every route if it came with the
    /// response that started the operation.
    fn waits(&mut self) {
        let own = self.document.own_route();
        let mut route_opens = vec![Duration::ZERO; self.document.routes.len()];
        let mut all_open = Duration::ZERO;
        for &(route, exchange) in &self.exchanges {
            let Some(index) = route else { continue };
            if later(route_opens[index].max(all_open), exchange.at()) {
                self.faults
                    .push(describe(exchange, "was sent before Retry-After had passed"));
            }
            route_opens[index] = wait_ends(exchange).unwrap_or_default();
            if route == own && starts_operation(exchange) {
                all_open = route_opens[index];
            }
        }
    }

    fn delete_status(&mut self) {
        let (own, ending) = (self.document.own_route(), &self.transcript.ending);
        let last = self.exchanges.iter().rfind(|(route, _)| *route == own);
        let accepted = last.is_some_and(|(_, exchange)| {
            exchange.method() == Method::DELETE && is_success(exchange.status())
        });
        let worked = matches!(
            ending.outcome,
            Outcome::Succeeded | Outcome::Gone | Outcome::SoftDeleted
        );
        if accepted && worked && !is_success(ending.status) {
            self.faults.push(format!(
                "handed back status {:?}, not the delete's own 2xx",
                ending.status
            ));
        }
    }

    fn counts(&mut self) {
        let own = self.document.own_route();
        for (index, route) in self.document.routes.iter().enumerate() {
            let calls = self
                .exchanges
                .iter()
                .filter(|(route, _)| *route == Some(index))
                .count();
            let least = route.min_calls.unwrap_or(usize::from(own == Some(index)));
            if calls < least {
                self.faults.push(format!(
                    "routes[{index}] got {calls} calls, fewer than {least}"
                ));
            }
            if let Some(most) = route.max_calls.filter(|most| calls > *most) {
                self.faults.push(format!(
                    "routes[{index}] got {calls} calls, more than {most}"
                ));
            }
        }
    }
}

fn describe(exchange: &Exchange, what: &str) -> String {
    format!("{} {} {what}", exchange.method(), exchange.url())
}

fn later(a: Duration, b: Duration) -> bool {
    a.saturating_sub(b) > SLACK
}

fn is_success(status: Option<StatusCode>) -> bool {
    status.is_some_and(|status| status.is_success())
}

fn leaves_doubt(exchange: &Exchange) -> bool {
    matches!(exchange.fault(), Some(Fault::Reset | Fault::Hang))
        || exchange.status().is_some_and(|it| it.is_server_error())
}

fn wait_ends(exchange: &Exchange) -> Option<Duration> {
    let seconds = exchange
        .response()?
        .headers()
        .get(RETRY_AFTER)?
        .to_str()
        .ok()?
        .parse()
        .ok()?;
    Some(exchange.at().saturating_add(Duration::from_secs(seconds)))
}

fn starts_operation(exchange: &Exchange) -> bool {
    exchange.response().is_some_and(|response| {
        let has = |name| response.headers().contains_key(name);
        let monitored = has("azure-asyncoperation") || has("operation-location");
        matches!(response.status().as_u16(), 201 | 202)
            || response.status().is_success() && monitored
    })
}

/// Objects may have keys beyond those wanted. Anything else must be equal.
fn includes(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => part
            .iter()
            .all(|(key, part)| whole.get(key).is_some_and(|own| includes(own, part))),
        _ => whole == part,
    }
}
