//! The machine alone, with no I/O: inputs go in, and the actions are checked.

use std::time::{Duration, SystemTime};

use http::{HeaderMap, Method};
use serde_json::{Value, json};
use url::Url;

use super::*;
use crate::http::{Call, Content, Payload, Response, TransportError};
use crate::model::{ErrorKind, Moment, Options, Outcome, Reason, Settings};

const VM: &str = "https://management.azure.com/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/vm?api-version=1";
const MONITOR: [(&str, &str); 1] = [("azure-asyncoperation", "/operations/1")];

struct Setup {
    method: Method,
    url: Url,
    headers: HeaderMap,
    settings: Settings,
    options: Options,
}

impl Setup {
    fn new(method: Method) -> Self {
        let mut headers = HeaderMap::new();
        headers.insert("authorization", "Bearer t".parse().unwrap());
        headers.insert("if-match", "1".parse().unwrap());
        Self {
            method,
            url: VM.parse().unwrap(),
            headers,
            settings: Settings::new(|| SystemTime::UNIX_EPOCH),
            options: Options::default(),
        }
    }

    fn start(&self, from: Checkpoint) -> Run<'_> {
        let call = Call {
            method: &self.method,
            url: &self.url,
            headers: &self.headers,
            body: Payload::Bytes(b"{}"),
        };
        let mut machine = Machine::new(call, &self.settings, &self.options, from, 1);
        let output = machine.handle(input(machine.now(), InputKind::Wake));
        Run { machine, output }
    }
}

struct Run<'a> {
    machine: Machine<'a>,
    output: Output,
}

fn input(now: Moment, kind: InputKind) -> Input {
    let hints = Hints::default();
    Input { now, hints, kind }
}

impl Run<'_> {
    fn give(&mut self, kind: InputKind) -> &mut Self {
        self.output = self.machine.handle(input(self.machine.now(), kind));
        self
    }

    #[track_caller]
    fn request(&self) -> &Request {
        match &self.output.action {
            Action::Send(request) => request,
            other => panic!("{other:?}"),
        }
    }

    #[track_caller]
    fn wait(&self) -> Wait {
        match &self.output.action {
            Action::Wait(wait) => *wait,
            other => panic!("{other:?}"),
        }
    }

    #[track_caller]
    fn sleep(&mut self) -> &mut Self {
        self.output = (self.machine).handle(input(self.wait().until, InputKind::Wake));
        self
    }

    #[track_caller]
    fn respond(&mut self, status: u16, headers: &[(&str, &str)], body: Value) -> &mut Self {
        self.request();
        let head = (headers.iter()).fold(http::Response::builder().status(status), |head, it| {
            head.header(it.0, it.1)
        });
        let (head, ()) = head.body(()).unwrap().into_parts();
        let response = Response::new(head, body.to_string().into(), Content::Whole);
        let sent_at = self.machine.now();
        self.give(InputKind::Response { sent_at, response })
    }

    fn fail(&mut self, error: TransportError) -> &mut Self {
        let sent_at = self.machine.now();
        self.give(InputKind::TransportError { sent_at, error })
    }

    #[track_caller]
    fn ending(&self) -> Result<Option<Outcome>, ErrorKind> {
        match &self.output.action {
            Action::Finish(Ok(finished)) => Ok(finished.report.outcome()),
            Action::Finish(Err(failure)) => Err(failure.kind),
            other => panic!("{other:?}"),
        }
    }
}

fn busy() -> Value {
    json!({"status": "Failed", "error": {"code": "AnotherOperationInProgress"}})
}

