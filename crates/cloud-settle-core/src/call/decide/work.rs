//! What a write's last response shows of work that the call does not wait for: a job, a rollout,
//! or a second state field.

use serde_json::Value;

use super::goal;
use crate::call::state::{Invocation, Transition};
use crate::clouds;
use crate::http::{Link, Response};
use crate::model::Outcome;
use crate::readiness::ResourceState;
use crate::readiness::words::{WordKind, word_kind};

/// Fields whose change starts no work, so that any state beside them is an earlier write's.
const LABELS: [&str; 5] = ["tags", "labels", "annotations", "description", "etag"];

/// Ends a write with `response`: as `Accepted` if that shows unfinished work, and as an error if
/// it shows failed work. `read_from` is set if it is a read of the resource.
pub(in crate::call) fn conclude(
    call: &mut Invocation<'_>,
    response: Box<Response>,
    read_from: Option<&Link>,
) -> Transition {
    let Some(resource) = read_from.cloned().or_else(|| shown(call, &response)) else {
        return Transition::succeed(response, Outcome::Succeeded);
    };
    let (readiness, status) = clouds::readiness(&call.cx, &resource, &response);
    let word = status.word.as_deref().unwrap_or_default();
    let outcome = match readiness {
        ResourceState::Running if is_this_writes(call, word) => Outcome::Accepted,
        // A job that is made paused has not failed.
        ResourceState::Failed
            if word_kind(word) != WordKind::AtRest && is_this_writes(call, word) =>
        {
            call.set_status(status);
            return goal::fail(call, &response, goal::FAILED);
        }
        _ => Outcome::Succeeded,
    };
    Transition::succeed(response, outcome)
}

/// Where the resource or the job that `response` shows is read. An action's result may have a
/// `status` of its own, and an action such as `cancel` asks for a state that looks failed. So a
/// POST counts only if it has made something.
fn shown(call: &Invocation<'_>, response: &Response) -> Option<Link> {
    let cx = &call.cx;
    if !response.json().is_object() {
        return None;
    }
    if !cx.call.is_action() {
        return Some(call.conventions.resource(cx));
    }
    let made = clouds::resource_after_post(cx, response)?;
    let name = made.resource_path(&cx.call).segments_back().next()?;
    let mut acted_on = cx.call.resource_path().segments_back().take(2);
    let is_new = !acted_on.any(|it| it.eq_ignore_ascii_case(name));
    is_new.then_some(made)
}

/// Whether the state `word` tells of work that this write started. It does not if the write set
/// that word itself, or changed only labels.
fn is_this_writes(call: &Invocation<'_>, word: &str) -> bool {
    let mut is_written = false;
    (call.cx.call).visit_strings(|_, value| is_written |= !word.is_empty() && value == word);
    let only_labels = match call.cx.call.json() {
        Some(Value::Object(fields)) if call.cx.call.is_upsert() => {
            !fields.is_empty() && fields.keys().all(|it| LABELS.contains(&&**it))
        }
        _ => false,
    };
    !is_written && !only_labels
}
