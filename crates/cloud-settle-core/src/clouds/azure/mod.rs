//! Azure: Resource Manager and the data plane.

mod editing;
mod envelope;
mod hosts;
mod id;
mod marked;
mod retention;
mod rules;
mod scopes;
mod states;
mod writes;

use std::sync::LazyLock;
use std::time::SystemTime;

use crate::model::times;
use http::{HeaderName, Method, StatusCode};
use serde_json::Value;

pub(super) use self::envelope::parse_error;
pub(super) use self::hosts::{by_host, by_shape};
pub(crate) use self::id::ArmPath;
pub(super) use self::rules::rules;
use super::paging::Paging;
use super::writes::{NewResource, Precondition, time_in};
use super::{Conventions, Editing, Idempotence};
use crate::http::{Buffering, Call, CloudError, Link, Place, Response, json};
use crate::model::{Bucket, Marker, Scope, Settings, WriteScopes};
use crate::protocols::azure::{
    DevOps, Graph, Location, Monitor, Resource, StorageCopy, TableBatch, is_graph, link,
};
use crate::protocols::{Access, Context, Operation, Protocol, Tables};
use crate::readiness::retention::Retention;

const PROTOCOLS: &[&dyn Protocol] = &[
    &Monitor::AsyncOperation,
    &Monitor::OperationLocation,
    &StorageCopy,
    &TableBatch,
    &DevOps,
    &Graph,
    &Location,
    &Resource::Reported,
    &Resource::Fallback,
];

static REQUEST_IDS: [HeaderName; 2] = [
    HeaderName::from_static("x-ms-request-id"),
    HeaderName::from_static("x-ms-correlation-request-id"),
];

static RESOURCE_MANAGER: Tables = tables(
    retention::resource_manager_markers,
    retention::in_resource_manager,
    true,
);
static DATA_PLANE: Tables = tables(
    retention::data_plane_markers,
    retention::in_data_plane,
    false,
);

