//! Resource ids, and the hosts that serve them.

use std::fmt;

use percent_encoding::percent_decode_str;
use url::Url;

use super::table;
use crate::limits;
use crate::store::{Change, Key, Step};

const HOSTS: [&str; 3] = [
    "management.azure.com",
    "management.usgovcloudapi.net",
    "management.chinacloudapi.cn",
];

pub(super) const GROUP: &str = "Microsoft.Resources/resourceGroups";

pub(crate) fn serves(url: &Url) -> bool {
    url.host_str().is_some_and(|host| HOSTS.contains(&host))
}

/// A path that Resource Manager can route: a resource, perhaps with one more word after it.
#[derive(Clone, Debug)]
pub(crate) struct Id {
    segments: Vec<String>,
    /// The group and each resource on the way down.
    levels: Vec<Level>,
    /// An action or a collection.
    tail: Option<String>,
}

#[derive(Clone, Debug)]
struct Level {
    /// How many segments its id has.
    length: usize,
    kind: String,
}

impl Id {
    /// From an id or a URL that a test wrote.
    pub(crate) fn named(name: &str) -> Result<Self, String> {
        let id = match Url::parse(name) {
            Ok(url) if serves(&url) => Self::parse(url.path())?,
            Err(_) if name.starts_with('/') => Self::parse(name.split('?').next().unwrap_or(name))?,
            _ => return Err("it is neither an ARM id nor a URL of either cloud".to_owned()),
        };
        if id.is_resource() {
            Ok(id)
        } else {
            Err("it ends at neither a group nor a resource".to_owned())
        }
    }

    pub(super) fn parse(path: &str) -> Result<Self, String> {
        limits::check_path(path)?;
        let decode = |segment| percent_decode_str(segment).decode_utf8_lossy().into_owned();
        let mut segments: Vec<String> = path.trim_matches('/').split('/').map(decode).collect();
        if segments
            .iter()
            .any(|segment| segment.is_empty() || segment.contains('/'))
        {
            return Err("a segment of its path is empty or holds a slash".to_owned());
        }
        let tail = if segments.len() % 2 == 1 {
            segments.pop()
        } else {
            None
        };
        Ok(Self {
            levels: levels(&segments)?,
            segments,
            tail,
        })
    }

    /// The resource's key. The tail is no part of it.
    pub(crate) fn key(&self) -> Key {
        self.to_string().to_lowercase()
    }

    pub(crate) fn tail(&self) -> Option<&str> {
        self.tail.as_deref()
    }

    /// Whether the path, without its tail, ends at a group or a resource.
    pub(super) fn is_resource(&self) -> bool {
        self.levels
            .last()
            .is_some_and(|level| level.length == self.segments.len())
    }

    pub(super) fn name(&self) -> &str {
        self.segments.last().map_or("", String::as_str)
    }

    pub(super) fn kind(&self) -> &str {
        self.levels.last().map_or("", |level| &level.kind)
    }

    pub(super) fn is(&self, kind: &str) -> bool {
        self.kind().eq_ignore_ascii_case(kind)
    }

    pub(super) fn subscription(&self) -> Option<&str> {
        match &self.segments[..] {
            [word, id, ..] if word.eq_ignore_ascii_case("subscriptions") => Some(id),
            _ => None,
        }
    }

    /// The provider's namespace, such as `Microsoft.Network`.
    pub(super) fn namespace(&self) -> &str {
        self.kind().split('/').next().unwrap_or_default()
    }

    pub(super) fn is_in(&self, namespace: &str) -> bool {
        self.namespace().eq_ignore_ascii_case(namespace)
    }

    /// Whether it is a group of a web app's settings, such as `config/appsettings`.
    pub(super) fn is_site_config(&self) -> bool {
        self.is("Microsoft.Web/sites/config") || self.is("Microsoft.Web/sites/slots/config")
    }

