//! What is known about each cloud: its hosts, errors, scopes, protocols and tables.

mod azure;
mod gcp;
mod guesses;
mod limits;
mod missing;
mod plain;
mod rule_names;
mod rules_page;
#[cfg(test)]
mod tests;

pub(crate) mod editing;
pub(crate) mod paging;
pub(crate) mod records;
pub(crate) mod writes;

use std::time::{Duration, SystemTime};

use http::Method;
use serde_json::Value;

pub(crate) use self::azure::ArmPath;
use self::editing::Editing;
use self::paging::Paging;
pub(crate) use self::rule_names::rules_named;
pub use self::rules_page::rules_page;
use self::writes::{IdempotencyKey, NewResource, Precondition};
use crate::catalogue::Route;
use crate::classify::{Case, Row};
use crate::http::{Buffering, Call, CloudError, Link, Response};
use crate::model::{
    Bucket, Cloud, Options, Repeat, Scope, Settings, Status, Verdict, WriteScopes, times,
};
use crate::protocols::{Access, Context, End, Operation, Protocol, Start, Tables};
use crate::readiness::ResourceState;

const BUSY_PROSE: Verdict = Verdict::Patient(times::BUSY_PROSE);

/// What a second delivery of a call would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Idempotence {
    /// No more than the first.
    Safe,
    /// Get the first one's response again, for as long as the cloud remembers the caller's key.
    Keyed(Duration),
    /// Fail a precondition, which the first has made untrue.
    Conditional,
    /// Be refused, because the first has taken the name of the resource that it makes.
    Named,
    /// Probably the same, but where that resource is can only be guessed.
    Guessed,
    /// Set the same fields to the same values.
    SetsValues,
    /// The work again.
    Unsafe,
}

impl Idempotence {
    fn of_method(method: &Method) -> Self {
        if method.is_idempotent() {
            Self::Safe
        } else {
            Self::Unsafe
        }
    }
}

/// How one cloud's REST APIs work. The defaults are plain HTTP's.
pub(crate) trait Conventions: Sync {
    fn tables(&self) -> &'static Tables;

