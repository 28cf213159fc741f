//! Parses and routes a request to Resource Manager.

use serde_json::Value;

use super::id::{GROUP, Id};
use super::table::SdkPath;
use super::{key_vault, machines};
use crate::json;
use crate::settings::Settings;
use crate::store::{OperationId, Power};
use crate::wire::Request;

pub(super) const OPERATION_PREFIX: &str = "00000000-0000-4000-8000-";

/// The two URLs at which an operation can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PollUrl {
    /// Always 200, with a `status`.
    Monitor,
    /// 202 until the end, then what a synchronous call would have returned.
    Result,
}

/// What a list covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Listing {
    /// The groups of a subscription, or one collection in a group or a resource.
    Collection,
    /// One type, across a subscription.
    OfType,
    /// `/resources`: the top-level resources of a group or a subscription.
    Resources,
    /// Those that apply at a scope, and those below it.
    RoleAssignments,
    DeletedVaults,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    Get,
    Head,
    List(Listing),
    InstanceView,
    /// An action that only reads, and is allowed although it is not modelled.
    Query,
    ListKeys,
    CheckName,
    GetSubscription,
    ListLocations,
    GetProvider,
    GetDeletedVault,
    Poll(PollUrl, OperationId),
    Put,
    Patch,
    Delete,
    /// An action, with the power state that it leaves a virtual machine in.
    Act(Option<Power>),
    /// A start or a stop of a web app, with the state that it leaves.
    SetSiteState(&'static str),
    RegenerateKey,
    RegisterProvider,
    PurgeVault,
}

pub(super) struct ArmRequest<'a> {
    pub(super) http: &'a Request,
    pub(super) settings: &'a Settings,
    pub(super) id: Id,
    pub(super) route: Route,
    pub(super) body: Value,
    pub(super) api_version: String,
}

impl<'a> ArmRequest<'a> {
    /// # Errors
    ///
    /// Why the fake does not understand the request.
    pub(super) fn parse(http: &'a Request, settings: &'a Settings) -> Result<Self, String> {
        let api_version = http.query("api-version").ok_or("it has no api-version")?;
        let id = Id::parse(http.url.path())?;
        let route = match http.method.as_str() {
            "GET" => route_get(&id),
            "POST" => route_post(&id, settings)?,
            _ if !id.is_resource() || id.tail().is_some() => None,
            "HEAD" => Some(Route::Head),
            "PUT" => Some(Route::Put),
            "PATCH" => Some(Route::Patch),
            "DELETE" => Some(Route::Delete),
            _ => None,
        };
        Ok(Self {
            route: route.ok_or("Resource Manager's fake has no such route")?,
            body: json::object(&http.body)?,
            http,
            settings,
            id,
            api_version,
        })
    }
}

/// The value of Azure's idempotency headers, if the request has them.
pub(crate) fn repeatability_key(request: &Request) -> Option<String> {
    let header = |name| request.header(name);
    let repeatable = header("repeatability-first-sent").and(header("repeatability-request-id"));
    repeatable.or(header("operation-id")).map(str::to_owned)
}

fn route_get(id: &Id) -> Option<Route> {
    let Some(tail) = id.tail().map(str::to_lowercase) else {
        return match poll_route(id) {
            _ if id.is_subscription() => Some(Route::GetSubscription),
            _ if id.provider().is_some() => Some(Route::GetProvider),
            _ if id.is(key_vault::DELETED_VAULT) => Some(Route::GetDeletedVault),
            poll => id.is_resource().then(|| poll.unwrap_or(Route::Get)),
        };
    };
    let is_group = id.is_resource() && id.is(GROUP);
    let in_group = id.lineage().next().is_some_and(|outer| outer.is(GROUP));
    let is_authorization = id.name().eq_ignore_ascii_case("Microsoft.Authorization");
    Some(Route::List(match (&*tail, id.provider()) {
        ("instanceview", _) if id.is(machines::MACHINE) => return Some(Route::InstanceView),
        ("locations", _) if id.is_subscription() => return Some(Route::ListLocations),
        ("roleassignments", _) if is_authorization => Listing::RoleAssignments,
        ("roledefinitions", _) if is_authorization => Listing::OfType,
        // A word that is not a plural is some read of its own, which an empty list would fake.
        _ if !tail.ends_with('s') && !is_collection(id, &tail) => return None,
        ("resourcegroups", _) if id.is_subscription() => Listing::Collection,
        ("resources", _) if id.is_subscription() || is_group => Listing::Resources,
        ("deletedvaults", Some(it)) if it.eq_ignore_ascii_case("Microsoft.KeyVault") => {
            Listing::DeletedVaults
        }
        (_, Some(_)) => Listing::OfType,
        _ if (in_group && !is_group) || SdkPath::of(id).is_some_and(|row| row.has("get")) => {
            Listing::Collection
        }
        _ => return None,
    }))
}

/// Whether the SDKs know of resources in the collection `word`, such as a site's `config`.
fn is_collection(id: &Id, word: &str) -> bool {
    let member = id.without_tail().child(word, "web");
    member.is_some_and(|it| SdkPath::of(&it).is_some())
}

fn poll_route(id: &Id) -> Option<Route> {
    let number = OperationId::from_str_radix(id.name().strip_prefix(OPERATION_PREFIX)?, 16).ok()?;
    let url = match id.kind().rsplit('/').next()? {
        "operations" | "backupOperations" | "operationsStatus" => PollUrl::Monitor,
        "operationResults" | "backupOperationResults" => PollUrl::Result,
        _ => return None,
    };
    Some(Route::Poll(url, number))
}

fn route_post(id: &Id, settings: &Settings) -> Result<Option<Route>, String> {
    let Some(action) = id.tail() else {
        return Ok(None);
    };
    let is_site = id.is("Microsoft.Web/sites") || id.is("Microsoft.Web/sites/slots");
    let is_documented = SdkPath::of(id).is_some_and(|row| row.has("post"));
    let may_have_keys = is_documented || SdkPath::of(&id.without_tail()).is_none();
    Ok(Some(
        match (&*action.to_lowercase(), machines::power_after(id)) {
            ("register", _) if id.provider().is_some() => Route::RegisterProvider,
            ("checknameavailability", _) => Route::CheckName,
            _ if !id.is_resource() => return Ok(None),
            ("purge", _) if id.is(key_vault::DELETED_VAULT) => Route::PurgeVault,
            ("listkeys" | "sharedkeys", _) if may_have_keys => Route::ListKeys,
            ("regeneratekey" | "regeneratekeys", _) if may_have_keys => Route::RegenerateKey,
            // A site's settings are read by POST, since they may be secret.
            ("list", _) if id.is_site_config() => Route::Get,
            ("start", _) if is_site => Route::SetSiteState("Running"),
            ("stop", _) if is_site => Route::SetSiteState("Stopped"),
            (_, Some(power)) => Route::Act(Some(power)),
            ("restart" | "runcommand", _) => Route::Act(None),
            // No other type shows a power state here, so there is nothing for these to change.
            ("start" | "stop" | "poweroff" | "deallocate" | "generalize", _) if is_documented => {
                Route::Act(None)
            }
            (other, None) => {
                settings.check_unmodelled_action(action)?;
                if other.starts_with("list") {
                    Route::Query
                } else {
                    Route::Act(None)
                }
            }
        },
    ))
}
