//! The name of a GCP resource, collection or operation.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::LazyLock;

use url::Url;

use super::envelope::camel_case;
use super::table::{Api, Method, Type};
use crate::store::{Change, Key, OperationId, Step};

/// Collections whose members are taken to exist, so that a test need not create them.
pub(super) const PLACES: [&str; 6] = [
    "projects",
    "folders",
    "organizations",
    "locations",
    "zones",
    "regions",
];
const OPERATION_PREFIX: &str = "operation-1700000000000-";

/// Services that share the shape of their paths, operations and errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Gke,
    Compute,
    Sql,
    BigQuery,
    Dns,
    Storage,
    Longrunning,
}

impl Family {
    pub(super) fn of(service: &str) -> Self {
        match service {
            "container" => Self::Gke,
            "compute" | "deploymentmanager" => Self::Compute,
            "sqladmin" => Self::Sql,
            "bigquery" => Self::BigQuery,
            "dns" => Self::Dns,
            "storage" => Self::Storage,
            _ => Self::Longrunning,
        }
    }
}

/// The projects, folders and organisations that requests have named.
#[derive(Debug, Default)]
pub(super) struct Projects {
    /// A link or a name may hold a project's number, whatever the request used.
    ids_by_number: HashMap<String, String>,
    /// Those that a request has named something in. They must exist, although nobody created them.
    in_use: HashSet<String>,
}

impl Projects {
    pub(super) fn note(&mut self, name: &Name) {
        if let [word, id, rest @ ..] = &name.segments[..]
            && PLACES.contains(&&**word)
        {
            if word == "projects" {
                let entry = self.ids_by_number.entry(project_number(id));
                entry.or_insert_with(|| id.clone());
            }
            if !rest.is_empty() {
                self.in_use.insert(format!("{word}/{id}"));
            }
        }
    }

    pub(super) fn id_of(&self, number: &str) -> Option<&String> {
        self.ids_by_number.get(number)
    }

    pub(super) fn is_in_use(&self, name: &Name) -> bool {
        name.service == "cloudresourcemanager" && self.in_use.contains(&name.to_string())
    }
}

/// A twelve-digit number that is always the same for one project.
pub(super) fn project_number(project: &str) -> String {
    if project.bytes().all(|byte| byte.is_ascii_digit()) {
        return project.to_owned();
    }
    let digest = (project.bytes()).fold(7, |sum: u64, byte| {
        (sum * 131 + u64::from(byte)) % 899_999_999_999
    });
    (100_000_000_000 + digest).to_string()
}

pub(super) fn operation_name(id: OperationId) -> String {
    format!("{OPERATION_PREFIX}{id:08x}")
}

pub(super) fn operation_id(name: &str) -> Option<OperationId> {
    OperationId::from_str_radix(name.strip_prefix(OPERATION_PREFIX)?, 16).ok()
}

/// Whether a location is a zone, such as `us-east1-b`, and not a region.
pub(super) fn is_zone(location: &str) -> bool {
    location.matches('-').count() == 2
}

/// `nodePools` as `nodePool`, `addresses` as `address`, and `policies` as `policy`.
pub(super) fn singular(collection: &str) -> String {
    match (
        collection.strip_suffix("ies"),
        collection.strip_suffix("sses"),
    ) {
        (Some(stem), _) => format!("{stem}y"),
        (_, Some(stem)) => format!("{stem}ss"),
        _ => collection
            .strip_suffix('s')
            .unwrap_or(collection)
            .to_owned(),
    }
}

/// A resource or a collection, perhaps with a custom method's verb.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub(super) family: Family,
    pub(super) service: String,
    /// The start of the URL's path, up to the version: `v1` or `compute/beta`.
    pub(super) root: String,
    pub(super) api: Api,
    /// The relative name. There is at least one segment.
    pub(super) segments: Vec<String>,
    /// `None` for a collection.
    pub(super) kind: Option<&'static Type>,
    pub(super) verb: Option<String>,
}

impl Name {
    pub(super) fn new(service: &str, root: &str, api: Api, segments: Vec<String>) -> Self {
        Self {
            family: Family::of(service),
            service: service.to_owned(),
            root: root.to_owned(),
            kind: api.type_at(&segments),
            api,
            segments,
            verb: None,
        }
    }

    pub(crate) fn key(&self) -> Key {
        format!("{}:{self}", self.service)
    }

