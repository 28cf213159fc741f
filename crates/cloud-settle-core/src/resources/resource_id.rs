//! A resource's path, in a form in which its spellings in URLs, bodies and errors are equal.

use crate::http::without_verb;
use crate::model::Scope;

/// The collections with which a full resource id begins.
const ROOTS: [&str; 7] = [
    "subscriptions",
    "namespaces",
    "providers",
    "projects",
    "folders",
    "organizations",
    "billingAccounts",
];
/// Three spellings of one collection.
const PLACES: [&str; 3] = ["locations", "regions", "zones"];
const MAX_SEGMENTS: usize = 32;

/// Collections and names in turn, from a root such as `projects/p`. Where a URL has no such root,
/// it is the host and then the path's segments.
#[derive(Clone)]
pub(super) struct ResourceId<'a> {
    segments: Vec<&'a str>,
    has_root: bool,
}

impl<'a> ResourceId<'a> {
    pub(super) fn of_url(host: &'a str, path: &'a str) -> Self {
        let segments = split(path).skip_while(|it| !is_among(it, &ROOTS));
        let id = Self::from_root(segments);
        if id.segments.len() >= 2 {
            return id;
        }
        Self {
            segments: [host].into_iter().chain(split(path)).collect(),
            has_root: false,
        }
    }

    /// Reads a URL, a full id, or an id that is relative to the root of `self`.
    pub(super) fn resolve(&self, text: &'a str) -> Option<Self> {
        let first = split(text).next()?;
        let mut id = if let Some((_, rest)) = text.split_once("://") {
            let (host, path) = rest.split_once('/')?;
            Self::of_url(host, path)
        } else if first == "global" || is_among(first, &PLACES) {
            Self::from_root(self.root().iter().copied().chain(split(text)))
        } else {
            Some(Self::of_url("", text)).filter(|it| it.has_root)?
        };
        // A project has a number as well as an id, and we cannot look one up.
        if let ([kind, name, ..], [own_kind, own_name]) = (&mut id.segments[..], self.root())
            && kind == own_kind
            && is_number(name) != is_number(own_name)
        {
            *name = own_name;
        }
        Some(id)
    }

    fn from_root(mut rest: impl Iterator<Item = &'a str>) -> Self {
        let mut segments = Vec::new();
        // `global` stands alone where the other places have a name.
        while let Some(collection) = rest.find(|it| *it != "global") {
            let is_place = is_among(collection, &PLACES);
            segments.push(match collection {
                _ if is_place => PLACES[0],
                // Cloud Run's Knative API has a project as a namespace.
                "namespaces" if segments.is_empty() => "projects",
                _ => collection,
            });
            segments.extend(rest.next());
        }
        let has_root = true;
        Self { segments, has_root }
    }

