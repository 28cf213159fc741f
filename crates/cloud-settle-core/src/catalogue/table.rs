//! Reading the catalogue's text. A service's lines are parsed when a call first needs them.

use std::collections::{BTreeSet, HashMap};
use std::sync::{LazyLock, OnceLock};

use http::Method;

use super::Route;

type Table = HashMap<&'static str, Service>;

static GENERATED: LazyLock<Table> = LazyLock::new(|| index(include_str!("data/generated.txt")));
static MANUAL: LazyLock<Table> = LazyLock::new(|| index(include_str!("data/manual.txt")));

/// What is known about one method. It is empty for a method of a service that is not known.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Facts {
    manual: &'static str,
    generated: Option<&'static str>,
    of_service: &'static str,
}

impl Facts {
    pub(super) fn of(route: &Route<'_>, method: &Method) -> Self {
        let manual = MANUAL.get(route.service);
        let generated = GENERATED.get(route.service).filter(|service| {
            values(service.facts, "versions").any(|it| has_version(it, route.version))
        });
        Self {
            manual: (manual.and_then(|it| it.find(route, method))).unwrap_or_default(),
            generated: generated.and_then(|it| it.find(route, method)),
            of_service: manual.map_or("", |it| it.facts),
        }
    }

    /// Whether the documents have the method. Of GETs, the catalogue has only the lists.
    pub(crate) fn is_known(&self) -> bool {
        self.generated.is_some()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// The value of a fact, which is empty if it has none.
    pub(crate) fn get(&self, name: &str) -> Option<&'static str> {
        self.all(name).next()
    }

    /// The values of a fact that may be repeated.
    pub(crate) fn all<'n>(&self, name: &'n str) -> impl Iterator<Item = &'static str> + use<'n> {
        let sources = [self.manual, self.generated.unwrap_or(""), self.of_service];
        let mut sources = sources.into_iter();
        let source = sources.find(|it| values(it, name).next().is_some());
        values(source.unwrap_or_default(), name)
    }

    /// These facts without those that hold for the whole service.
    pub(crate) fn own(self) -> Self {
        Self {
            of_service: "",
            ..self
        }
    }
}

fn values<'n>(facts: &'static str, name: &'n str) -> impl Iterator<Item = &'static str> + use<'n> {
    facts.split(' ').filter_map(move |fact| {
        let (found, value) = fact.split_once('=').unwrap_or((fact, ""));
        (found == name).then_some(value)
    })
}

fn has_version(versions: &str, version: &str) -> bool {
    versions.split(',').any(|it| it == version)
}

/// The catalogue's name for a service, if it has that service.
pub(crate) fn service_named(name: &str) -> Option<&'static str> {
    GENERATED.get_key_value(name).map(|(name, _)| *name)
}

/// The services in which some type has an undelete.
pub(crate) fn services_with_undelete() -> impl Iterator<Item = &'static str> {
    static NAMES: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
        let services = GENERATED.iter().chain(&*MANUAL);
        let found = services.filter(|(_, it)| it.paths.iter().any(|it| it.contains(" undelete")));
        found.map(|(name, _)| *name).collect()
    });
    NAMES.iter().copied()
}

/// A service's rows of states. Each has a collection, its state field, and that field's words.
pub(crate) fn states(service: &str) -> impl Iterator<Item = [&'static str; 3]> + use<> {
    let rows = GENERATED.get(service).map_or(&[][..], |it| &it.states);
    rows.iter().filter_map(|row| {
        let mut cells = row.splitn(3, ' ');
        Some([cells.next()?, cells.next()?, cells.next()?])
    })
}

#[derive(Default)]
struct Service {
    facts: &'static str,
    paths: Vec<&'static str>,
    states: Vec<&'static str>,
    root: OnceLock<Node>,
}

fn index(text: &'static str) -> Table {
    let mut services = Vec::<(_, Service)>::new();
    for line in (text.lines()).filter(|it| !it.is_empty() && !it.starts_with('#')) {
        match (services.last_mut(), line.strip_prefix(" =")) {
            (Some((_, service)), Some(row)) => service.states.push(row),
            (Some((_, service)), None) if line.starts_with(' ') => service.paths.push(line),
            _ => {
                let (name, facts) = line.split_once(' ').unwrap_or((line, ""));
                let service = Service {
                    facts,
                    ..Service::default()
                };
                services.push((name, service));
            }
        }
    }
    services.into_iter().collect()
}

