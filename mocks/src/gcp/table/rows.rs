//! The rows of the table.

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

/// What a method does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(in crate::gcp) enum Role {
    Get,
    /// A list of resources or of operations.
    List,
    /// Finds the member of a collection whose field `key` is the parameter `name`.
    Lookup,
    Poll,
    /// Reads a secret's payload.
    Access,
    GetItem,
    GetPolicy,
    TestPermissions,
    UnmodelledRead,
    Create,
    Update,
    Delete,
    Undelete,
    /// Sets the fields in `set`.
    Set,
    AddItem,
    PatchItem,
    RemoveItem,
    SetPolicy,
    EnableServices,
    /// It takes time, and changes nothing that a read shows.
    NoChange,
    Unmodelled,
}

/// What a write responds with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(in crate::gcp) enum Gives {
    #[default]
    Resource,
    Operation,
    /// `{}`.
    Empty,
    /// 204.
    Nothing,
    /// A BigQuery job, which is still running.
    Job,
    /// The status of a BigQuery query.
    Query,
}

/// What a resource shows in `name`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(in crate::gcp) enum Naming {
    /// The field is an ordinary one, or holds the id.
    #[default]
    Plain,
    /// The relative name, such as `projects/p/topics/t`.
    Whole,
    /// What the create sent, or else the relative name.
    Sent,
}

#[derive(Debug, Default)]
pub(super) struct Pattern {
    roots: &'static str,
    pub(super) segments: Vec<&'static str>,
    verb: Option<&'static str>,
}

impl Pattern {
    fn parse(roots: &'static str, path: &'static str) -> Self {
        let (path, verb) = path
            .rsplit_once(':')
            .map_or((path, None), |(path, verb)| (path, Some(verb)));
        Self {
            roots,
            segments: path.split('/').collect(),
            verb,
        }
    }

    pub(super) fn is_in(&self, root: &str) -> bool {
        self.roots == "*" || self.roots.split(',').any(|it| it == root)
    }

    /// The index of `**` and how many more segments than one it takes, if the length can match.
    fn stretch(&self, length: usize) -> Option<(usize, usize)> {
        match length.checked_sub(self.segments.len())? {
            0 => Some((0, 0)),
            extra => Some((self.segments.iter().position(|it| *it == "**")?, extra)),
        }
    }

    pub(super) fn matches(&self, segments: &[String], verb: Option<&str>) -> bool {
        let is_verb = self.verb == verb || (self.verb == Some("*") && verb.is_some());
        is_verb
            && self.stretch(segments.len()).is_some_and(|(at, extra)| {
                self.segments
                    .iter()
                    .enumerate()
                    .rev()
                    .all(|(index, wanted)| {
                        let own = &segments[if index > at { index + extra } else { index }];
                        wanted == own || wanted.starts_with('*')
                    })
            })
    }

    /// Joins the segments that `**` has matched into one.
    pub(super) fn grouped(&self, segments: &[String]) -> Vec<String> {
        let mut grouped = segments.to_vec();
        if let Some((at, extra)) = self.stretch(segments.len()) {
            grouped.splice(at..=at + extra, [segments[at..=at + extra].join("%2F")]);
        }
        grouped
    }

    /// Of the patterns that match a path, the one with the greatest precision is meant.
    pub(super) fn precision(&self) -> (usize, usize) {
        let words = self.segments.iter().chain(&self.verb);
        (
            words.filter(|it| !it.starts_with('*')).count(),
            self.segments.len(),
        )
    }
}

/// The `key=value` part of a row.
#[derive(Clone, Copy)]
struct Cells(&'static str);

impl Cells {
    fn get(self, key: &str) -> &'static str {
        let mut cells = self
            .0
            .split_whitespace()
            .filter_map(|it| it.split_once('='));
        cells
            .find(|(own, _)| *own == key)
            .map_or("", |(_, value)| value)
    }

    fn list(self, key: &str) -> Vec<&'static str> {
        self.get(key).split_terminator(',').collect()
    }

    fn pairs(self, key: &str) -> Vec<(&'static str, &'static str)> {
        self.list(key)
            .iter()
            .filter_map(|it| it.split_once('>'))
            .collect()
    }

    fn is(self, flag: &str) -> bool {
        self.list("is").contains(&flag)
    }

    fn variant<T: Deserialize<'static> + Default>(self, key: &str) -> Option<T> {
        match self.get(key) {
            "" => Some(T::default()),
            word => variant(word),
        }
    }
}

fn variant<T: Deserialize<'static>>(word: &str) -> Option<T> {
    T::deserialize(StrDeserializer::<Error>::new(word)).ok()
}

