//! Google Cloud.

mod editing;
mod envelope;
mod hosts;
mod iam;
mod jobs;
mod paging;
mod retention;
mod rules;
mod scopes;
mod states;
mod writes;

use std::sync::LazyLock;
use std::time::SystemTime;

use http::{HeaderName, Method, StatusCode};
use serde_json::Value;

pub(super) use self::hosts::{by_host, by_shape};
pub(super) use self::rules::rules;
use super::paging::Paging;
use super::writes::{IdempotencyKey, NewResource, time_in};
use super::{Conventions, Editing, Idempotence, recognise};
use crate::catalogue::Route;
use crate::http::{Buffering, Call, CloudError, Link, Response};
use crate::model::{Scope, Settings, Status, WriteScopes};
use crate::protocols::gcp::{Dns, Longrunning, Nested, Rewrite, SelfLink, url};
use crate::protocols::{Access, Context, End, Operation, Protocol, Start, Tables};
use crate::readiness::ResourceState;

/// Those with the loosest tests come last.
const PROTOCOLS: &[&dyn Protocol] = &[&Dns, &Rewrite, &SelfLink, &Longrunning, &Nested];

static REQUEST_IDS: [HeaderName; 1] = [HeaderName::from_static("x-goog-request-id")];

static TABLES: Tables = Tables {
    parse_error: envelope::parse_error,
    rules: LazyLock::new(|| super::with_shared_rules(rules())),
    markers: LazyLock::new(retention::markers),
    retention: retention::of,
    written_fields: writes::written_fields,
    state_fields: LazyLock::new(states::fields),
    describe: states::describe,
    operation_meaning: |_| None,
    provisioning_state: None,
    request_ids: &REQUEST_IDS,
    unprocessed_statuses: &[StatusCode::REQUEST_TIMEOUT, StatusCode::NOT_IMPLEMENTED],
    is_download: url::is_download,
    is_management_api: true,
    hides_absence,
};

pub(super) struct Gcp;

impl Conventions for Gcp {
    fn tables(&self) -> &'static Tables {
        &TABLES
    }

    fn protocols(&self) -> &'static [&'static dyn Protocol] {
        PROTOCOLS
    }

    fn access_of_post(&self, call: &Call<'_>, settings: &Settings) -> Access {
        let is_on = |kind| call.resource_path().has_type(kind);
        let route = Route::of(call, settings);
        match route.verb() {
            _ if url::only_reads(&route) => Access::Query,
            Some("destroy") if is_on("*versions") => Access::Delete,
            Some("remove") if is_on("projects/*apps") => Access::Delete,
            _ => Access::Write,
        }
    }

    fn idempotence(&self, cx: &Context<'_>) -> Idempotence {
        if cx.call.method.is_idempotent() || url::switches_a_service(&cx.route()) {
            return Idempotence::Safe;
        }
        if writes::is_conditional(cx) {
            return Idempotence::Conditional;
        }
        let key = writes::key(cx).filter(|it| it.is_own_valid);
        key.map_or(Idempotence::Unsafe, |it| Idempotence::Keyed(it.life))
    }

    fn idempotency_key(&self, cx: &Context<'_>) -> Option<IdempotencyKey> {
        writes::key(cx)
    }

    fn new_resource(&self, cx: &Context<'_>) -> Option<NewResource> {
        writes::new_resource(cx)
    }

    fn creation_time(&self, resource: &Value) -> Option<SystemTime> {
        time_in(resource, &writes::CREATION_TIMES)
    }

    fn start(&self, cx: &Context<'_>, first: &Response) -> Start {
        // A read that returns an operation does not wait for it, nor fail because of it.
        if cx.access == Access::Read || url::reads_an_operation(cx) {
            return Start::Ended(End::AS_IT_IS);
        }
        recognise(PROTOCOLS, cx, first)
            .unwrap_or_else(|| Start::Ended(first.damage().map_or(End::AS_IT_IS, End::Broken)))
    }

    fn buffering(&self, call: &Call<'_>) -> Buffering {
        if url::is_download(call) {
            Buffering::Never
        } else {
            Buffering::Json
        }
    }

    fn resource(&self, cx: &Context<'_>) -> Link {
        // Without it, a version of an object would read as the live one.
        let generation = cx.call.pairs().find(|it| it.starts_with("generation="));
        // A verb is an action on the resource, unless a read has it too, as in `:iapSettings`.
        let route = cx.route();
        let is_action = cx.call.method == Method::POST
            || (route.verb().is_some() && route.facts().has("opaque"));
        let path = if is_action {
            route.resource()
        } else {
            cx.call.url.path()
        };
        url::link(cx, path, generation)
    }

    fn resource_of_post(&self, cx: &Context<'_>, response: &Response) -> Option<Link> {
        let is_operation = recognise(&[&Dns, &SelfLink, &Longrunning], cx, response).is_some();
        jobs::locate(cx, response.json(), is_operation)
    }

    fn readiness(&self, cx: &Context<'_>, link: &Link, read: &Response) -> (ResourceState, Status) {
        // `RUNNING` means unfinished for an operation, and ready for an instance.
        match recognise(&[&Dns, &SelfLink, &Longrunning], cx, read) {
            Some(Start::Follow(_, status)) => (ResourceState::Running, status),
            Some(Start::Ended(End::Broken(_))) => (ResourceState::Running, Status::default()),
            Some(Start::Ended(End::Failed(_, status, _))) => (ResourceState::Failed, status),
            Some(Start::Ended(_)) => (ResourceState::Ready, Status::default()),
            None => cx.readiness(link, read),
        }
    }

    fn blocker(&self, cx: &Context<'_>, error: &CloudError) -> Option<Operation> {
        SelfLink::gke_blocker(cx, error)
    }

    fn service_limit(&self, cx: &Context<'_>, method: &Method) -> Option<Scope> {
        Some(scopes::service(cx, method))
    }

    fn write_scopes(&self, cx: &Context<'_>) -> WriteScopes {
        scopes::of_write(cx)
    }

    fn paging(&self, cx: &Context<'_>) -> Result<Paging, &'static str> {
        paging::paging(cx)
    }

    fn editing(&self, cx: &Context<'_>) -> Result<Editing, &'static str> {
        editing::editing(cx)
    }
}

/// Permission is checked before existence, so some deleted resources read as 403.
fn hides_absence(error: &CloudError) -> bool {
    let mut messages = error.messages.iter().map(|it| it.to_lowercase());
    let phrases = ["may not exist", "does not exist", "doesn't exist"];
    error.status == Some(StatusCode::FORBIDDEN)
        && messages.any(|message| phrases.iter().any(|it| message.contains(it)))
}

/// Whether a POST whose operation fails leaves nothing behind.
pub(super) fn leaves_nothing_behind(route: &Route<'_>) -> bool {
    route.service == "compute" || url::switches_a_service(route)
}
