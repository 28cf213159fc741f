//! Resource names, in each family's spelling.

use std::collections::HashMap;
use std::fmt;

use percent_encoding::percent_decode_str;
use url::Url;

use crate::cloud::store::{Key, OperationId};

/// Collections whose members are taken to exist, so that a test need not create them.
const PLACES: [&str; 6] = [
    "projects",
    "folders",
    "organizations",
    "locations",
    "zones",
    "regions",
];
/// Services whose operations are of none of the three families.
const UNSUPPORTED: [&str; 5] = [
    "sqladmin",
    "dns",
    "deploymentmanager",
    "storage",
    "bigquery",
];
const OPERATION_PREFIX: &str = "operation-1700000000000-";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Gke,
    Compute,
    Longrunning,
}

/// Project ids by number, since GKE's links hold the number whatever the request used.
#[derive(Debug, Default)]
pub(super) struct Projects(HashMap<String, String>);

impl Projects {
    pub(super) fn note(&mut self, project: &str) {
        self.0
            .entry(project_number(project))
            .or_insert_with(|| project.to_owned());
    }
}

pub(super) fn project_number(project: &str) -> String {
    if project.bytes().all(|byte| byte.is_ascii_digit()) {
        return project.to_owned();
    }
    let digest = project.bytes().fold(7, |sum: u64, byte| {
        (sum * 131 + u64::from(byte)) % 899_999_999_999
    });
    (100_000_000_000 + digest).to_string()
}

pub(super) fn operation_name(id: OperationId) -> String {
    format!("{OPERATION_PREFIX}{id:08x}")
}

/// A resource or a collection, perhaps with a verb.
#[derive(Clone, Debug)]
pub(super) struct Name {
    pub(super) family: Family,
    pub(super) service: String,
    pub(super) version: String,
    pub(super) segments: Vec<String>,
    pub(super) verb: Option<String>,
}

impl Name {
    pub(super) fn parse(url: &Url, projects: &Projects) -> Result<Self, String> {
        let (service, path) = service_and_path(url)?;
        // A colon further left belongs to an id, as in a domain-scoped project.
        let split = path
            .rsplit_once(':')
            .filter(|(_, verb)| !verb.contains('/'));
        let (path, verb) = split.map_or((path, None), |(path, verb)| (path, Some(verb.to_owned())));
        let mut parts = path.split('/').map(|part| {
            percent_decode_str(part)
                .decode_utf8_lossy()
                .replace('/', "%2F")
        });
        let version = parts
            .next()
            .filter(|word| is_version(word))
            .ok_or("its path starts with no API version")?;
        let family = match service {
            "container" => Family::Gke,
            "compute" => Family::Compute,
            _ => Family::Longrunning,
        };
        let mut name = Self {
            family,
            service: service.to_owned(),
            version,
            segments: parts.collect(),
            verb,
        };
        if name.segments.is_empty() || name.segments.iter().any(String::is_empty) {
            return Err("a segment of its path is empty".to_owned());
        }
        match family {
            Family::Gke => name.respell_for_gke(projects)?,
            Family::Compute => name.respell_for_compute()?,
            Family::Longrunning => {}
        }
        Ok(name)
    }

    fn respell_for_gke(&mut self, projects: &Projects) -> Result<(), String> {
        let words: Vec<_> = self
            .segments
            .iter()
            .step_by(2)
            .map(String::as_str)
            .collect();
        match words[..] {
            ["projects", "locations" | "zones", "clusters" | "operations"]
            | ["projects", "locations" | "zones", "clusters", "nodePools"] => {}
            ["projects", "zones", "clusters", _]
            | ["projects", "zones", "clusters", "nodePools", _]
                if self.is_collection() =>
            {
                self.verb = self.segments.pop();
            }
            _ => return Err("GKE's fake has only clusters, node pools and operations".to_owned()),
        }
        "locations".clone_into(&mut self.segments[2]);
        if let Some(project) = projects.0.get(&self.segments[1]) {
            self.segments[1].clone_from(project);
        }
        Ok(())
    }

    fn respell_for_compute(&mut self) -> Result<(), String> {
        let words: Vec<_> = self.segments.iter().map(String::as_str).collect();
        let rest = match &words[..] {
            ["projects", _, "global", rest @ ..]
            | ["projects", _, "zones" | "regions", _, rest @ ..] => rest.len(),
            _ => 0,
        };
        match rest {
            1 | 2 => {}
            3 => self.verb = self.segments.pop(),
            _ => {
                return Err(
                    "Compute's fake has only zonal, regional and global collections".to_owned(),
                );
            }
        }
        Ok(())
    }

    pub(super) fn key(&self) -> Key {
        format!("{}:{self}", self.service)
    }

    pub(super) fn is_collection(&self) -> bool {
        // Compute's `global` is a scope with no id.
        let global = self.family == Family::Compute
            && self.segments.get(2).is_some_and(|word| word == "global");
        (self.segments.len() % 2 == 1) != global
    }

    pub(super) fn collection(&self) -> &str {
        self.segments
            .iter()
            .nth_back(usize::from(!self.is_collection()))
            .map_or("", String::as_str)
    }

    pub(super) fn id(&self) -> &str {
        self.segments.last().map_or("", String::as_str)
    }

    pub(super) fn project(&self) -> &str {
        self.segments.get(1).map_or("", String::as_str)
    }

    pub(super) fn is_operation(&self) -> bool {
        self.collection() == "operations"
    }

    pub(super) fn operation_id(&self) -> Option<OperationId> {
        OperationId::from_str_radix(self.id().strip_prefix(OPERATION_PREFIX)?, 16).ok()
    }

    pub(super) fn child(&self, id: &str) -> Self {
        let mut child = self.clone();
        child.segments.push(id.replace('/', "%2F"));
        child
    }

    /// The id that a create gives in its query, as in `?instanceId=cache`.
    pub(super) fn id_in_query(&self, url: &Url) -> Option<String> {
        let names_id = |key: &str| {
            (key.ends_with("Id") || key.ends_with("_id"))
                && !matches!(key, "requestId" | "request_id")
        };
        let found = url
            .query_pairs()
            .find(|(key, id)| names_id(key) && !id.is_empty());
        found
            .filter(|_| self.is_collection())
            .map(|(_, id)| id.into_owned())
    }

    /// What must exist for this to, outermost first.
    pub(super) fn ancestors(&self) -> impl Iterator<Item = Self> {
        (2..self.segments.len())
            .step_by(2)
            .filter(|length| {
                self.family != Family::Compute && !PLACES.contains(&&*self.segments[length - 2])
            })
            .map(|length| Self {
                segments: self.segments[..length].to_vec(),
                verb: None,
                ..self.clone()
            })
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.segments.join("/"))
    }
}

fn service_and_path(url: &Url) -> Result<(&str, &str), String> {
    let label = url
        .host_str()
        .and_then(|host| host.split('.').next())
        .unwrap_or_default();
    // A regional host is `{region}-{service}`.
    let service = label.rsplit('-').next().unwrap_or(label);
    let path = url.path().trim_matches('/');
    match (service, path.strip_prefix("compute/")) {
        ("www" | "compute", Some(path)) => Ok(("compute", path)),
        ("www" | "compute", None) => Err("its path does not start with /compute/".to_owned()),
        _ if UNSUPPORTED.contains(&service) => Err(format!("{service} has no fake")),
        _ => Ok((service, path)),
    }
}

fn is_version(word: &str) -> bool {
    matches!(word, "alpha" | "beta") || matches!(word.as_bytes(), [b'v', b'0'..=b'9', ..])
}
