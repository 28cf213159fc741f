//! How the real service reports each write: at once, or by which protocol.

use super::fake::ArmFake;
use super::id::{GROUP, Id};
use super::request::{ArmRequest, Route};
use super::table::SdkPath;
use super::{backup, key_vault};
use crate::timing::{Protocol, Timing};

/// The SDKs are ready to poll a PUT of these, but in recorded traffic it has ended when it answers.
const QUICK_PUTS: [&str; 3] = [
    "Microsoft.Web/serverfarms",
    "Microsoft.Web/sites",
    "Microsoft.Web/sites/slots",
];
const STORAGE_ACCOUNT: &str = "Microsoft.Storage/storageAccounts";

/// The types that do not use a status monitor in recorded traffic: the protocols of their PUT, and
/// of their DELETE.
#[rustfmt::skip]
const WITHOUT_MONITOR: [(&str, Protocol, Protocol); 6] = [
    ("Microsoft.ApiManagement/service", Protocol::Location, Protocol::Location),
    ("Microsoft.Batch/batchAccounts", Protocol::Location, Protocol::Location),
    ("Microsoft.EventHub/namespaces", Protocol::ProvisioningState, Protocol::Location),
    ("Microsoft.Management/managementGroups", Protocol::Location, Protocol::Location),
    ("Microsoft.ServiceBus/namespaces", Protocol::ProvisioningState, Protocol::Location),
    (STORAGE_ACCOUNT, Protocol::Location, Protocol::Location),
];

/// `key` is that of the write's target, and `exists` is whether that is there already.
pub(super) fn timing(request: &ArmRequest<'_>, key: &str, exists: bool, fake: &ArmFake) -> Timing {
    let (id, route) = (&request.id, request.route);
    let kind = match route {
        Route::PurgeVault => key_vault::VAULT,
        _ => id.kind(),
    };
    let deletes = route == Route::Delete;
    let was_slowed = fake.timings.is_timed(key, kind, deletes);
    let at_once =
        (!was_slowed && answers_at_once(request, exists)).then_some(Protocol::Synchronous);
    let mut timing = (fake.timings).of(key, kind, deletes, fixed_protocol(request).or(at_once));
    timing.protocol = timing.protocol.or_else(|| usual_protocol(id, route));
    // An action or a purge has no `provisioningState` to poll, and a protected item shows none.
    let has_no_state = matches!(route, Route::Act(_) | Route::PurgeVault) || id.is(backup::ITEM);
    if has_no_state && timing.protocol == Some(Protocol::ProvisioningState) {
        timing.protocol = Some(Protocol::Location);
    }
    timing
}

/// The protocol of this write, where the SDKs depend on it.
fn fixed_protocol(request: &ArmRequest<'_>) -> Option<Protocol> {
    let id = &request.id;
    Some(match request.route {
        Route::Delete if id.is(GROUP) => Protocol::Location,
        _ if id.is(GROUP) => Protocol::Synchronous,
        _ if id.is(backup::ITEM) => Protocol::AsyncOperation,
        Route::PurgeVault => Protocol::Location,
        Route::RegenerateKey => Protocol::Synchronous,
        Route::Put if id.is(key_vault::VAULT) => Protocol::ProvisioningState,
        _ if id.is(key_vault::VAULT) => Protocol::Synchronous,
        _ => return None,
    })
}

fn answers_at_once(request: &ArmRequest<'_>, exists: bool) -> bool {
    let id = &request.id;
    let only_tags = request
        .body
        .as_object()
        .is_some_and(|it| it.keys().eq(["tags"]));
    let is_known_to = match request.route {
        Route::RegisterProvider => return false,
        Route::Put => QUICK_PUTS.iter().any(|it| id.is(it)) || (exists && id.is(STORAGE_ACCOUNT)),
        Route::Patch => only_tags && id.is_in("Microsoft.Network"),
        _ => false,
    };
    is_known_to
        || SdkPath::of(id).is_some_and(|row| row.answers_at_once(request.http.method.as_str()))
}

fn usual_protocol(id: &Id, route: Route) -> Option<Protocol> {
    let (_, put, delete) = WITHOUT_MONITOR.iter().find(|(kind, ..)| id.is(kind))?;
    match route {
        Route::Put => Some(*put),
        Route::Delete => Some(*delete),
        _ => None,
    }
}
