//! How Azure's resources are updated.

use http::Method;
use http::header::CONTENT_TYPE;
use serde_json::{Value, json};

use super::Azure;
use super::id::ArmPath;
use crate::clouds::editing::{Body, Editing, NOT_THE_RESOURCE, ReadRequest};
use crate::http::Call;
use crate::protocols::{Context, azure::is_graph};
use crate::readiness::WrittenFields;

/// How a type differs from the others.
#[derive(Clone, Copy, PartialEq)]
enum Quirk {
    /// It may hold secrets, and so is read with a POST to `…/list`.
    ReadByList,
    /// It is read with a POST to this action of the resource that it configures.
    ReadByAction(&'static str),
    /// Nothing reads what it takes.
    NoRead,
    /// Its PATCH takes the properties at the top of the body.
    PropertiesAtTop,
    /// Its PATCH is a JSON Merge Patch.
    Merges,
    /// Its PATCH requires this field.
    Requires(&'static str),
}

/// By the end of a resource's path.
#[rustfmt::skip]
const QUIRKS: [(&str, Quirk); 23] = [
    // azure-mgmt-web 11.0.1. A slot has the settings of a site.
    ("microsoft.web/sites/*/config/appsettings", Quirk::ReadByList),
    ("microsoft.web/sites/*/config/authsettings", Quirk::ReadByList),
    ("microsoft.web/sites/*/config/azurestorageaccounts", Quirk::ReadByList),
    ("microsoft.web/sites/*/config/backup", Quirk::ReadByList),
    ("microsoft.web/sites/*/config/connectionstrings", Quirk::ReadByList),
    ("microsoft.web/sites/*/config/metadata", Quirk::ReadByList),
    ("microsoft.web/sites/*/config/pushsettings", Quirk::ReadByList),
    ("microsoft.web/staticsites/*/config/appsettings", Quirk::ReadByAction("listAppSettings")),
    ("microsoft.web/staticsites/*/config/functionappsettings", Quirk::ReadByAction("listFunctionAppSettings")),
    // The rest are from Azure's specifications, as hashicorp/pandora has them at 94d0d70.
    ("microsoft.keyvault/vaults/*/accesspolicies/*", Quirk::NoRead),
    ("microsoft.eventgrid/eventsubscriptions/*", Quirk::PropertiesAtTop),
    ("microsoft.eventgrid/*topics/*/eventsubscriptions/*", Quirk::PropertiesAtTop),
    ("microsoft.eventgrid/domains/*/eventsubscriptions/*", Quirk::PropertiesAtTop),
    ("microsoft.eventgrid/domains/*/topics/*/eventsubscriptions/*", Quirk::PropertiesAtTop),
    ("microsoft.management/managementgroups/*", Quirk::PropertiesAtTop),
    ("microsoft.network/dnsforwardingrulesets/*", Quirk::PropertiesAtTop),
    ("microsoft.containerregistry/registries/*/runs/*", Quirk::PropertiesAtTop),
    ("microsoft.kusto/clusters/*/databases/*", Quirk::Requires("kind")),
    ("microsoft.kusto/clusters/*/databases/*/dataconnections/*", Quirk::Requires("kind")),
    ("microsoft.storagemover/storagemovers/*/endpoints/*", Quirk::Requires("properties.endpointType")),
    ("microsoft.app/containerapps/*", Quirk::Requires("location")),
    // azure-mgmt-appcontainers 5.1.0.
    ("microsoft.app/containerapps/*", Quirk::Merges),
    ("microsoft.app/jobs/*", Quirk::Merges),
];

fn quirks(call: &Call<'_>) -> Vec<Quirk> {
    let mut segments: Vec<_> = call.segments().collect();
    // A site's slot and a static site's build have the settings of their site.
    if let [.., kind, _, config, _] = segments[..]
        && config.eq_ignore_ascii_case("config")
        && ["slots", "builds"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(kind))
    {
        segments.drain(segments.len() - 4..segments.len() - 2);
    }
    let path = crate::http::ResourcePath {
        host: call.host(),
        path: &segments.join("/"),
    };
    let found = QUIRKS.iter().filter(|it| path.ends_with(it.0));
    found.map(|it| it.1).collect()
}

pub(super) fn editing(azure: Azure, call: &Call<'_>) -> Result<Editing, &'static str> {
    let mut editing = Editing::plain(call)?;
    let is_patch = call.method == Method::PATCH;
    let is_merge_patch = (call.headers.get(CONTENT_TYPE))
        .is_some_and(|it| it.as_bytes().starts_with(b"application/merge-patch"));
    // Many services replace a nested object, such as `tags` or `sku`, rather than merge it.
    if is_patch && !is_merge_patch {
        editing.body = Body::ChangedFields;
    }
    // Graph shows many fields only under `$select`, and its PATCH leaves the others alone.
    if is_patch && is_graph(call.host()) {
        editing.read = ReadRequest::get(call.url.path(), call.pairs());
    }
    // Recorded clients send `If-Match: *` to no other provider, so none is known to accept it.
    if azure == Azure::ResourceManager {
        let namespace = ArmPath::of(call).namespace().unwrap_or_default();
        editing.must_exist = namespace.eq_ignore_ascii_case("Microsoft.ApiManagement");
    }
    for quirk in quirks(call) {
        let read = &mut editing.read;
        match quirk {
            Quirk::ReadByList => {
                (read.method, read.path) = (Method::POST, format!("{}/list", read.path))
            }
            Quirk::ReadByAction(action) => {
                let site = read.path.trim_end_matches('/').rsplitn(3, '/').last();
                let path = format!("{}/{action}", site.unwrap_or_default());
                (read.method, read.path) = (Method::POST, path);
            }
            Quirk::NoRead => return Err(NOT_THE_RESOURCE),
            _ if !is_patch => {}
            Quirk::PropertiesAtTop => editing.body = Body::ChangedProperties,
            Quirk::Merges => editing.body = Body::MergePatch,
            Quirk::Requires(field) => editing.copied.push(field),
        }
    }
    Ok(editing)
}

pub(super) fn written_fields(cx: &Context<'_>, mut body: Value) -> Option<WrittenFields> {
    if cx.call.method == Method::PATCH && quirks(&cx.call).contains(&Quirk::PropertiesAtTop) {
        let tags = body.as_object_mut()?.remove("tags");
        body = json!({"properties": body});
        (body.as_object_mut()?).extend(tags.map(|it| ("tags".into(), it)));
    }
    WrittenFields::whole(body)
}