const fn tables(
    markers: fn() -> Vec<Marker>,
    retention: fn(&Call<'_>, &Settings) -> Option<Retention>,
    is_management_api: bool,
) -> Tables {
    Tables {
        parse_error,
        rules: LazyLock::new(|| super::with_shared_rules(rules())),
        markers: LazyLock::new(markers),
        retention,
        written_fields: editing::written_fields,
        state_fields: LazyLock::new(states::fields),
        describe: states::describe,
        operation_meaning: states::operation_meaning,
        provisioning_state: Some("properties.provisioningState"),
        request_ids: &REQUEST_IDS,
        unprocessed_statuses: &[StatusCode::NOT_IMPLEMENTED],
        is_download: hosts::is_storage,
        is_management_api,
        hides_absence: |_| false,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Azure {
    ResourceManager,
    DataPlane,
}

impl Conventions for Azure {
    fn tables(&self) -> &'static Tables {
        match self {
            Self::ResourceManager => &RESOURCE_MANAGER,
            Self::DataPlane => &DATA_PLANE,
        }
    }

    fn protocols(&self) -> &'static [&'static dyn Protocol] {
        PROTOCOLS
    }

    fn access_of_post(&self, call: &Call<'_>, _settings: &Settings) -> Access {
        match writes::only_reads(*self, call) {
            true => Access::Query,
            false => Access::Write,
        }
    }

    fn get_takes_items(&self, call: &Call<'_>) -> bool {
        call.segments().next_back() == Some("messages")
            && hosts::is_storage(call)
            && !call.host().contains(".blob.")
            && !call
                .parameter("peekonly")
                .is_some_and(|it| it.eq_ignore_ascii_case("true"))
    }

    fn only_if_absent(&self) -> Option<Precondition> {
        // A request to the data plane may be signed, headers and all.
        let condition = (Place::Header(http::header::IF_NONE_MATCH), "*".into());
        (*self == Self::ResourceManager).then(|| Precondition(vec![condition]))
    }

    fn idempotence(&self, cx: &Context<'_>) -> Idempotence {
        let call = &cx.call;
        match Idempotence::of_method(call.method) {
            Idempotence::Safe if !adds_or_takes_one(call) => Idempotence::Safe,
            _ if call.has_header("x-ms-blob-condition-appendpos") => Idempotence::Conditional,
            _ if is_repeatable(call) => Idempotence::Keyed(times::HEADER_KEY_LIFE),
            _ => Idempotence::Unsafe,
        }
    }

    fn new_resource(&self, cx: &Context<'_>) -> Option<NewResource> {
        writes::new_resource(*self, cx)
    }

    fn creation_time(&self, resource: &Value) -> Option<SystemTime> {
        time_in(resource, &writes::CREATION_TIMES)
    }

    fn buffering(&self, call: &Call<'_>) -> Buffering {
        match self {
            // The resource's state is in the body, whatever its `Content-Type` says.
            Self::ResourceManager if call.is_upsert() => Buffering::Always,
            Self::DataPlane if TableBatch::is_sent_by(call) => Buffering::Always,
            // A blob may be JSON of any size.
            Self::DataPlane if hosts::is_storage(call) && !call.is_delete() => Buffering::SizedJson,
            _ => Buffering::Json,
        }
    }

    fn resource_of_post(&self, cx: &Context<'_>, response: &Response) -> Option<Link> {
        let (path, body) = (cx.call.url.path(), response.json());
        let (acted_on, last) = path.rsplit_once('/')?;
        let named = json::text(body, "resourceLocation");
        let named = match named.or_else(|| response.header(http::header::LOCATION)) {
            _ if *self == Self::ResourceManager => acted_on.to_owned(),
            Some(named) => named.to_owned(),
            None if states::holds_jobs(&last.to_ascii_lowercase()) => {
                let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
                let id = json::scalar(json::field(body, "id")?)?;
                (!id.is_empty() && id.chars().all(is_plain)).then(|| format!("{path}/{id}"))?
            }
            // As `addPassword`, which changes the object that it is on.
            None if is_graph(cx.call.host()) && cx.call.action_verb() == "add" => {
                acted_on.to_owned()
            }
            None => return None,
        };
        link(cx, &named).ok()
    }

    /// `AnotherOperationInProgress` ends with the blocker's URL and a full stop. The URL may be on
    /// a regional host, and is then not watched.
    fn blocker(&self, cx: &Context<'_>, error: &CloudError) -> Option<Operation> {
        let mut messages = error.messages.iter();
        let (_, rest) = messages.find_map(|message| message.split_once("use uri: "))?;
        let named = rest.split_whitespace().next()?.trim_end_matches('.');
        let monitor = link(cx, named).ok()?;
        Some(Operation::new(&Monitor::AsyncOperation, monitor))
    }

    fn bucket(&self, call: &Call<'_>, method: &Method) -> Option<(Scope, &'static Bucket)> {
        match self {
            Self::ResourceManager => Some(scopes::bucket(call, method)),
            Self::DataPlane => None,
        }
    }

    fn service_limit(&self, cx: &Context<'_>, method: &Method) -> Option<Scope> {
        Some(match self {
            Self::ResourceManager => scopes::provider(&cx.call, method),
            Self::DataPlane => Scope::of([cx.call.host()]),
        })
    }

    fn write_scopes(&self, cx: &Context<'_>) -> WriteScopes {
        match self {
            Self::ResourceManager => scopes::of_write(&cx.call),
            Self::DataPlane => WriteScopes::default(),
        }
    }

    fn paging(&self, cx: &Context<'_>) -> Result<Paging, &'static str> {
        // As azure-mgmt-policyinsights 1.0.1 follows them.
        let action = ArmPath::of(&cx.call).action().unwrap_or_default();
        Ok(Paging {
            posts_to_links: cx.call.method == Method::POST
                && action.eq_ignore_ascii_case("queryResults"),
            ..Paging::default()
        })
    }

    fn editing(&self, cx: &Context<'_>) -> Result<Editing, &'static str> {
        editing::editing(*self, &cx.call)
    }
}

/// Whether the caller has given the request a key by which Azure knows a repeat.
pub(super) fn is_repeatable(call: &Call<'_>) -> bool {
    call.has_header("operation-id")
        || (call.has_header("repeatability-request-id")
            && call.has_header("repeatability-first-sent"))
}

/// Whether each delivery of a PUT or a DELETE adds or takes another item, whatever HTTP promises.
fn adds_or_takes_one(call: &Call<'_>) -> bool {
    let path = call.resource_path();
    let is_versioned = || {
        let in_vault = call.segments().count() == 2
            && matches!(path.collection(), "secrets" | "keys" | "certificates");
        in_vault || path.ends_with("microsoft.keyvault/vaults/*/secrets/*")
    };
    match *call.method {
        Method::PUT => {
            matches!(call.parameter("comp"), Some("appendblock" | "snapshot"))
                || (call.headers.get("x-ms-sequence-number-action"))
                    .is_some_and(|it| it == "increment")
                || (is_versioned() && !hosts::is_storage(call))
        }
        Method::DELETE => path.ends_with("messages/head"),
        _ => false,
    }
}
