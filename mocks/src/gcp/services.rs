//! Tells which service a path belongs to, for a request on a local port that does not say.

use std::collections::HashMap;

use super::name::{Name, PLACES};

/// The service of each shape of path that a test has seeded a resource for.
#[derive(Debug, Default)]
pub(crate) struct Services(HashMap<String, String>);

impl Services {
    pub(crate) fn note(&mut self, name: &Name) {
        // A longer root has the service's name in it.
        if !name.root.contains('/') {
            self.0
                .insert(shape(&name.segments).join("/"), name.service.clone());
        }
    }

    /// The service that serves `path`, such as `container` for `/v1/projects/p/zones/z/clusters`.
    #[cfg(feature = "server")]
    pub(crate) fn of_path<'a>(
        &'a self,
        path: &'a str,
        view: crate::store::View<'a>,
    ) -> Result<&'a str, String> {
        const UNKNOWN: &str = "no service has a path of this shape";
        if let Some(service) = super::parse::service_in_path(path) {
            return Ok(service);
        }
        let parts = path.trim_matches('/').split_once('/');
        let (root, rest) = parts
            .filter(|(root, _)| super::parse::is_version(root))
            .ok_or(UNKNOWN)?;
        let segments = rest.split('/').filter_map(|it| it.split(':').next());
        let segments: Vec<_> = segments.map(str::to_owned).collect();
        // Many services keep operations at the same path, but an operation's id is unique.
        let operation = segments
            .last()
            .and_then(|id| view.operation(super::name::operation_id(id)?));
        let service = operation.and_then(|it| Some(it.target().key.split_once(':')?.0));
        // The keys of Azure's resources start with something other than a service's name.
        let service = service.filter(|it| it.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        let shape = shape(&segments);
        let seeded = || self.0.get(&shape.join("/")).map(String::as_str);
        if let Some(service) = service.or_else(seeded).or_else(|| usual_service(&shape)) {
            return Ok(service);
        }
        let resource: Vec<_> = shape
            .iter()
            .flat_map(|it| [(*it).to_owned(), "id".to_owned()])
            .collect();
        match (
            &super::table::services_with(root, &resource)[..],
            &shape[..],
        ) {
            ([only], _) => Ok(only),
            (_, ["projects", "locations", _]) => Ok("other"),
            ([], _) => Err(UNKNOWN.to_owned()),
            (several, _) => Err(format!(
                "it could be for {}; name one in the Host header or start the path with /SERVICE.googleapis.com",
                several.join(" or ")
            )),
        }
    }
}

/// The collections of a path, up to the first that is not a project, a location or the like.
fn shape(segments: &[String]) -> Vec<&str> {
    let mut collections = Vec::new();
    for collection in segments.iter().step_by(2).map(String::as_str) {
        collections.push(collection);
        if !PLACES.contains(&collection) {
            break;
        }
    }
    collections
}

/// The service that is meant by a shape that several share.
#[cfg(feature = "server")]
fn usual_service(shape: &[&str]) -> Option<&'static str> {
    Some(match shape {
        ["projects", "locations" | "zones", "clusters" | "operations"] => "container",
        ["projects", "locations", "instances"] => "redis",
        ["projects", "instances" | "operations"] => "sqladmin",
        ["projects" | "folders" | "organizations" | "operations"] => "cloudresourcemanager",
        ["projects", "topics" | "subscriptions"] => "pubsub",
        [
            ..,
            "roles" | "serviceAccounts" | "workloadIdentityPools" | "workforcePools",
        ] => "iam",
        _ => return None,
    })
}
