//! Microsoft Graph and Fabric. Their `Location` is a status monitor, which answers 200 from the
//! operation's start to its end.

use http::StatusCode;
use http::header::LOCATION;

use super::{Location, failed};
use crate::http::text::is_in_domain;
use crate::http::{Link, ProtocolError, Response, json};
use crate::model::{Meaning, Status};
use crate::protocols::{Context, End, FinalResult, Operation, PollResult, Protocol, Start};

pub(crate) struct Graph;

/// Whether a host is Microsoft Graph's, in any national cloud.
pub(crate) fn is_graph(host: &str) -> bool {
    const HOSTS: [&str; 4] = [
        "graph.microsoft.com",
        "graph.microsoft.us",
        "dod-graph.microsoft.us",
        "microsoftgraph.chinacloudapi.cn",
    ];
    HOSTS.iter().any(|it| is_in_domain(host, it))
}

fn is_fabric(host: &str) -> bool {
    host.ends_with("api.fabric.microsoft.com")
}

impl Protocol for Graph {
    fn name(&self) -> &'static str {
        "azure.graph"
    }

    fn recognise(&self, cx: &Context<'_>, first: &Response) -> Option<Start> {
        let host = cx.call.host();
        if first.status() != StatusCode::ACCEPTED || !(is_graph(host) || is_fabric(host)) {
            return None;
        }
        // Fabric's `Location` may be on a regional host, but the id can be read on any.
        let id = first
            .header("x-ms-operation-id")
            .filter(|_| is_fabric(host));
        let id = id.filter(|it| {
            it.bytes()
                .all(|it| it.is_ascii_alphanumeric() || it == b'-')
        });
        let by_id = id.map(|id| link(cx, &format!("/operations/{id}")));
        let monitor = match (first.header(LOCATION).map(|named| link(cx, named)), by_id) {
            (Some(Ok(monitor)), _) => Ok(monitor),
            (named, by_id) => by_id.or(named)?,
        };
        Some(match monitor {
            Ok(monitor) => Start::Follow(Operation::new(&Self, monitor), Status::default()),
            Err(error) => error.into(),
        })
    }

    fn read(&self, cx: &Context<'_>, operation: &mut Operation, poll: &Response) -> PollResult {
        let body = poll.json();
        let Some(word) = json::text(body, "status").filter(|_| poll.status().is_success()) else {
            // A few of their operations do use `Location` in the usual way.
            return match poll.status() {
                StatusCode::ACCEPTED => PollResult::Running(Status::default()),
                status if status.is_success() => Location.read(cx, operation, poll),
                _ => PollResult::of_error(poll, PollResult::Unusable),
            };
        };
        match cx.meaning(word) {
            Meaning::Succeeded => PollResult::Ended(End::Done(result(cx, operation, poll))),
            Meaning::Failed => PollResult::Ended(failed(cx, operation.accepted, poll, Some(word))),
            Meaning::Running => {
                let fields = ["percentComplete", "percentageComplete"];
                let percent = fields.iter().find_map(|field| json::field(body, field));
                PollResult::Running(Status::new(Some(word), percent))
            }
        }
    }

    /// Graph answers a create with the new object, and its `Location` may be a legacy URL.
    fn created(&self, cx: &Context<'_>, last: &Response) -> Option<Link> {
        if !is_graph(cx.call.host()) || last.status() != StatusCode::CREATED {
            return None;
        }
        let id = json::text(last.json(), "id").filter(|it| !it.contains(['/', '?', '#']))?;
        let collection = cx.call.url.path().trim_end_matches('/');
        cx.link(&format!("{collection}/{id}")).ok()
    }
}

/// Graph names the result in the body. Fabric names it in `Location`, if there is one.
fn result(cx: &Context<'_>, operation: &Operation, poll: &Response) -> FinalResult {
    let named = json::text(poll.json(), "resourceLocation").or_else(|| poll.header(LOCATION));
    let result = named.and_then(|named| {
        // Fabric may name a regional host here too.
        let on_own_host = || {
            let (_, rest) = named.split_once("/operations/")?;
            let result = link(cx, &format!("/operations/{rest}")).ok();
            result.filter(|_| is_fabric(cx.call.host()))
        };
        link(cx, named).ok().or_else(on_own_host)
    });
    let result = result.filter(|it| *it != operation.source().link && !cx.call.is_delete());
    result.map_or(FinalResult::Response, FinalResult::Result)
}

/// Graph's relative URLs leave out the version, as in `/teams('a')/operations('b')`.
fn link(cx: &Context<'_>, named: &str) -> Result<Link, ProtocolError> {
    let version = cx.call.segments().next().unwrap_or_default();
    match named.strip_prefix('/') {
        Some(path) if !path.starts_with('/') && path.split('/').next() != Some(version) => {
            cx.link(&format!("/{version}{named}"))
        }
        _ => cx.link(named),
    }
}
