//! The integration tests, as one binary. They use the public API only, and reach only memory and
//! loopback.

mod auth;
mod bodies;
mod chaos;
mod classification;
mod crashes;
mod dropping;
mod error_text;
mod golden;
mod incidents;
mod layers;
mod links;
mod long_polls;
mod never_twice;
mod on_call;
mod policy;
mod process;
mod progress;
mod properties;
mod protocols;
mod readiness;
mod repeatable;
mod resuming;
mod rules;
mod schedules;
mod secrets;
mod sharing;
mod slots;
mod sockets;
mod time;
mod tower_front;
mod unfinished;
mod unsent;
mod until;
mod wiring;
mod workflows;
mod writes;

use bytes::Bytes;
use cloud_settle::{Error, ErrorKind, Outcome, Settle};
use cloud_settle_tests::script::{Reply, Script};
use cloud_settle_tests::{Front, arm, request};
use http::{Request, Response};
use serde_json::{Value, json};

const VM: &str = "Microsoft.Compute/virtualMachines/vm";

/// A call to [`VM`], or for a POST to an action on it.
fn vm(method: &str) -> Request<Bytes> {
    match method {
        "POST" => request(method, &arm(&format!("{VM}/restart")), Value::Null),
        "PUT" | "PATCH" => request(method, &arm(VM), json!({"location": "westeurope"})),
        _ => request(method, &arm(VM), Value::Null),
    }
}

/// One call against a script.
struct Played {
    result: Result<cloud_settle::Settled<Response<Bytes>>, Error>,
    script: Script,
    elapsed: std::time::Duration,
}

impl Played {
    fn ending(&self) -> Result<Outcome, ErrorKind> {
        self.result
            .as_ref()
            .map(|it| it.outcome())
            .map_err(Error::kind)
    }

    #[track_caller]
    fn error(&self) -> &Error {
        self.result.as_ref().unwrap_err()
    }

    #[track_caller]
    fn body(&self) -> Value {
        serde_json::from_slice(self.result.as_ref().unwrap().response().body()).unwrap()
    }

    #[track_caller]
    fn assert(&self, ending: Result<Outcome, ErrorKind>, methods: &str) -> &Self {
        assert_eq!(
            (self.ending(), &*self.script.methods()),
            (ending, methods),
            "{:?}",
            self.result
        );
        self
    }
}

const SUCCEEDED: Result<Outcome, ErrorKind> = Ok(Outcome::Succeeded);

async fn play(request: Request<Bytes>, replies: impl Into<Vec<Reply>>) -> Played {
    play_with(&Settle::new(), request, replies).await
}

/// Plays it through both fronts, which must agree.
async fn play_with(
    settle: &Settle,
    request: Request<Bytes>,
    replies: impl Into<Vec<Reply>>,
) -> Played {
    let (replies, mut runs) = (replies.into(), Vec::new());
    for front in Front::BOTH {
        let (script, settle) = (
            Script::new(replies.clone()),
            settle.clone().jitter_seed(1).without_shared_state(),
        );
        let result = front.settle(&settle, &script, request.clone()).await;
        runs.push(Played {
            result,
            elapsed: script.elapsed(),
            script,
        });
    }
    let account = |it: &Played| {
        (
            it.ending().map(|it| std::mem::discriminant(&it)),
            it.script.methods(),
            it.script.times(),
        )
    };
    assert_eq!(account(&runs[0]), account(&runs[1]));
    runs.remove(0)
}