    /// The cloud's operation protocols. The first that recognises a response is followed.
    fn protocols(&self) -> &'static [&'static dyn Protocol];

    /// What a POST does, if its URL shows that it is no ordinary write.
    fn access_of_post(&self, _call: &Call<'_>, _settings: &Settings) -> Access {
        Access::Write
    }

    /// Whether a GET of the call's URL takes something away, as it does from a queue.
    fn get_takes_items(&self, _call: &Call<'_>) -> bool {
        false
    }

    fn idempotence(&self, cx: &Context<'_>) -> Idempotence;

    /// The condition that keeps a PUT from replacing a resource, if every service may be sent it.
    fn only_if_absent(&self) -> Option<Precondition> {
        None
    }

    /// The idempotency key that the call's method is known to take, so that one can be added.
    fn idempotency_key(&self, _cx: &Context<'_>) -> Option<IdempotencyKey> {
        None
    }

    /// The resource that the call makes, if it may make one. A PUT may also replace its resource.
    fn new_resource(&self, cx: &Context<'_>) -> Option<NewResource> {
        (cx.call.method == Method::PUT).then(|| NewResource::Named(self.resource(cx)))
    }

    /// When a resource was made, by the server's clock.
    fn creation_time(&self, _resource: &Value) -> Option<SystemTime> {
        None
    }

    /// The GET that shows what a PUT or a PATCH writes, if there is one.
    fn read_of_write(&self, cx: &Context<'_>) -> Option<Link> {
        let read = self.editing(cx).ok()?.read.request(&cx.call);
        (read.method == Method::GET).then(|| Link::new(&cx.call, &read.url))
    }

    /// The conditions that hold a PUT or a PATCH to the version that a read shows.
    fn precondition(&self, cx: &Context<'_>, read: &Response) -> Option<Precondition> {
        let etag = read.header(http::header::ETAG);
        Precondition::of(&self.editing(cx).ok()?.guards, read.json(), etag)
    }

    /// Reads a write's first 2xx response, or a read's 202.
    fn start(&self, cx: &Context<'_>, first: &Response) -> Start {
        recognise(self.protocols(), cx, first).unwrap_or(Start::Ended(End::AS_IT_IS))
    }

    /// Which of the call's own 2xx responses are read into memory.
    fn buffering(&self, _call: &Call<'_>) -> Buffering {
        Buffering::SizedJson
    }

    /// Where the resource of a PUT, PATCH or DELETE is read.
    fn resource(&self, cx: &Context<'_>) -> Link {
        Link::to_call(&cx.call)
    }

    /// Where the resource that a POST made or acted on is read, given its last response.
    fn resource_of_post(&self, cx: &Context<'_>, response: &Response) -> Option<Link> {
        cx.link(response.header(http::header::LOCATION)?).ok()
    }

    /// What a read of the resource at `link` says of its readiness.
    fn readiness(&self, cx: &Context<'_>, link: &Link, read: &Response) -> (ResourceState, Status) {
        cx.readiness(link, read)
    }

    /// The operation that a busy refusal blames.
    fn blocker(&self, _cx: &Context<'_>, _error: &CloudError) -> Option<Operation> {
        None
    }

    /// The documented token bucket that a request with this method, made for this call, draws on.
    fn bucket(&self, _call: &Call<'_>, _method: &Method) -> Option<(Scope, &'static Bucket)> {
        None
    }

    /// The service's own limit on such a request, whose size we do not know.
    fn service_limit(&self, _cx: &Context<'_>, _method: &Method) -> Option<Scope> {
        None
    }

    fn write_scopes(&self, _cx: &Context<'_>) -> WriteScopes {
        WriteScopes::default()
    }

    /// What is known of the pages of this list, or else why they could not all be read.
    fn paging(&self, _cx: &Context<'_>) -> Result<Paging, &'static str> {
        Ok(Paging::default())
    }

    /// How to make this write from a read of its resource, or else why that cannot be done.
    fn editing(&self, cx: &Context<'_>) -> Result<Editing, &'static str> {
        Editing::plain(&cx.call)
    }
}

fn recognise(protocols: &[&dyn Protocol], cx: &Context<'_>, first: &Response) -> Option<Start> {
    protocols.iter().find_map(|it| it.recognise(cx, first))
}

/// Puts a call together with what is known about its cloud.
pub(crate) fn context<'a>(
    call: Call<'a>,
    settings: &'a Settings,
    options: &'a Options,
) -> Context<'a> {
    let cloud = options.cloud.unwrap_or_else(|| detect(&call, settings));
    let conventions = conventions(cloud);
    Context {
        call,
        settings,
        options,
        cloud,
        access: access(conventions, &call, settings, options),
        is_download: (conventions.tables().is_download)(&call),
        tables: conventions.tables(),
    }
}

/// Where to read the job or the resource that a POST made or acted on, given its `last` response.
pub(crate) fn resource_after_post(cx: &Context<'_>, last: &Response) -> Option<Link> {
    let conventions = conventions(cx.cloud);
    let mut protocols = conventions.protocols().iter();
    let made = protocols.find_map(|protocol| protocol.created(cx, last));
    made.or_else(|| conventions.resource_of_post(cx, last))
}

/// How ready the resource at `link` is, by a read of it. The user's own data has no state.
pub(crate) fn readiness(cx: &Context<'_>, link: &Link, read: &Response) -> (ResourceState, Status) {
    match cx.is_download {
        true => (ResourceState::Ready, Status::default()),
        false => conventions(cx.cloud).readiness(cx, link, read),
    }
}

/// What a second delivery of a call would do.
pub(crate) fn idempotence(cx: &Context<'_>) -> Idempotence {
    match cx.options.repeat {
        Some(Repeat::Safe) => Idempotence::Safe,
        _ if cx.access == Access::Query => Idempotence::Safe,
        _ if cx.call.is_read() && cx.is_write() => Idempotence::Unsafe,
        _ => match conventions(cx.cloud).idempotence(cx) {
            Idempotence::Unsafe => by_content(cx),
            known => known,
        },
    }
}

