//! Polling the resource itself: its `provisioningState`, or after a delete, its absence.

use http::StatusCode;

use super::{failed, first_state, follow, is_create, link, provisioning_state, returns_resource};
use crate::http::{Document, Link, Response, json, text::canonical_path};
use crate::model::{Cloud, Meaning, Status};
use crate::protocols::{Context, End, Operation, PollResult, Protocol, Start, is_only_an_error};

/// Why the resource is polled.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Resource {
    /// That is how the service reports.
    Reported,
    /// Nothing better can be read. This is weak evidence: a failed update may be rolled back.
    Fallback,
}

impl Protocol for Resource {
    fn name(&self) -> &'static str {
        match self {
            Self::Reported => "azure.resource",
            Self::Fallback => "azure.resource-fallback",
        }
    }

    fn recognise(&self, cx: &Context<'_>, first: &Response) -> Option<Start> {
        let state = first_state(cx, first);
        let meaning = state.map(|state| cx.meaning(state));
        // Storage answers 202 to a delete that has taken effect, and a read would be a download.
        let has_resource = match cx.cloud {
            Cloud::Azure => !cx.call.is_action(),
            _ => cx.call.is_delete() && !cx.is_download,
        };
        let is_bare_202 = first.status() == StatusCode::ACCEPTED && has_resource;
        if is_bare_202 || meaning == Some(Meaning::Running) {
            let operation = Operation::new(&Self::Reported, Link::to_call(&cx.call));
            Some(follow(cx, first, operation))
        } else if meaning == Some(Meaning::Failed)
            || (returns_resource(cx) && is_only_an_error(first.json()))
        {
            let accepted = first.status().as_u16();
            Some(Start::Ended(failed(cx, accepted, first, state)))
        } else {
            returns_resource(cx).then(|| first.damage().map(Start::from))?
        }
    }

    fn read(&self, cx: &Context<'_>, operation: &mut Operation, poll: &Response) -> PollResult {
        let is_delete = cx.call.is_delete();
        if is_delete && let Some(outcome) = cx.deletion(poll) {
            return PollResult::Ended(End::Deleted(outcome));
        }
        match poll.status().as_u16() {
            200..300 => {}
            // After a 202, a new resource may be invisible for the whole operation.
            404 if !is_delete && operation.accepted == 202 => {
                return PollResult::Running(Status::default());
            }
            // Not everything that the data plane can delete can also be read.
            400 | 405 if cx.cloud != Cloud::Azure && *self == Self::Reported => {
                return PollResult::Ended(End::Unconfirmed);
            }
            _ => return PollResult::of_error(poll, PollResult::Unusable),
        }

        let state = provisioning_state(poll.json());
        let running = PollResult::Running(Status::word(state));
        // A final state is the old one, unless the resource is new or was seen to change.
        let is_new_state = operation.seen_running || is_create(cx, operation.accepted);
        let is_trusted = is_new_state || *self == Self::Reported;
        match state.map(|state| cx.meaning(state)) {
            Some(Meaning::Running) => {
                operation.seen_running = true;
                running
            }
            Some(Meaning::Failed) if operation.seen_running || (is_trusted && !is_delete) => {
                PollResult::Ended(failed(cx, operation.accepted, poll, state))
            }
            _ if is_delete && *self == Self::Reported && cx.call.resource_path().is_singleton() => {
                PollResult::Unchanged
            }
            // It has come back from `Deleting`, which a delete that failed also does.
            Some(Meaning::Succeeded) if is_delete && operation.seen_running => {
                PollResult::Unreadable
            }
            _ if is_delete => running,
            // A failed update that was rolled back also ends in `Succeeded`.
            Some(Meaning::Succeeded)
                if is_trusted
                    && *self == Self::Fallback
                    && !is_create(cx, operation.accepted)
                    && !cx.edit().is_proven_by(&cx.call, poll.json()) =>
            {
                PollResult::Unreadable
            }
            Some(Meaning::Succeeded) if is_trusted => PollResult::Ended(End::AS_IT_IS),
            Some(_) => PollResult::Unusable,
            None if poll.status() == StatusCode::ACCEPTED => running,
            None if !matches!(poll.document(), Document::Json(_)) => PollResult::garbled(poll),
            None if *self == Self::Reported => PollResult::Ended(End::AS_IT_IS),
            None => PollResult::Unusable,
        }
    }

    /// An action such as `scheduleRun` answers with the job that it has started, which lies under
    /// the resource that it was on. That resource would look ready at once.
    fn created(&self, cx: &Context<'_>, last: &Response) -> Option<Link> {
        if cx.cloud != Cloud::Azure {
            // Key Vault's ids are URLs.
            let fields = ["resourceLocation", "id", "key.kid"];
            let named = fields.iter().find_map(|it| json::text(last.json(), it))?;
            return link(cx, named).ok().filter(|_| named.contains("://"));
        }
        let (acted_on, action) = cx.call.url.path().rsplit_once('/')?;
        // Data Factory gives only an id, and keeps runs beside their pipelines.
        if action.eq_ignore_ascii_case("createRun") {
            let (factory, _) = acted_on.rsplit_once("/pipelines/")?;
            let run = json::text(last.json(), "runId")?;
            return link(cx, &format!("{factory}/pipelineruns/{run}")).ok();
        }
        let id = json::text(last.json(), "id")?;
        let (path, parent) = (canonical_path(id), canonical_path(acted_on) + "/");
        let below: Vec<_> = path.strip_prefix(&parent)?.split('/').collect();
        let is_job = matches!(below[..], [collection, _] if !collection.contains("operation"));
        link(cx, id).ok().filter(|_| is_job)
    }
}
