//! An operation that is one field of a larger response, as when Cloud SQL makes a certificate.

use serde_json::Value;

use super::{Longrunning, SelfLink, url};
use crate::http::{Content, Link, Response, json};
use crate::model::Status;
use crate::protocols::{Context, End, Operation, PollResult, Protocol, Start};

pub(crate) struct Nested;

impl Protocol for Nested {
    fn name(&self) -> &'static str {
        "gcp.nested"
    }

    fn recognise(&self, cx: &Context<'_>, first: &Response) -> Option<Start> {
        let fields = first.json().as_object()?;
        // Some of Cloud SQL's actions give only the operation's id.
        if let Some(link) = sql_operation(cx, first.json()) {
            let mut operation = Operation::new(&SelfLink, link);
            operation.is_nested = true;
            return Some(Start::Follow(operation, Status::default()));
        }
        // A resource may show an earlier operation, which is not this call's.
        let is_operation = |name: &str| {
            let is_past = ["last", "latest", "previous"]
                .iter()
                .any(|it| name.starts_with(it));
            name == "operation" || (name.ends_with("Operation") && !is_past)
        };
        let mut candidates = fields
            .iter()
            .filter(|(name, it)| is_operation(name) && it.is_object());
        let start = candidates.find_map(|(_, operation)| {
            let (head, ()) = http::Response::new(()).into_parts();
            let inner = Response::new(head, operation.to_string().into(), Content::Whole);
            (SelfLink.recognise(cx, &inner)).or_else(|| Longrunning.recognise(cx, &inner))
        })?;
        Some(match start {
            Start::Follow(mut operation, status) => {
                operation.is_nested = true;
                Start::Follow(operation, status)
            }
            Start::Ended(End::Done(_)) => Start::Ended(End::AS_IT_IS),
            ended => ended,
        })
    }

    /// The inner operation is polled in its own protocol, so no poll comes here.
    fn read(&self, _: &Context<'_>, _: &mut Operation, _: &Response) -> PollResult {
        PollResult::Unusable
    }
}

fn sql_operation(cx: &Context<'_>, body: &Value) -> Option<Link> {
    let id = json::text(body, "operationId").filter(|_| cx.route().service == "sqladmin")?;
    let (project, _) = cx.call.url.path().split_once("/instances/")?;
    let path = format!("{project}/operations/{}", url::relative(id).ok()?);
    Some(url::link(cx, &path, None))
}
