//! The resources that a refused call and its error name.
//!
//! The driver looks these up in the record of writes, to find the calls that explain the refusal.

use std::time::Duration;

use super::propagation;
use super::resource_id::{ResourceId, is_number};
use super::target::{MAX_BODY, given_name_key, is_given_name, new_name, own_id, resource_url};
use crate::classify::Symptom;
use crate::model::{Moment, Scope, times};
use crate::protocols::Context;

/// The most names that are read from an error, and from a body.
const MAX_MENTIONS: usize = 256;
const MAX_NAME: usize = 1024;

/// The resources that a refused write may have to wait for.
#[derive(Debug, Default)]
pub struct Mentions {
    /// Those that are named by a full id.
    pub by_id: Vec<Mention>,
    /// Those that are named only by a word, which may be a coincidence.
    pub by_name: Vec<Mention>,
    /// The keys that the words of the error would have as ids of operations.
    pub operations: Vec<Scope>,
    /// How long after its end a write of one of those resources still explains the refusal.
    pub lag: Duration,
    /// The same for a write that made a resource which only the request names.
    pub lag_of_request: Duration,
    /// The keys of the grants and the like that would explain it, and how long each takes to spread.
    pub changes: Vec<(Scope, Duration)>,
    /// The key of the name that the error says is taken.
    pub taken_name: Option<Scope>,
}

/// A refusal that another call of the client may explain.
#[derive(Debug)]
pub struct Refusal {
    pub(crate) messages: Vec<String>,
    pub(crate) symptom: Option<Symptom>,
    /// Its wording says that the request itself is wrong.
    pub(crate) is_mistake: bool,
    /// It may come from any other write in the same place. If not, only its symptom can explain it.
    pub may_be_conflict: bool,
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

pub(super) fn find(cx: &Context<'_>, refusal: &Refusal) -> Mentions {
    let (url, name) = (resource_url(cx), new_name(&cx.call));
    let own = own_id(&cx.call, url.as_ref(), name.as_deref());
    let is_lacking = matches!(refusal.symptom, Some(Symptom::Missing | Symptom::Denied));
    let mut found = Mentions::default();
    if !cx.is_write() {
        // Google denies a read of a resource that it does not see yet.
        found
            .by_id
            .extend(is_lacking.then(|| Mention::new(own.key(), Source::Error)));
    } else if refusal.may_be_conflict || is_lacking {
        (found.by_id, found.by_name) = resources(cx, &own, refusal);
        found.operations = words(&refusal.messages).filter_map(operation_key).collect();
    }
    found.lag = if is_lacking {
        times::CREATE_SPREAD
    } else {
        times::RECENT
    };
    // An error that names some other resource as missing is not about a parent that is new.
    let names_another =
        (found.by_id.iter()).any(|it| it.source == Source::Error && !it.keys.is_empty());
    found.lag_of_request = match refusal.is_mistake {
        true => Duration::ZERO,
        false if names_another => times::RECENT,
        false => found.lag,
    };
    match refusal.symptom {
        Some(Symptom::NameTaken) if cx.call.is_upsert() || url.is_some() || name.is_some() => {
            found.taken_name = Some(own.typed_name_key())
        }
        Some(Symptom::SwitchedOff) => {
            found.changes = propagation::switches(cx, &own, &refusal.messages)
        }
        Some(Symptom::Denied) => found.changes = propagation::grants(cx, &own, &found.by_id),
        _ => {}
    }
    found
}

/// The mentions by id, and those by name.
fn resources(
    cx: &Context<'_>,
    own: &ResourceId<'_>,
    refusal: &Refusal,
) -> (Vec<Mention>, Vec<Mention>) {
    let call = &cx.call;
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

    for word in words(&refusal.messages) {
        let name = word.rsplit('/').next().unwrap_or_default();
        match own.resolve(word) {
            Some(id) => by_id.push(of_id(id, Source::Error)),
            None if own.is_inside(name) || is_number(name) => {}
            None if is_given_name(name) => {
                by_name.push(Mention::new(given_name_key(name), Source::Error))
            }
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
            None if by_name.len() < most_names && is_given_name(text) => {
                by_name.push(Mention::new(given_name_key(text), Source::Request));
            }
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

/// The key of an operation, given its id or a path that ends in that.
pub(crate) fn operation_key(path: &str) -> Option<Scope> {
    let id = path.rsplit('/').next()?;
    let may_be_an_id = id.len() >= 8 && id.bytes().any(|it| it.is_ascii_digit());
    may_be_an_id.then(|| Scope::of([id]))
}

/// The first words of an error.
pub(super) fn words(messages: &[String]) -> impl Iterator<Item = &str> {
    let is_gap = |c: char| c.is_whitespace() || "'\"`,;()[]{}<>=?\\".contains(c);
    (messages.iter().flat_map(move |it| it.split(is_gap)))
        .map(|word| word.trim_matches(['.', ':']))
        .filter(|word| (1..=MAX_NAME).contains(&word.len()))
        .take(MAX_MENTIONS)
}
