//! Azure's three ways to report an operation, and their precedence.
//!
//! A monitor outranks `Location`, which outranks the resource's own state. The first answer picks
//! the best that it offers, and an operation that cannot be read steps down from there.

use http::StatusCode;
use http::header::LOCATION;
use serde::{Deserialize, Serialize};

use super::{Azure, link, location, meaning, monitor, resource, state};
use crate::cloud::Context;
use crate::failure::Breach;
use crate::operation::{self, Again, End, Reading, Start, Status};
use crate::wire::{Answer, Link};
use crate::{Meaning, machine::is_default};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Operation {
    pub(super) source: Source,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) monitor: Option<(monitor::Header, Link)>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) location: Option<Link>,
    /// The status of the first answer: 201 is a create, and after 202 the resource may be absent.
    pub(super) accepted: u16,
    /// The resource has shown a state that is not final, so a final one is news.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) seen_running: bool,
    /// Set while a delete's resource is looked at between two polls.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) glance: Option<Glance>,
}

/// What is being read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Source {
    #[default]
    Monitor,
    Location,
    /// The resource, where that is how the service reports.
    Resource,
    /// The resource, for want of anything better. A failed update may have been rolled back.
    LastResort,
}

/// What the poll before a glance at the resource came to. It stands unless the resource is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Glance {
    Running,
    Unreadable,
}

pub(super) fn start(cx: &Context<'_>, plane: Azure, answer: &Answer) -> Start {
    let status = answer.status();
    let is_arm = plane == Azure::ResourceManager;
    let has_state = is_arm && cx.call.is_upsert();
    let state = has_state.then(|| state(answer.json())).flatten();
    let meaning = state.map(|state| meaning(cx, state));
    let mut operation = Operation {
        accepted: status.as_u16(),
        seen_running: meaning == Some(Meaning::Running),
        ..Operation::default()
    };

    let is_accepted = status == StatusCode::ACCEPTED;
    let may_have_monitor = cx.is_write() && status.as_u16() <= 202;
    let monitor = may_have_monitor
        .then(|| monitor::named(cx, answer))
        .flatten();
    let location = answer.header(LOCATION).map(|named| link(cx, named));
    match (monitor, location) {
        (Some(Ok(monitor)), location) => {
            // Beside a good monitor `Location` may be junk, the monitor again, or the resource.
            let is_own = |it: &Link| it.is_resource_of(&cx.call) && !is_action(cx);
            let location = location.and_then(Result::ok);
            operation.location = location.filter(|it| *it != monitor.1 && !is_own(it));
            operation.monitor = Some(monitor);
        }
        (Some(Err(Breach::UnusableUrl)) | None, Some(Ok(location))) if is_accepted => {
            operation.follow_location(location);
        }
        (Some(Err(breach)), _) => return Start::Ended(End::Broken(breach)),
        (None, Some(Err(breach))) if is_accepted => return Start::Ended(End::Broken(breach)),
        // Elastic SAN answers 201 and reports a failure only there. Any other `Location` on a 200
        // or 201 is plain HTTP.
        (None, Some(Ok(location)))
            if operation.seen_running && location.is_local() && !location.has_path_of(&cx.call) =>
        {
            operation.follow_location(location);
        }
        _ if operation.seen_running || (is_accepted && is_arm && !is_action(cx)) => {
            operation.source = Source::Resource;
        }
        _ if meaning == Some(Meaning::Failed) => {
            return Start::Ended(operation.failed(cx, answer, state));
        }
        _ => {
            let unseen = has_state.then(|| End::if_unseen(answer)).flatten();
            return Start::Ended(unseen.unwrap_or(End::AS_IT_IS));
        }
    }
    Start::Follow(operation::Operation::Azure(operation), Status::word(state))
}

/// Whether the call's URL names something other than a resource that it writes or deletes.
pub(super) fn is_action(cx: &Context<'_>) -> bool {
    !cx.call.is_upsert() && !cx.call.is_delete()
}

impl Operation {
    /// Someone else's operation, of which only the monitor is known.
    pub(super) fn watching(monitor: Link) -> operation::Operation {
        operation::Operation::Azure(Self {
            monitor: Some((monitor::Header::AsyncOperation, monitor)),
            ..Self::default()
        })
    }

    fn follow_location(&mut self, location: Link) {
        self.source = Source::Location;
        self.location = Some(location);
    }

    pub(crate) fn link(&self, cx: &Context<'_>) -> Link {
        let link = match self.source {
            _ if self.glance.is_some() => None,
            Source::Monitor => self.monitor.as_ref().map(|(_, link)| link),
            Source::Location => self.location.as_ref(),
            Source::Resource | Source::LastResort => None,
        };
        link.map_or_else(|| Link::to_call(&cx.call), Link::clone)
    }

    pub(crate) fn read(&mut self, cx: &Context<'_>, answer: &Answer) -> Reading {
        if let Some(glance) = self.glance.take() {
            return match (resource::removal(cx, answer), glance) {
                (Some(end), _) => Reading::Ended(end),
                (None, Glance::Running) => Reading::Running(Status::default()),
                (None, Glance::Unreadable) => Reading::Unreadable,
            };
        }
        match self.source {
            Source::Monitor => monitor::read(self, cx, answer),
            Source::Location => location::read(self, cx, answer),
            Source::Resource | Source::LastResort => resource::read(self, cx, answer),
        }
    }

    /// A poll that was refused. A delete's poll URL may lie under the resource and vanish with
    /// it, which only the resource itself can tell.
    pub(super) fn refused(&mut self, cx: &Context<'_>, answer: &Answer) -> Reading {
        let may_have_vanished = cx.call.is_delete()
            && answer.status() == StatusCode::NOT_FOUND
            && self.link(cx).lies_under(&cx.call);
        if may_have_vanished {
            self.glance = Some(Glance::Unreadable);
            return Reading::Elsewhere;
        }
        Reading::refused(answer)
    }

    pub(crate) fn end_glance(&mut self) {
        self.glance = None;
    }

    pub(crate) fn step_down(&mut self, cx: &Context<'_>) -> bool {
        let lower = match self.source {
            Source::Monitor if self.location.is_some() => Some(Source::Location),
            Source::Monitor | Source::Location if !is_action(cx) => Some(Source::LastResort),
            _ => None,
        };
        self.source = lower.unwrap_or(match (&self.monitor, &self.location) {
            (Some(_), _) => Source::Monitor,
            (None, Some(_)) => Source::Location,
            (None, None) => Source::Resource,
        });
        lower.is_some()
    }

    pub(super) fn is_create(&self, cx: &Context<'_>) -> bool {
        let only_if_absent = cx.call.headers.get(http::header::IF_NONE_MATCH);
        self.accepted == 201 || only_if_absent.is_some_and(|tag| tag == "*")
    }

    pub(super) fn failed(&self, cx: &Context<'_>, answer: &Answer, word: Option<&str>) -> End {
        let complaint = super::complaint(answer);
        let may_update =
            cx.call.is_upsert() && !self.is_create(cx) && cx.cloud == crate::Cloud::Azure;
        // SQL answers a create and an update alike with 202, and fails either as busy.
        let may_create = self.accepted == 202
            && cx.call.method == http::Method::PUT
            && !(complaint.codes.iter().chain(&complaint.messages))
                .any(|it| it.to_lowercase().contains("delet"));
        let again = match (may_update, may_create) {
            (false, _) => Again::Allowed,
            (true, false) => Again::IfTargetStands,
            (true, true) => Again::UnlessDeleted,
        };
        End::Failed(complaint, Status::word(word), again)
    }
}
