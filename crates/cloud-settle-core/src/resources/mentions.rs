//! The resource that a write changes, and the resources that a refusal of it names.
//!
//! The driver matches one against the other, to find the calls that a refused write must wait for.

use http::Method;
use serde_json::Value;

use super::resource_id::{ResourceId, is_number};
use crate::http::Call;
use crate::model::{Moment, Scope};
use crate::protocols::Context;

/// A larger body is an upload, which names no resource.
const MAX_BODY: usize = 1024 * 1024;
/// The most names that are read from an error, and from a body.
const MAX_MENTIONS: usize = 256;
const MAX_NAME: usize = 1024;

/// The resource that a write changes.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// The key of its full id.
    pub id: Scope,
    /// The other keys that a [`Mention`] of it may have: its name, its type and name, and its
    /// parent's children.
    pub aliases: [Scope; 3],
    /// Whether the write deletes it.
    pub is_delete: bool,
}

/// The resources that a refused write may have to wait for.
#[derive(Debug)]
pub struct Mentions {
    /// Those that are named by a full id.
    pub by_id: Vec<Mention>,
    /// Those that are named only by a word, which may be a coincidence.
    pub by_name: Vec<Mention>,
    /// The keys that the words of the error would have as ids of operations.
    pub operations: Vec<Scope>,
    /// The refusal that names them.
    pub refusal: Refusal,
}

/// A refusal that another call of the client may explain.
#[derive(Debug)]
pub struct Refusal {
    pub(crate) messages: Vec<String>,
    /// When the refused write was sent, or its operation began.
    pub sent_at: Moment,
    /// The error says that the cloud is busy.
    pub is_busy: bool,
    /// The error came at once, not from an operation.
    pub is_immediate: bool,
    /// The call ends with this error, unless another call explains it.
    pub is_final: bool,
}

/// One resource that a refused write, or its error, names.
#[derive(Debug)]
pub struct Mention {
    /// Its key, and then those of its parents. Only the first that is being written counts.
    pub keys: Vec<Scope>,
    /// Where it is named.
    pub source: Source,
}

/// Where a resource is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// In the error.
    Error,
    /// In the request, as something that must come first: a parent or a reference of what is
    /// written, or a child of what is deleted.
    Request,
    /// In the URL of a delete, as a parent. It is in the way only while an operation on it runs.
    ParentOfDelete,
}

impl Mention {
    fn new(key: Scope, source: Source) -> Self {
        let keys = vec![key];
        Self { keys, source }
    }
}

pub(super) fn target(cx: &Context<'_>) -> Option<Target> {
    let name = new_name(&cx.call);
    let id = own_id(&cx.call, name.as_deref())?;
    Some(Target {
        id: id.key(),
        aliases: [
            id.name_key("", id.name()),
            id.name_key(id.collection(), id.name()),
            id.child_key(),
        ],
        is_delete: cx.deletes(),
    })
}

pub(super) fn find(cx: &Context<'_>, refusal: Refusal) -> Mentions {
    let (by_id, by_name) = resources(cx, &refusal);
    Mentions {
        by_id,
        by_name,
        operations: operations(&refusal),
        refusal,
    }
}

/// The mentions by id, and those by name.
fn resources(cx: &Context<'_>, error: &Refusal) -> (Vec<Mention>, Vec<Mention>) {
    let (call, name) = (&cx.call, new_name(&cx.call));
    let own = own_id(call, name.as_deref())
        .unwrap_or_else(|| ResourceId::of_url(call.host(), call.url.path()));
    let lineage: Vec<_> = own.lineage().collect();
    let (mut by_id, mut by_name) = (Vec::new(), Vec::new());
    // The parents that a resource shares with the call's own say nothing new.
    let of_id = |id: ResourceId<'_>, source| Mention {
        keys: id
            .lineage()
            .take_while(|it| !lineage.contains(it))
            .collect(),
        source,
    };

    for word in error
        .messages
        .iter()
        .flat_map(|it| words(it))
        .take(MAX_MENTIONS)
    {
        let name = word.rsplit('/').next().unwrap_or_default();
        match own.resolve(word) {
            Some(id) => by_id.push(of_id(id, Source::Error)),
            None if own.is_inside(name) || is_number(name) => {}
            None => by_name.push(Mention::new(own.name_key("", name), Source::Error)),
        }
    }

    let parents = lineage.iter().skip(1);
    if cx.deletes() {
        by_id.extend(parents.map(|it| Mention::new(*it, Source::ParentOfDelete)));
        by_id.push(Mention::new(own.children_key(), Source::Request));
        return (by_id, by_name);
    }
    by_id.extend(parents.map(|it| Mention::new(*it, Source::Request)));

    let (most_ids, most_names) = (by_id.len() + MAX_MENTIONS, by_name.len() + MAX_MENTIONS);
    if call.bytes().len() <= MAX_BODY {
        call.visit_strings(|field, text| match own.resolve(text) {
            _ if text.len() > MAX_NAME => {}
            Some(id) if by_id.len() < most_ids => by_id.push(of_id(id, Source::Request)),
            // A word counts only in a field that is named for its type, as in `"network": "main"`.
            None if by_name.len() < most_names => {
                let kind = field.trim_end_matches("Name").trim_end_matches("Id");
                let key = (!kind.is_empty()).then(|| own.name_key(kind, text));
                by_name.extend(key.map(|key| Mention::new(key, Source::Request)));
            }
            _ => {}
        });
    }
    (by_id, by_name)
}

fn operations(error: &Refusal) -> Vec<Scope> {
    let words = error.messages.iter().flat_map(|it| words(it));
    words.take(MAX_MENTIONS).filter_map(operation_key).collect()
}

/// The key of an operation, given its id or a path that ends in that.
pub(crate) fn operation_key(path: &str) -> Option<Scope> {
    let id = path.rsplit('/').next()?;
    let may_be_an_id = id.len() >= 8 && id.bytes().any(|it| it.is_ascii_digit());
    may_be_an_id.then(|| Scope::of([id]))
}

/// The resource that the call writes. A POST acts on its URL's parent, or creates `new_name`.
fn own_id<'a>(call: &Call<'a>, new_name: Option<&'a str>) -> Option<ResourceId<'a>> {
    let mut id = ResourceId::of_url(call.host(), call.url.path());
    if call.method != Method::POST || id.unpaired_end().is_none() {
        return Some(id);
    }
    match new_name {
        Some(name) => id.push(name),
        None => id.pop(),
    }
    (!id.is_container()).then_some(id)
}

/// The name that a POST to a collection gives to the new resource: `?instanceId=a`, or `name` at
/// the top of the body or one level down.
fn new_name(call: &Call<'_>) -> Option<String> {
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

fn words(message: &str) -> impl Iterator<Item = &str> {
    let is_gap = |c: char| c.is_whitespace() || "'\"`,;()[]{}<>=?\\".contains(c);
    (message.split(is_gap))
        .map(|word| word.trim_matches(['.', ':']))
        .filter(|word| (1..=MAX_NAME).contains(&word.len()))
}
