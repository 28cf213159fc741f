//! The methods and types of Google's APIs, as their discovery documents give them.
//!
//! `methods.txt` starts each service with a line that lists its roots. A root is the start of a
//! URL's path, up to the version: `v1` or `compute/beta`. Each further line is a [`Method`] or a
//! [`Type`]:
//!
//! ```text
//! POST v1,v1beta1 projects/*/locations/*/instances create gives=operation id=?instanceId
//! type * projects/*/locations/*/instances/* is=created name=whole shows=createTime
//! ```
//!
//! The columns are the HTTP method, the roots (`*` for all), the path and, for a method, its role.
//! In a path, `*` is one id and `**` is an id that may have slashes.

mod convention;
mod rows;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{LazyLock, OnceLock};

pub(super) use rows::{Gives, Method, Naming, Role, Type, Words};

use self::rows::Pattern;

const TABLE: &str = include_str!("methods.txt");

static SERVICES: LazyLock<BTreeMap<&str, Service>> = LazyLock::new(|| {
    let sections = TABLE.split("\nservice ").skip(1);
    sections.filter_map(Service::new).collect()
});

struct Service {
    roots: Vec<&'static str>,
    text: &'static str,
    /// Parsed on first use, since a test meets only a few services.
    rows: OnceLock<Rows>,
}

#[derive(Default)]
struct Rows {
    methods: Vec<Method>,
    types: Vec<Type>,
}

impl Service {
    fn new(section: &'static str) -> Option<(&'static str, Self)> {
        let (heading, text) = section.split_once('\n')?;
        let mut words = heading.split_whitespace();
        let name = words.next()?;
        let (roots, rows) = (words.collect(), OnceLock::new());
        Some((name, Self { roots, text, rows }))
    }

    /// The version at `root`, or else a version with the same number, such as `v1` for `v1beta9`.
    fn api(&'static self, root: &str) -> Option<Api> {
        fn major(root: &str) -> Option<&str> {
            root.get(..=root.find(|it: char| it.is_ascii_digit())?)
        }
        let alike = || {
            // Identity Platform serves `v2` at `admin/v2` too.
            let wanted = major(root.trim_start_matches("admin/"))?;
            self.roots.iter().find(|it| major(it) == Some(wanted))
        };
        Some(Api {
            root: self.roots.iter().find(|it| **it == root).or_else(alike)?,
            rows: self.rows.get_or_init(|| Rows::parse(self.text)),
        })
    }
}

impl Rows {
    fn parse(text: &'static str) -> Self {
        let (types, methods): (Vec<_>, Vec<_>) =
            text.lines().partition(|it| it.starts_with("type "));
        Self {
            methods: methods.into_iter().filter_map(Method::parse).collect(),
            types: types.into_iter().filter_map(Type::parse).collect(),
        }
    }
}

/// One version of one service.
#[derive(Clone, Copy)]
pub(super) struct Api {
    rows: &'static Rows,
    root: &'static str,
}

impl fmt::Debug for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.root)
    }
}

/// A method, and a path that it matches.
pub(super) struct Match {
    pub(super) method: &'static Method,
    /// The path, with one segment for each of the method's.
    pub(super) segments: Vec<String>,
}

impl Api {
    /// `None` if no document describes this service or this version of it.
    pub(super) fn documented(service: &str, root: &str) -> Option<Self> {
        SERVICES.get(service)?.api(root)
    }

    /// An API that follows Google's design guide, for a service that has no document.
    pub(super) fn conventional() -> Self {
        static ROWS: LazyLock<Rows> = LazyLock::new(|| Rows::parse(convention::rows().leak()));
        Self {
            rows: &ROWS,
            root: "",
        }
    }

    /// The method at a path and a custom verb. With no HTTP method given, any will do.
    pub(super) fn method(
        self,
        http: Option<&str>,
        segments: &[String],
        verb: Option<&str>,
    ) -> Option<Match> {
        let methods = self.rows.methods.iter();
        let methods = methods.filter(|it| http.is_none_or(|http| it.http == http));
        let method = self.closest(methods, |it| &it.pattern, segments, verb)?;
        let segments = method.pattern.grouped(segments);
        Some(Match { method, segments })
    }

    pub(super) fn type_at(self, segments: &[String]) -> Option<&'static Type> {
        let types = self.rows.types.iter();
        let types = types.filter(|it| it.pattern.segments.len() == segments.len());
        self.closest(types, |it| &it.pattern, segments, None)
    }

    /// How many leading segments of a resource's name the names of its operations start with.
    pub(super) fn operation_scope(self, segments: &[String]) -> Option<usize> {
        let polls = self.rows.methods.iter().filter(|it| it.role == Role::Poll);
        let lengths = polls.filter_map(|poll| {
            let (scope, _) = poll.pattern.segments.split_last_chunk::<2>()?;
            let mut pairs = scope.iter().zip(segments.get(..scope.len())?);
            let is_prefix = pairs.all(|(wanted, own)| *wanted == "*" || wanted == own);
            (is_prefix && poll.pattern.is_in(self.root)).then_some(scope.len())
        });
        // A location comes first, then the shortest other scope, then none at all.
        lengths.min_by_key(|&length| (length != 4, length == 0, length))
    }

    fn closest<T>(
        self,
        rows: impl Iterator<Item = &'static T>,
        pattern: fn(&T) -> &Pattern,
        segments: &[String],
        verb: Option<&str>,
    ) -> Option<&'static T> {
        rows.filter(|it| pattern(it).matches(segments, verb) && pattern(it).is_in(self.root))
            .max_by_key(|it| pattern(it).precision())
    }
}

/// The services that have a type of resource at this path.
#[cfg(feature = "server")]
pub(super) fn services_with(root: &str, segments: &[String]) -> Vec<&'static str> {
    let has_type = |service: &'static Service| {
        service.roots.contains(&root)
            && service
                .api(root)
                .is_some_and(|api| api.type_at(segments).is_some())
    };
    SERVICES
        .iter()
        .filter(|(_, it)| has_type(it))
        .map(|(name, _)| *name)
        .collect()
}

#[cfg(test)]
#[test]
fn every_line_of_the_table_is_understood() {
    let texts = SERVICES.values().map(|it| it.text);
    for text in texts.chain([&*convention::rows().leak()]) {
        let rows = Rows::parse(text);
        assert_eq!(rows.methods.len() + rows.types.len(), text.lines().count());
    }
}