    /// Whether it names a resource, and neither a collection nor an action.
    pub(crate) fn is_resource(&self) -> bool {
        !self.is_collection() && self.verb.is_none()
    }

    pub(super) fn is_collection(&self) -> bool {
        self.kind.is_none()
    }

    /// The resource's type. What has none gets a type that says nothing.
    pub(super) fn kind(&self) -> &'static Type {
        static UNKNOWN: LazyLock<Type> = LazyLock::new(Type::default);
        self.kind.unwrap_or(&UNKNOWN)
    }

    /// Whether it is a project, a location or the like, which a test need not create.
    pub(super) fn is_place(&self) -> bool {
        // Further down, `zones` may be resources like any other, as a data lake's are.
        self.segments
            .iter()
            .step_by(2)
            .all(|it| PLACES.contains(&&**it))
    }

    pub(super) fn is_aggregated(&self) -> bool {
        self.family == Family::Compute && self.segment(2) == "aggregated"
    }

    pub(super) fn is_cluster(&self) -> bool {
        self.family == Family::Gke && self.collection() == "clusters"
    }

    pub(super) fn has_wildcard(&self) -> bool {
        self.segments.iter().any(|segment| segment == "-")
    }

    pub(super) fn collection(&self) -> &str {
        self.kind
            .map_or(self.id(), |kind| self.segment(kind.collection_index()))
    }

    pub(super) fn singular(&self) -> String {
        singular(self.collection())
    }

    pub(super) fn id(&self) -> &str {
        self.segments.last().map_or("", String::as_str)
    }

    pub(super) fn project(&self) -> &str {
        self.segment(1)
    }

    /// The zone, region or location, if the name has one.
    pub(super) fn location(&self) -> Option<&str> {
        matches!(self.segment(2), "locations" | "zones" | "regions").then(|| self.segment(3))
    }

    /// The region that the name's location is, or is in.
    pub(super) fn region(&self) -> Option<&str> {
        match self.location()? {
            zone if is_zone(zone) => Some(zone.rsplit_once('-')?.0),
            region => Some(region),
        }
    }

    pub(super) fn child(&self, id: &str) -> Self {
        self.with_segments([&self.segments[..], &[id.replace('/', "%2F")]].concat())
    }

    /// The name without its last segment, unless that is its only one.
    pub(super) fn parent(&self) -> Self {
        self.with_segments(self.segments[..(self.segments.len() - 1).max(1)].to_vec())
    }

    /// Another relative name in the same service and API version.
    pub(super) fn with_path(&self, relative_name: &str) -> Self {
        self.with_segments(relative_name.split('/').map(str::to_owned).collect())
    }

    /// The id that a create gives in its query, as in `?instanceId=cache`.
    pub(super) fn id_in_query(&self, url: &Url, method: &Method) -> Option<String> {
        let is_place = |key: &str, place: &str| match place.strip_prefix('?') {
            Some("*") => key.ends_with("Id") && key != "requestId",
            name => name.is_some_and(|name| camel_case(name) == key),
        };
        let (_, id) = url.query_pairs().find(|(key, id)| {
            !id.is_empty()
                && method
                    .id
                    .iter()
                    .any(|place| is_place(&camel_case(key), place))
        })?;
        Some(id.into_owned())
    }

    /// What must exist for this to, outermost first.
    pub(crate) fn ancestors(&self) -> impl Iterator<Item = Self> {
        let outer = (2..self.segments.len())
            .map(|length| self.with_segments(self.segments[..length].to_vec()));
        // `images/family` only looks like an image.
        outer.filter(|it| {
            it.kind().is_created
                && !it.is_place()
                && (it.collection(), it.id()) != ("images", "family")
        })
    }

    /// The outermost parent, such as a node pool's cluster, or else the resource itself.
    pub(super) fn top(&self) -> Self {
        self.ancestors().next().unwrap_or_else(|| self.clone())
    }

    /// A change to this resource.
    pub(super) fn step(&self, change: Change) -> Step {
        let (key, name) = (self.key(), self.to_string().into());
        Step { key, name, change }
    }

    fn segment(&self, index: usize) -> &str {
        self.segments.get(index).map_or("", String::as_str)
    }

    fn with_segments(&self, segments: Vec<String>) -> Self {
        Self::new(&self.service, &self.root, self.api, segments)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.segments.join("/"))
    }
}
