//! GCP's settings, and what it keeps outside the store.

use std::collections::{BTreeSet, HashSet};

use url::Url;

use super::name::{Name, Projects};
use super::parse;
use super::quota::Quota;
use super::services::Services;
use crate::timing::Timings;

#[derive(Debug, Default)]
pub(crate) struct GcpFake {
    pub(crate) timings: Timings,
    pub(crate) quota: Quota,
    /// How many operations each GKE cluster runs at a time, if not 1.
    pub(crate) operations_per_cluster: Option<usize>,
    /// The services that the user has given `requestId`, beside those that document it.
    pub(crate) services_with_request_ids: HashSet<String>,
    /// The zones and regions that a list across locations leaves out.
    pub(crate) unreachable: BTreeSet<String>,
    pub(crate) services: Services,
    pub(super) projects: Projects,
    assigned_ids: u64,
}

impl GcpFake {
    /// The name at a URL. A create's URL that has the new id in its query names the new resource.
    pub(crate) fn locate(&self, url: &Url) -> Result<Name, String> {
        let route = |http| parse::route(http, url, &self.projects);
        let (method, name) =
            (route(Some("POST")).or_else(|_| route(Some("GET")))).or_else(|_| route(None))?;
        Ok(match name.id_in_query(url, method) {
            Some(id) => name.child(&id),
            None => name,
        })
    }

    /// A new id, for a create that leaves the id to the server, as a folder's does.
    pub(super) fn assign_id(&mut self) -> String {
        self.assigned_ids += 1;
        (500_000_000_000 + self.assigned_ids).to_string()
    }
}