    /// The last segment, if it is a collection or an action rather than a name.
    pub(super) fn unpaired_end(&self) -> Option<&'a str> {
        (self.has_root && self.segments.len() % 2 == 1).then(|| self.name())
    }

    pub(super) fn push(&mut self, name: &'a str) {
        self.segments.push(name);
    }

    pub(super) fn pop(&mut self) {
        self.segments.pop();
    }

    /// Whether this is only a root or a place in one, which everything else is inside.
    pub(super) fn is_container(&self) -> bool {
        self.segments.len() <= 2 || self.collection() == PLACES[0]
    }

    pub(super) fn name(&self) -> &'a str {
        self.segments.last().copied().unwrap_or_default()
    }

    pub(super) fn collection(&self) -> &'a str {
        self.segments
            .iter()
            .nth_back(1)
            .copied()
            .unwrap_or_default()
    }

    /// Whether `word` is the name of something that this resource is inside.
    pub(super) fn is_inside(&self, word: &str) -> bool {
        let outer = self.segments.split_last().map_or(&[][..], |(_, it)| it);
        is_among(word, outer)
    }

    pub(super) fn key(&self) -> Scope {
        Scope::of(self.segments.iter().copied())
    }

    /// The keys of this resource and of all that it is inside, innermost first.
    pub(super) fn lineage(&self) -> impl Iterator<Item = Scope> {
        let lengths = (2..=self.segments.len()).rev();
        lengths.map(|length| Scope::of(self.segments[..length].iter().copied()))
    }

    /// The key under which the resources directly inside this one are found.
    pub(super) fn children_key(&self) -> Scope {
        children_key(&self.segments)
    }

    /// The key under which this resource is found as a child.
    pub(super) fn child_key(&self) -> Scope {
        children_key(self.parent())
    }

    pub(super) fn parent_key(&self) -> Scope {
        Scope::of(self.parent().iter().copied())
    }

    /// The key of the subscription or the project that this resource is in, if its id shows one.
    pub(super) fn account(&self) -> Option<Scope> {
        let is_account = is_among(self.segments.first()?, &["subscriptions", "projects"]);
        is_account.then(|| Scope::of(self.root().iter().copied()))
    }

    pub(super) fn subscription(&self) -> Option<&'a str> {
        match self.root() {
            [kind, id] if kind.eq_ignore_ascii_case("subscriptions") => Some(id),
            _ => None,
        }
    }

    /// The key of this resource's type and name. A deleted one, as in `deletedVaults`, has it too.
    pub(super) fn typed_name_key(&self) -> Scope {
        self.name_key(self.collection().trim_start_matches("deleted"), self.name())
    }

    fn parent(&self) -> &[&'a str] {
        match &self.segments[..] {
            [parent @ .., kind, _, _, _] if kind.eq_ignore_ascii_case("providers") => parent,
            [parent @ .., _, _] if self.has_root => parent,
            [parent @ .., _] => parent,
            [] => &[],
        }
    }

    /// The key of the resources of this name under the same root. `kind` narrows them to one
    /// collection, and may be its singular.
    pub(super) fn name_key(&self, kind: &str, name: &str) -> Scope {
        let rest = ["", kind.trim_end_matches('s'), name];
        Scope::of(self.root().iter().copied().chain(rest))
    }

    fn root(&self) -> &[&'a str] {
        let length = if self.has_root { 2 } else { 1 };
        &self.segments[..self.segments.len().min(length)]
    }
}

fn children_key(parent: &[&str]) -> Scope {
    Scope::of(parent.iter().copied().chain([""]))
}

/// The segments, without a custom method such as `:start`.
fn split(path: &str) -> impl Iterator<Item = &str> {
    (without_verb(path).split('/').filter(|it| !it.is_empty())).take(MAX_SEGMENTS)
}

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|it| it.eq_ignore_ascii_case(word))
}

pub(super) fn is_number(text: &str) -> bool {
    text.bytes().all(|it| it.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_resource_have_one_key() {
        let own = ResourceId::of_url("h", "/compute/v1/projects/p/regions/r/subnetworks/s:expand");
        for spelling in [
            "https://other.test/v1beta/projects/p/regions/r/subnetworks/s",
            "projects/1234/locations/r/subnetworks/s",
            "/PROJECTS/P/regions/r/subnetworks/S/",
            "regions/r/subnetworks/s",
        ] {
            assert_eq!(
                own.resolve(spelling).unwrap().key(),
                own.key(),
                "{spelling}"
            );
        }
        let elsewhere = own.resolve("projects/q/regions/r/subnetworks/s").unwrap();
        assert_ne!(elsewhere.key(), own.key());
        assert!(own.resolve("application/json").is_none());
    }

    #[test]
    fn a_provider_does_not_stand_between_a_group_and_its_children() {
        let group = ResourceId::of_url("h", "/subscriptions/s/resourceGroups/g");
        let disk = ResourceId::of_url(
            "h",
            "/subscriptions/s/resourcegroups/g/providers/A.B/disks/d",
        );
        assert_eq!(disk.child_key(), group.children_key());
    }
}
