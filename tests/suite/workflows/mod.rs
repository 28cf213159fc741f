//! Update, list, restore and purge, through both fronts.

mod bodies;
mod lagging;
mod listing;
mod lost_writes;
mod methods;
mod paging;
mod records;
mod soft_delete;
mod updating;
mod waiting;

use bytes::Bytes;
use cloud_settle::prelude::*;
use cloud_settle::{Class, Error, ErrorKind, Report, Retained, Settle, SettleLayer, Updated};
use cloud_settle_mock::{FakeCloud, Transport};
use cloud_settle_tests::script::{Reply, Script, reply};
use cloud_settle_tests::{Front, Network, arm, client, request};
use futures_util::StreamExt;
use http::Request;
use http_body_util::Full;
use serde_json::{Value, json};
use tower::{BoxError, Layer};

const PROJECT: &str = "https://cloudresourcemanager.googleapis.com/v3/projects/p";
const SHARE: &str = "https://file.googleapis.com/v1/projects/p/locations/l/instances/share";

fn group() -> String {
    arm("Microsoft.Network/networkSecurityGroups/g")
}

fn grant(member: String) -> impl FnMut(&mut Value) {
    move |policy| {
        let binding = json!({"role": "roles/viewer", "members": [member]});
        policy["bindings"].as_array_mut().unwrap().push(binding);
    }
}

/// A client of one front over one network.
struct Stack<N> {
    front: Front,
    settle: Settle,
    network: N,
}

/// Calls a method that both fronts have, and awaits what the block after it makes of the result.
macro_rules! through {
    ($stack:expr, $request:expr, $method:ident($($argument:expr)?), |$it:ident| $then:expr) => {
        match $stack.front {
            Front::Reqwest => {
                let (head, body) = $request.into_parts();
                let client = client($stack.settle.clone(), $stack.network.clone());
                let mut builder = client.request(head.method, head.uri.to_string());
                *builder.extensions() = head.extensions;
                let $it = builder.headers(head.headers).body(body).$method($($argument)?);
                $then.await
            }
            Front::Tower => {
                let layer = SettleLayer::new($stack.settle.clone());
                let mut service = layer.layer($stack.network.clone());
                let $it = service.$method($request.map(Full::new) $(, $argument)?);
                $then.await
            }
        }
    };
}

impl<N: Network> Stack<N> {
    fn new(front: Front, network: N) -> Self {
        let settle = Settle::new().jitter_seed(1);
        Self {
            front,
            settle,
            network,
        }
    }

    async fn update(
        &self,
        request: Request<Bytes>,
        change: impl FnMut(&mut Value) + Send,
    ) -> Result<Updated, Error> {
        through!(self, request, update(change), |it| it)
    }

    async fn try_update(
        &self,
        request: Request<Bytes>,
        change: impl FnMut(&mut Value) -> Result<(), BoxError> + Send,
    ) -> Result<Updated, Error> {
        through!(self, request, try_update(change), |it| it)
    }

    /// The items, and the error that followed them.
    async fn list(&self, request: Request<Bytes>) -> (Vec<Value>, Option<Error>) {
        let mut results: Vec<Result<Value, Error>> =
            through!(self, request, list(), |it| it.collect());
        let error = results.pop_if(|it| it.is_err()).and_then(Result::err);
        (results.into_iter().map(Result::unwrap).collect(), error)
    }

    async fn retained(&self, url: &str) -> Result<Option<Retained>, Error> {
        through!(self, bare("GET", url), retained(), |it| it)
    }

    async fn restore(&self, url: &str) -> Result<Updated, Error> {
        self.restore_with(bare("PUT", url)).await
    }

    async fn restore_with(&self, request: Request<Bytes>) -> Result<Updated, Error> {
        through!(self, request, restore(), |it| it)
    }

    async fn purge(&self, url: &str) -> Result<Report, Error> {
        through!(self, bare("DELETE", url), purge(), |it| it)
    }

    async fn call(&self, request: Request<Bytes>) -> Result<cloud_settle::Outcome, Error> {
        let settled = self
            .front
            .settle(&self.settle, &self.network, request)
            .await;
        settled.map(|it| it.outcome())
    }
}

/// A cloud of its own for each front.
fn clouds() -> impl Iterator<Item = (FakeCloud, Stack<Transport>)> {
    Front::BOTH.into_iter().map(|front| {
        let cloud = FakeCloud::seeded(1);
        let stack = Stack::new(front, cloud.in_memory());
        (cloud, stack)
    })
}

/// A script of its own for each front.
fn scripts(replies: impl Into<Vec<Reply>>) -> impl Iterator<Item = Stack<Script>> {
    let replies = replies.into();
    (Front::BOTH.into_iter()).map(move |front| Stack::new(front, Script::new(replies.clone())))
}

fn bare(method: &str, url: &str) -> Request<Bytes> {
    request(method, url, Value::Null)
}

fn ok(body: Value) -> Reply {
    reply(200).json(body)
}

/// The method, the URL and the body of a script's nth request.
fn sent(script: &Script, index: usize) -> (String, Value) {
    let seen = &script.seen()[index];
    let body = serde_json::from_slice(&seen.body).unwrap_or_default();
    (format!("{} {}", seen.method, seen.url), body)
}

/// An edit that shows how often it has been made.
fn append(resource: &mut Value) {
    let mut marks = resource["marks"].as_array().cloned().unwrap_or_default();
    marks.push(json!("ours"));
    resource["marks"] = marks.into();
}

#[track_caller]
fn ending<T: std::fmt::Debug>(result: Result<T, Error>) -> (ErrorKind, Option<Class>) {
    let error = result.unwrap_err();
    (error.kind(), error.class())
}