impl Service {
    fn find(&self, route: &Route<'_>, method: &Method) -> Option<&'static str> {
        let root = self.root.get_or_init(|| Node::parse(&self.paths));
        let steps: Vec<_> = route.segments().chain(route.verb_with_colon()).collect();
        let ids = steps.len() - usize::from(route.verb().is_some());
        root.find(&steps, ids, &|node| node.facts(method, route.version))
    }
}

/// A path, with the methods at it.
#[derive(Default)]
struct Node {
    /// By their last segment, or by their verb with its colon.
    children: HashMap<&'static str, Node>,
    methods: &'static str,
}

impl Node {
    fn parse(lines: &[&'static str]) -> Self {
        let mut root = Self::default();
        // The parts of the current path, one from each line that it is under.
        let mut parts = Vec::new();
        for line in lines {
            let text = line.trim_start();
            let (part, methods) = text.split_once(' ').unwrap_or((text, ""));
            parts.truncate(line.len() - text.len() - 1);
            parts.push(part);
            let steps = parts.iter().flat_map(|part| {
                let (path, verb) = part.split_at(part.find(':').unwrap_or(part.len()));
                path.split('/').chain([verb]).filter(|it| !it.is_empty())
            });
            let node = steps.fold(&mut root, |node, it| node.children.entry(it).or_default());
            node.methods = methods;
        }
        root
    }

    /// Follows `steps`, of which the first `ids` may be ids. A word is preferred to a wildcard.
    fn find(
        &self,
        steps: &[&str],
        ids: usize,
        facts: &impl Fn(&Self) -> Option<&'static str>,
    ) -> Option<&'static str> {
        let Some(step) = steps.first() else {
            return facts(self);
        };
        let after =
            |child: &Self, taken| child.find(&steps[taken..], ids.saturating_sub(taken), facts);
        let wildcard = |name, most: usize| {
            let child = self.children.get(name)?;
            (1..=ids.min(most)).find_map(|taken| after(child, taken))
        };
        (self.children.get(step).and_then(|child| after(child, 1)))
            .or_else(|| wildcard("*", 1))
            .or_else(|| wildcard("**", MAX_SEGMENTS_IN_ID))
    }

    fn facts(&self, method: &Method, version: &str) -> Option<&'static str> {
        self.methods.split('|').find_map(|entry| {
            let (name, facts) = entry.split_once(' ').unwrap_or((entry, ""));
            let (name, versions) = name.split_once('@').unwrap_or((name, version));
            (name == method && has_version(versions, version)).then_some(facts)
        })
    }
}

/// Firestore nests collections 100 deep, and each level takes two segments.
const MAX_SEGMENTS_IN_ID: usize = 200;

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(node: &Node, path: &str, found: &mut Vec<(String, &'static str)>) {
        let names = node
            .methods
            .split('|')
            .filter_map(|it| it.split(' ').next());
        found.extend(
            names
                .filter(|it| !it.is_empty())
                .map(|it| (path.to_owned(), it)),
        );
        for (step, child) in &node.children {
            let slash = if step.starts_with(':') { "" } else { "/" };
            paths(child, &format!("{path}{slash}{step}"), found);
        }
    }

    /// Each method of a service, as a URL's path and the method's name.
    fn methods(name: &str, service: &Service) -> Vec<(String, Method)> {
        let mut found = Vec::new();
        paths(&Node::parse(&service.paths), "", &mut found);
        let all = values(GENERATED[name].facts, "versions").next().unwrap();
        let example = |(path, entry): (String, &str)| {
            let (method, versions) = entry.split_once('@').unwrap_or((entry, all));
            let version = versions.split(',').next().unwrap();
            let path = path.replace("**", "a/b").replace("/*/*/", "/projects/p/");
            (
                format!("/{version}{}", path.replace('*', "x")),
                method.parse().unwrap(),
            )
        };
        found.into_iter().map(example).collect()
    }

    #[test]
    fn every_row_of_both_files_is_found_as_a_documented_method() {
        for (name, service) in GENERATED.iter().chain(MANUAL.iter()) {
            let host = format!("{name}.googleapis.com");
            for (path, method) in methods(name, service) {
                let is_found = |path: &str| {
                    let facts = Route::parse(&method, &host, path).facts();
                    facts.is_known() || facts.has("undocumented")
                };
                let is_known = is_found(&path) || is_found(&path.replacen("alpha", "v1", 1));
                assert!(is_known, "{method} {host}{path}");
            }
        }
    }

    #[test]
    fn a_manual_fact_replaces_a_generated_one_and_leaves_the_others() {
        let path = "/v1/projects/p/instances/i/users";
        let facts = Route::parse(&Method::POST, "sqladmin.googleapis.com", path).facts();
        assert_eq!(
            (facts.get("id"), facts.get("guess")),
            (Some(""), Some("name"))
        );
        assert!(facts.has("create") && facts.has("merge") && !facts.own().has("merge"));
    }

    #[test]
    fn a_method_is_not_known_in_a_version_that_lacks_it() {
        let is_known = |version| {
            let path = format!("/{version}/projects/p/phoneNumbers/n:undelete");
            let route = Route::parse(&Method::POST, "dialogflow.googleapis.com", &path);
            route.facts().is_known()
        };
        assert_eq!(["v2beta1", "v2", "v9"].map(is_known), [true, false, false]);
    }
}
