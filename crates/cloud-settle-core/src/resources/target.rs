//! The resource that a write changes, as the record of writes knows it.

use std::time::{Duration, SystemTime};

use http::Method;
use http::header::{DATE, ETAG, IF_MATCH};
use serde_json::Value;
use url::Url;

use super::resource_id::ResourceId;
use super::{Change, Identity, opposites, propagation};
use crate::clouds::{self, writes::NewResource};
use crate::http::{Call, Link, Response, json};
use crate::model::{Cloud, Scope, times};
use crate::protocols::Context;
use crate::readiness::children::{self, ChildWrite};

/// A larger body is an upload, which names no resource.
pub(super) const MAX_BODY: usize = 1024 * 1024;
/// Where a resource, or a request that is made from one, has its version.
#[rustfmt::skip]
const VERSIONS: [&str; 6] = [
    "etag", "policy.etag", "@odata.etag", "properties.etag", "fingerprint", "metadata.resourceVersion",
];
/// Where a new resource has a name that the server chose, and by which errors refer to it.
const GIVEN_NAMES: [&str; 5] = [
    "email",
    "appId",
    "id",
    "properties.principalId",
    "identity.principalId",
];

/// The resource that a write changes.
#[derive(Clone, Debug)]
pub struct Target {
    /// Exactly which it is.
    pub identity: Identity,
    /// What the write does to it.
    pub change: Change,
    /// The key of its full id, which is the same in every spelling and on every host.
    pub id: Option<Scope>,
    /// What the write does to its parent's inline children, if its resource is one of those.
    pub children: Box<[ChildWrite]>,
    /// The other keys under which a refusal may look for the write.
    pub aliases: Vec<Scope>,
    /// The write deletes or purges it.
    pub removes: bool,
    /// The version that the write was made from, if it says.
    pub version_before: Option<Scope>,
    /// The version that the write made, once its response has said.
    pub version_after: Option<Scope>,
    /// The write may have made the resource, rather than change one that was there.
    pub may_be_new: bool,
    /// When the resource was made, if the response has said.
    pub created: Option<SystemTime>,
}

impl Target {
    pub(super) fn of(cx: &Context<'_>) -> Self {
        let (url, name) = (
            resource_url(cx).or_else(|| uploaded_object(cx)),
            new_name(&cx.call),
        );
        // Opposite actions, such as `start` and `stop`, get one URL, so that each can overtake the other.
        let (shared_url, change) = opposites::of(cx).unzip();
        let written = url.as_ref().or(shared_url.as_ref());
        let mut target = Self {
            change: change.unwrap_or_else(|| Change::of(cx)),
            removes: cx.deletes() || cx.call.action() == "purge",
            version_before: version_sent(&cx.call).map(Scope::hashed),
            ..Self::at(Identity::of(cx, written.unwrap_or(cx.call.url)))
        };
        if cx.cloud != Cloud::Http {
            let own = own_id(&cx.call, url.as_ref(), name.as_deref());
            target.aliases = propagation::keys(cx, &own);
            target.add_id(&own);
            target.children = child_writes(cx, &own);
        }
        if target.change == Change::Create && url.is_none() && cx.call.method == Method::POST {
            // Until the server has named the resource, its identity is that of its collection.
            target.change = Change::Other;
        }
        target
    }

    /// Stands for a turn that calls take under this name, such as the updates of one resource.
    pub fn turn(name: &str) -> Self {
        Self::at(Identity::of_bytes(name.as_bytes()))
    }

    fn at(identity: Identity) -> Self {
        Self {
            identity,
            change: Change::Other,
            id: None,
            children: Box::default(),
            aliases: Vec::new(),
            removes: false,
            version_before: None,
            version_after: None,
            may_be_new: false,
            created: None,
        }
    }

    /// Adds what the write's last response says of the resource.
    pub(super) fn learn(&mut self, cx: &Context<'_>, response: &Response, elapsed: Duration) {
        if self.removes || cx.is_download {
            return;
        }
        let (conventions, resource) = (clouds::conventions(cx.cloud), response.json());
        self.version_after = version_read(response).map(Scope::hashed);
        self.created = conventions.creation_time(resource);
        let creation = conventions.new_resource(cx);
        let age = self
            .created
            .zip(response.time(DATE))
            .and_then(|(made, now)| now.duration_since(made).ok());
        let is_old = age.is_some_and(|it| it > elapsed + times::CREATION_SLACK);
        self.may_be_new = (creation.is_some() || new_name(&cx.call).is_some()) && !is_old;
        if matches!(
            creation,
            Some(NewResource::Guessed(_) | NewResource::Unnamed)
        ) && let Some(url) = url_of(cx, conventions.resource_of_post(cx, response))
        {
            (self.identity, self.change) = (Identity::of(cx, &url), Change::Create);
            self.add_id(&ResourceId::of_url(cx.call.host(), url.path()));
        }
        let names = GIVEN_NAMES.iter().filter_map(|it| json::text(resource, it));
        let names = names.filter(|it| self.may_be_new && is_given_name(it));
        let keys: Vec<_> = names.map(given_name_key).collect();
        self.aliases.extend(keys);
        self.aliases.shrink_to_fit();
    }

    /// All the keys under which the write is recorded.
    pub fn keys(&self) -> impl Iterator<Item = Scope> {
        (self.aliases.iter().copied().chain(self.id)).chain([self.identity.key()])
    }

    fn add_id(&mut self, id: &ResourceId<'_>) {
        if !id.is_container() {
            self.id = Some(id.key());
            self.aliases.extend([
                id.name_key("", id.name()),
                id.typed_name_key(),
                id.child_key(),
            ]);
        }
    }
}