#[test]
fn a_poll_is_a_whole_request_with_the_credentials_and_without_the_conditions() {
    let setup = Setup::new(Method::DELETE);
    let mut run = setup.start(Checkpoint::default());
    assert!(run.request().follow_up.is_none());
    run.respond(202, &MONITOR, Value::Null);
    assert!(matches!(run.output.event, Some(Event::Accepted)));

    let request = run.sleep().request();
    let poll = request.follow_up.as_ref().unwrap();
    assert_eq!(
        (request.purpose, &poll.method),
        (Purpose::Poll, &Method::GET)
    );
    assert_eq!(
        poll.url.as_str(),
        "https://management.azure.com/operations/1?api-version=1"
    );
    assert_eq!(Vec::from_iter(poll.headers.keys()), ["authorization"]);
    assert_eq!(request.bucket.unwrap().1.size, 250.0);

    run.respond(200, &[], json!({"status": "Succeeded"}));
    assert_eq!(run.ending(), Ok(Some(Outcome::Succeeded)));
}

#[test]
fn a_turn_skips_the_back_off_but_not_the_servers_wait() {
    let setup = Setup::new(Method::DELETE);
    let mut run = setup.start(Checkpoint::default());
    assert_eq!(
        run.respond(409, &[], busy()).wait().reason,
        Reason::Retrying
    );
    assert_eq!(
        run.give(InputKind::SkipBackoff).request().purpose,
        Purpose::Call
    );

    run.respond(409, &[("retry-after", "30")], busy());
    let until = run.give(InputKind::SkipBackoff).wait().until;
    assert_eq!(until - Moment::START, Duration::from_secs(30));
}

#[test]
fn an_unsafe_write_is_sent_again_only_if_it_never_left() {
    let setup = Setup::new(Method::POST);
    let mut run = setup.start(Checkpoint::default());
    run.fail(TransportError::NotSent).sleep().request();
    assert_eq!(
        run.fail(TransportError::Lost).ending(),
        Err(ErrorKind::Unknown)
    );
}

#[test]
fn an_update_that_failed_as_busy_reads_its_target_first() {
    let setup = Setup::new(Method::PUT);
    let mut run = setup.start(Checkpoint::default());
    run.respond(200, &MONITOR, json!({})).sleep();
    assert_eq!(
        run.respond(200, &[], busy()).sleep().request().purpose,
        Purpose::Check
    );
    assert_eq!(
        run.respond(404, &[], Value::Null).ending(),
        Err(ErrorKind::Failed)
    );
}

#[test]
fn the_final_poll_is_a_second_before_the_deadline() {
    let mut setup = Setup::new(Method::DELETE);
    setup.options.deadline = Some(Duration::from_secs(100));
    let mut run = setup.start(Checkpoint::default());
    run.respond(202, &MONITOR, Value::Null);
    while matches!(run.output.action, Action::Wait(_)) {
        run.sleep()
            .respond(200, &[], json!({"status": "InProgress"}));
    }
    assert_eq!(run.ending(), Err(ErrorKind::TimedOut));
    assert_eq!(run.machine.now() - Moment::START, Duration::from_secs(99));
}

#[test]
fn a_second_machine_carries_on_from_a_checkpoint() {
    let setup = Setup::new(Method::POST);
    let mut first = setup.start(Checkpoint::default());
    let wait = first.respond(202, &MONITOR, Value::Null).wait();
    assert_eq!(
        first.give(InputKind::Suspend(wait)).ending(),
        Err(ErrorKind::Pending)
    );

    let mut second = setup.start(first.machine.checkpoint());
    assert_eq!(second.wait().until, wait.until);
    assert_eq!(second.sleep().request().purpose, Purpose::Poll);
}

#[test]
fn a_step_that_a_rate_limit_put_off_still_reads_before_it_repeats_a_put() {
    let setup = Setup::new(Method::PUT);
    let message = "To see its status, use uri: https://management.azure.com/operations/1.";
    let busy = json!({"error": {"code": "AnotherOperationInProgress", "message": message}});
    let mut first = setup.start(Checkpoint::default());
    first.respond(409, &[], busy).respond(200, &[], json!({}));
    let wait = first
        .give(InputKind::Postpone(Duration::from_secs(9)))
        .wait();
    assert_eq!((wait.reason, wait.purpose), (Reason::Paced, Purpose::Watch));

    let mut second = setup.start(first.machine.checkpoint());
    second
        .sleep()
        .respond(200, &[], json!({"status": "Succeeded"}));
    assert_eq!(second.request().purpose, Purpose::Check);
}