/// A method. A "place" below is `?name` for a query parameter, or a dotted path in the body.
#[derive(Debug)]
pub(in crate::gcp) struct Method {
    pub(super) http: &'static str,
    pub(super) pattern: Pattern,
    pub(in crate::gcp) role: Role,
    pub(in crate::gcp) gives: Gives,
    /// How many segments at the end of the path name an action, and not its resource.
    pub(in crate::gcp) tail: usize,
    /// The collection below the path that a create adds to, if the path is not that collection.
    pub(in crate::gcp) at: &'static str,
    /// The places that may have the resource's id, if the path does not. `-` is no place.
    pub(in crate::gcp) id: Vec<&'static str>,
    /// Whether a create is refused if it gives no id. Otherwise the server makes one up.
    pub(in crate::gcp) needs_id: bool,
    /// Whether an update creates what is missing.
    pub(in crate::gcp) upserts: bool,
    /// Whether it honours `requestId`.
    pub(in crate::gcp) is_keyed: bool,
    /// The field of the body that holds the resource or the item. Empty if the body is it.
    pub(in crate::gcp) body: &'static str,
    /// Pairs of a place, or `=` and a value in JSON, and the resource's field that gets it.
    pub(in crate::gcp) set: Vec<(&'static str, &'static str)>,
    /// The place of a required fingerprint, and the field where a read shows it.
    pub(in crate::gcp) guard: Option<(&'static str, &'static str)>,
    /// The field with the items: of a list's response, or of the resource whose items it edits.
    pub(in crate::gcp) items: &'static str,
    /// The field that tells items apart. Empty if they are compared whole.
    pub(in crate::gcp) key: &'static str,
    /// Its own query parameters. `*` allows any.
    pub(in crate::gcp) query: Vec<&'static str>,
}

impl Method {
    pub(in crate::gcp) fn parse(line: &'static str) -> Option<Self> {
        let mut columns = line.trim_end().splitn(5, ' ');
        let (http, pattern) = (
            columns.next()?,
            Pattern::parse(columns.next()?, columns.next()?),
        );
        let (role, cells) = (
            variant(columns.next()?)?,
            Cells(columns.next().unwrap_or_default()),
        );
        Some(Self {
            http,
            pattern,
            role,
            gives: cells.variant("gives")?,
            tail: cells.get("tail").parse().unwrap_or_default(),
            at: cells.get("at"),
            id: cells.list("id"),
            needs_id: cells.is("named"),
            upserts: cells.is("upsert"),
            is_keyed: cells.is("keyed"),
            body: cells.get("body"),
            set: cells.pairs("set"),
            guard: cells.pairs("guard").pop(),
            items: cells.get("items"),
            key: cells.get("key"),
            query: cells.list("query"),
        })
    }
}

/// A type's word for each stage of a resource's life. It is empty if the type has none.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::gcp) struct Words {
    pub(in crate::gcp) creating: &'static str,
    pub(in crate::gcp) ready: &'static str,
    pub(in crate::gcp) updating: &'static str,
    pub(in crate::gcp) deleting: &'static str,
    pub(in crate::gcp) failed: &'static str,
    pub(in crate::gcp) deleted: &'static str,
}

impl Words {
    pub(in crate::gcp) fn contains(self, word: &str) -> bool {
        let all = [
            self.creating,
            self.ready,
            self.updating,
            self.deleting,
            self.failed,
            self.deleted,
        ];
        all.contains(&word)
    }
}

/// A type of resource.
#[derive(Debug, Default)]
pub(in crate::gcp) struct Type {
    pub(super) pattern: Pattern,
    /// Whether some method creates it.
    pub(in crate::gcp) is_created: bool,
    /// Whether it exists as soon as its parent does, as a singleton or a machine type does.
    pub(in crate::gcp) is_implicit: bool,
    /// Whether it can still be read after its deletion, and be undeleted.
    pub(in crate::gcp) is_retained: bool,
    pub(in crate::gcp) naming: Naming,
    /// The dotted path of the field that shows the id, if any does.
    pub(in crate::gcp) id: &'static str,
    /// The value of `kind`, if it has one.
    pub(in crate::gcp) kind: &'static str,
    /// The dotted path of the field that shows the state, if any does.
    pub(in crate::gcp) state: &'static str,
    pub(in crate::gcp) words: Words,
    /// The fields that the server fills in, such as `etag` and `createTime`.
    pub(in crate::gcp) shows: Vec<&'static str>,
}

impl Type {
    pub(super) fn parse(line: &'static str) -> Option<Self> {
        let mut columns = line.trim_end().splitn(4, ' ').skip(1);
        let pattern = Pattern::parse(columns.next()?, columns.next()?);
        let cells = Cells(columns.next().unwrap_or_default());
        let mut words = cells.get("words").split(',');
        let mut word = || words.next().unwrap_or_default();
        Some(Self {
            pattern,
            is_created: cells.is("created"),
            is_implicit: cells.is("implicit"),
            is_retained: cells.is("retained"),
            naming: cells.variant("name")?,
            id: cells.get("id"),
            kind: cells.get("kind"),
            state: cells.get("state"),
            words: Words {
                creating: word(),
                ready: word(),
                updating: word(),
                deleting: word(),
                failed: word(),
                deleted: word(),
            },
            shows: cells.list("shows"),
        })
    }

    /// The index, in a resource's name, of the word for its collection or its singleton.
    pub(in crate::gcp) fn collection_index(&self) -> usize {
        let segments = &self.pattern.segments;
        let last_word = segments.iter().rposition(|it| !it.starts_with('*'));
        last_word.unwrap_or(segments.len().saturating_sub(2))
    }
}