/// The children of its parent that a call writes: its own resource, or the access policies in its body.
fn child_writes(cx: &Context<'_>, own: &ResourceId<'_>) -> Box<[ChildWrite]> {
    let list = own.collection();
    match access_policy_action(&cx.call) {
        Some(action) => {
            let (body, removes) = (
                cx.call.json().unwrap_or_default(),
                action.eq_ignore_ascii_case("remove"),
            );
            let policies = children::named(&body["properties"]["accessPolicies"]);
            policies
                .map(|(name, _)| ChildWrite::new(list, &name, removes))
                .collect()
        }
        None if cx.cloud != Cloud::Azure || cx.call.is_action() => Box::default(),
        None => [ChildWrite::new(list, own.name(), cx.deletes())].into(),
    }
}

/// `add`, `remove` or `replace`, if the call does that to the vault's access policies that its body lists.
pub(super) fn access_policy_action<'a>(call: &Call<'a>) -> Option<&'a str> {
    let is_one = call
        .resource_path()
        .ends_with("microsoft.keyvault/vaults/*/accesspolicies/*");
    call.segments().next_back().filter(|_| is_one)
}

/// Whether a word may be an email address or a UUID, which name the same thing wherever they are.
pub(super) fn is_given_name(word: &str) -> bool {
    word.contains('@') || uuid::Uuid::try_parse(word).is_ok()
}

/// IAM writes an account as `serviceAccount:a@p`, and Azure writes a UUID with or without hyphens.
pub(super) fn given_name_key(word: &str) -> Scope {
    let name = word.rsplit([':', '/']).next().unwrap_or_default();
    Scope::of(["given", &name.replace('-', "")])
}

/// The version that a request is conditional on, or that its body was made from.
pub(crate) fn version_sent(call: &Call<'_>) -> Option<String> {
    let header = call.headers.get(IF_MATCH).and_then(|it| it.to_str().ok());
    let in_body = || version_in(&(call.bytes().len() <= MAX_BODY).then(|| call.json())??);
    (header.filter(|it| *it != "*").map(bare_version)).or_else(in_body)
}

/// The version of the resource that a response shows.
pub(crate) fn version_read(response: &Response) -> Option<String> {
    version_in(response.json()).or_else(|| response.header(ETAG).map(bare_version))
}

fn version_in(resource: &Value) -> Option<String> {
    let mut fields = VERSIONS.iter();
    let found = fields.find_map(|it| resource[it].as_str().or(json::text(resource, it)));
    found.map(bare_version)
}

/// A header and a field may spell one etag with and without its quotes.
pub(super) fn bare_version(etag: &str) -> String {
    etag.trim_start_matches("W/").trim_matches('"').to_owned()
}

/// The URL of the resource that a POST makes, if the request names it.
pub(super) fn resource_url(cx: &Context<'_>) -> Option<Url> {
    let is_post = cx.call.method == Method::POST && cx.is_write();
    match is_post.then(|| clouds::conventions(cx.cloud).new_resource(cx))?? {
        NewResource::Named(link) => url_of(cx, Some(link)),
        NewResource::Guessed(_) | NewResource::Unnamed => None,
    }
}

/// The URL of the object that an upload to Cloud Storage replaces, if its query names one.
pub(super) fn uploaded_object(cx: &Context<'_>) -> Option<Url> {
    let objects = cx
        .call
        .url
        .path()
        .strip_prefix("/upload")
        .filter(|it| it.ends_with("/o"))?;
    let (_, name) = cx.call.url.query_pairs().find(|it| it.0 == "name")?;
    let mut url = cx.call.url.join(objects).ok()?;
    url.path_segments_mut().ok()?.push(&name);
    (cx.cloud == Cloud::Gcp && cx.call.method == Method::POST).then_some(url)
}

fn url_of(cx: &Context<'_>, link: Option<Link>) -> Option<Url> {
    link?.url(&cx.call, &cx.settings.trusted).ok()
}

/// The resource that a call is about: the one at `url`, or else the one at its own URL. A POST acts
/// on its URL's parent, or makes `new_name` in that collection.
pub(super) fn own_id<'a>(
    call: &Call<'a>,
    url: Option<&'a Url>,
    new_name: Option<&'a str>,
) -> ResourceId<'a> {
    let mut id = ResourceId::of_url(call.host(), url.unwrap_or(call.url).path());
    if call.method == Method::POST && url.is_none() && id.unpaired_end().is_some() {
        match new_name {
            Some(name) => id.push(name),
            None => id.pop(),
        }
    }
    id
}

/// The name that, by the usual conventions, a POST to a collection gives to the new resource: `?instanceId=a`, or `name` at
/// the top of the body or one level down.
pub(super) fn new_name(call: &Call<'_>) -> Option<String> {
    if call.method != Method::POST || !call.url.path().ends_with('s') {
        return None;
    }
    let in_query = call.pairs().find_map(|pair| {
        let (key, value) = pair.split_once('=')?;
        let kind = key.strip_suffix("Id").or_else(|| key.strip_suffix("_id"))?;
        (kind != "request").then_some(value)
    });
    if let Some(name) = in_query {
        return Some(name.to_owned());
    }
    let body = (call.bytes().len() <= MAX_BODY).then(|| call.json())??;
    let nested = body.as_object()?.values();
    let name = [&body]
        .into_iter()
        .chain(nested)
        .find_map(|it| it.get("name").and_then(Value::as_str))?;
    name.rsplit('/').next().map(str::to_owned)
}