/// What a second delivery would do, where neither the method nor a key says.
fn by_content(cx: &Context<'_>) -> Idempotence {
    let conventions = conventions(cx.cloud);
    // Outside the clouds a PATCH may mean anything, unless its type says that it is a merge.
    let content_type = cx.call.headers.get(http::header::CONTENT_TYPE);
    let is_merge = cx.cloud != Cloud::Http
        || content_type.is_some_and(|it| it.as_bytes().starts_with(b"application/merge-patch"));
    match *cx.call.method {
        Method::PATCH if is_merge && cx.written_fields().is_some() => Idempotence::SetsValues,
        Method::POST => match conventions.new_resource(cx) {
            Some(NewResource::Named(_)) => Idempotence::Named,
            Some(NewResource::Guessed(_)) => Idempotence::Guessed,
            Some(NewResource::Unnamed) | None => Idempotence::Unsafe,
        },
        _ => Idempotence::Unsafe,
    }
}

/// The cloud of a call that names none.
fn detect(call: &Call<'_>, settings: &Settings) -> Cloud {
    let host = call.host();
    (settings.cloud_of(call.url).or(settings.cloud))
        .or_else(|| azure::by_host(host))
        .or_else(|| gcp::by_host(host))
        .or_else(|| azure::by_shape(call))
        .or_else(|| gcp::by_shape(call))
        .unwrap_or(Cloud::Http)
}

/// What a call does to its resource.
fn access(
    conventions: &dyn Conventions,
    call: &Call<'_>,
    settings: &Settings,
    options: &Options,
) -> Access {
    match *call.method {
        Method::DELETE => Access::Delete,
        _ if options.starts_operation => Access::Write,
        Method::POST => conventions.access_of_post(call, settings),
        Method::GET if conventions.get_takes_items(call) => Access::Write,
        _ if call.is_read() => Access::Read,
        _ => Access::Write,
    }
}

pub(crate) fn conventions(cloud: Cloud) -> &'static dyn Conventions {
    match cloud {
        Cloud::Azure => &azure::Azure::ResourceManager,
        Cloud::AzureDataPlane => &azure::Azure::DataPlane,
        Cloud::Gcp => &gcp::Gcp,
        Cloud::Http => &plain::Plain,
    }
}

/// The protocol that a resume token names.
pub(crate) fn protocol(name: &str) -> Option<&'static dyn Protocol> {
    let clouds = [Cloud::Azure, Cloud::Gcp, Cloud::Http].into_iter();
    let mut protocols = clouds.flat_map(|cloud| conventions(cloud).protocols());
    protocols.find(|it| it.name() == name).copied()
}

/// Whether a call whose operation failed for no known reason can have left no work half done.
fn is_repeated_safely_after_failure(case: &Case<'_>) -> bool {
    let call = case.call;
    let sets_a_state = matches!(
        &*call.action().to_lowercase(),
        "start" | "stop" | "deallocate" | "poweroff"
    );
    call.method != Method::POST
        || sets_a_state
        || gcp::leaves_nothing_behind(&Route::of(call, case.settings))
}

/// All the rows that apply on a cloud, in the order in which they are tried.
fn with_shared_rules([known, own_guesses, defaults]: [Vec<Row>; 3]) -> Vec<Row> {
    let groups = [
        plain::first(),
        guesses::first(),
        known,
        guesses::strong(),
        own_guesses.into_iter().map(guesses::as_guess).collect(),
        guesses::weak(),
        defaults,
        plain::last(),
    ];
    groups.into_iter().flatten().collect()
}

/// The built-in rules, in the order in which they are tried.
fn rule_tables() -> [(&'static str, Vec<Row>); 9] {
    let [azure, azure_guesses, azure_defaults] = azure::rules();
    let [gcp, gcp_guesses, gcp_defaults] = gcp::rules();
    let both = |a: Vec<Row>, b: Vec<Row>| a.into_iter().chain(b).collect();
    [
        ("Any server: not the API's own 404", plain::first()),
        ("Both clouds: not what the status says", guesses::first()),
        ("Azure", azure),
        ("GCP", gcp),
        ("Guesses: strong cues", guesses::strong()),
        ("Guesses for one service", both(azure_guesses, gcp_guesses)),
        ("Guesses: weak cues", guesses::weak()),
        ("Each cloud's defaults", both(azure_defaults, gcp_defaults)),
        ("Any server", plain::last()),
    ]
}