    /// Whether the path, without its tail, is `/subscriptions/{id}`.
    pub(super) fn is_subscription(&self) -> bool {
        self.segments.len() == 2 && self.subscription().is_some()
    }

    /// The namespace, if the path without its tail is `/subscriptions/{id}/providers/{namespace}`.
    pub(super) fn provider(&self) -> Option<&str> {
        match &self.segments[..] {
            [_, _, word, namespace] if word.eq_ignore_ascii_case("providers") => {
                self.subscription().and(Some(namespace))
            }
            _ => None,
        }
    }

    /// Whether it is attached to another resource or scope, as a role assignment or a lock is.
    pub(super) fn is_extension(&self) -> bool {
        let words = self.segments.iter().step_by(2);
        let providers = words.filter(|word| word.eq_ignore_ascii_case("providers"));
        providers.count() > 1 || self.is_in("Microsoft.Authorization")
    }

    /// The id of a child, unless `name` cannot be a segment of an id.
    pub(super) fn child(&self, collection: &str, name: &str) -> Option<Self> {
        let is_valid = !name.is_empty() && !name.contains(['/', '%']);
        let path = is_valid.then(|| format!("{self}/{collection}/{name}"))?;
        Self::parse(&path).ok()
    }

    /// A change to this resource.
    pub(super) fn step(&self, change: Change) -> Step {
        Step {
            key: self.key(),
            name: self.to_string().into(),
            change,
        }
    }

    /// The group and the resources on this path, outermost first.
    pub(super) fn lineage(&self) -> impl Iterator<Item = Self> {
        self.levels.iter().enumerate().map(|(index, level)| Self {
            segments: self.segments[..level.length].to_vec(),
            levels: self.levels[..=index].to_vec(),
            tail: None,
        })
    }

    /// What must exist for this to, outermost first.
    pub(crate) fn ancestors(&self) -> impl Iterator<Item = Self> {
        self.lineage().filter(|outer| {
            outer.segments.len() < self.segments.len() && table::must_be_created(outer)
        })
    }

    /// The segments from the last provider's namespace to the tail, in lower case.
    pub(super) fn path_from_provider(&self) -> Vec<String> {
        let mut pairs = self.segments.chunks(2);
        let last = pairs.rposition(|pair| pair[0].eq_ignore_ascii_case("providers"));
        let segments = last.map(|index| self.segments[2 * index + 1..].iter().chain(&self.tail));
        segments
            .into_iter()
            .flatten()
            .map(|it| it.to_lowercase())
            .collect()
    }

    /// The same path without its tail.
    pub(super) fn without_tail(&self) -> Self {
        Self {
            tail: None,
            ..self.clone()
        }
    }

    /// The outermost resource that is not a group, or else the group.
    pub(super) fn top(&self) -> Self {
        self.lineage()
            .find(|outer| !outer.is(GROUP))
            .unwrap_or_else(|| self.clone())
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.segments
            .iter()
            .try_for_each(|segment| write!(f, "/{segment}"))
    }
}

fn levels(segments: &[String]) -> Result<Vec<Level>, String> {
    let mut levels = Vec::new();
    let mut kind: Option<String> = None;
    for (index, pair) in segments.chunks_exact(2).enumerate() {
        let (word, length) = (&pair[0], 2 * index + 2);
        match (word.to_lowercase().as_str(), index, &mut kind) {
            ("subscriptions", 0, _) => {}
            ("resourcegroups", 1, None) => levels.push(Level {
                length,
                kind: GROUP.to_owned(),
            }),
            ("providers", ..) => kind = Some(pair[1].clone()),
            (_, _, Some(kind)) => {
                *kind = format!("{kind}/{word}");
                levels.push(Level {
                    length,
                    kind: kind.clone(),
                });
            }
            _ => {
                return Err(format!(
                    "{word:?} has no place at that point of a resource id"
                ));
            }
        }
    }
    Ok(levels)
}
