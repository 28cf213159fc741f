//! Sets up the fake GCP.

use std::sync::Arc;

use serde_json::Value;

use super::operations::GcpOperations;
use crate::engine::{Shared, Target};
use crate::gcp::Name;
use crate::timing::{Resources, Selector};

/// Sets up the fake GCP of a [`FakeCloud`](crate::FakeCloud).
///
/// It serves every Cloud API on `*.googleapis.com` from a table that is made from Google's
/// discovery documents. A method takes the parameters that its document lists, and answers at once
/// or with an operation as that says. A service with no document is taken to follow Google's design
/// guide. The crate's README has the details.
///
/// ```
#[doc = include_str!("../doctest_prelude.txt")]
/// let pool = "https://container.googleapis.com/v1/projects/p/locations/l/clusters/c/nodePools/a";
/// cloud.gcp().has(pool, json!({"initialNodeCount": 3}));
///
/// let operation = send(&cloud, "DELETE", pool, json!(null)).await;
/// assert_eq!(operation.body()["operationType"], "DELETE_NODE_POOL");
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Gcp {
    cloud: Arc<Shared>,
}

impl Gcp {
    pub(super) fn new(cloud: Arc<Shared>) -> Self {
        Self { cloud }
    }

    /// Makes the resource at this URL exist, and any missing parent too. The ledger sees no write.
    ///
    /// # Panics
    ///
    /// If `url` is not that of a resource under `googleapis.com`.
    #[track_caller]
    pub fn has(&self, url: &str, json: Value) -> &Self {
        self.seed(url, Target::Gcp, json)
    }

    /// Sets the IAM policy of the resource at this URL, which it makes exist if need be.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let project = "https://cloudresourcemanager.googleapis.com/v3/projects/p";
    /// let owners = json!([{"role": "roles/owner", "members": ["user:a@example.com"]}]);
    /// cloud.gcp().has_iam_policy(project, json!({"bindings": owners}));
    ///
    /// let read = send(&cloud, "POST", &format!("{project}:getIamPolicy"), json!({})).await;
    /// assert_eq!(read.body()["bindings"], owners);
    /// assert_eq!(cloud.gcp().iam_policy(project).unwrap()["bindings"], owners);
    /// # }
    /// ```
    #[track_caller]
    pub fn has_iam_policy(&self, url: &str, policy: Value) -> &Self {
        self.seed(url, Target::IamPolicy, policy)
    }

    /// The true IAM policy of a resource, or `None` if the resource is absent.
    ///
    /// It always has a `bindings` array, with every condition, and has no `etag` or `version`.
    #[track_caller]
    pub fn iam_policy(&self, url: &str) -> Option<Value> {
        let target = Target::IamPolicy(self.parse(url));
        self.cloud.lock().json(&target)
    }

    /// The operations of every collection that has no setting of its own.
    ///
    /// A method that returns no operation answers at once, whatever is set.
    pub fn operations(&self) -> GcpOperations {
        self.select(Selector::Operations(Resources::All))
    }

    /// The operations of one collection, such as `nodePools` or `instances`, in any service.
    pub fn operations_on(&self, collection: &str) -> GcpOperations {
        self.select(Selector::Operations(Resources::of_kind(collection)))
    }

    /// Only the deletes of one collection.
    pub fn deletes_of(&self, collection: &str) -> GcpOperations {
        self.select(Selector::Deletes(Resources::of_kind(collection)))
    }

    /// The operations of one resource, which need not exist yet.
    #[track_caller]
    pub fn operations_on_resource(&self, url: &str) -> GcpOperations {
        self.select(Selector::Operations(Resources::One(self.parse(url).key())))
    }

    /// Only the deletes of one resource.
    #[track_caller]
    pub fn deletes_of_resource(&self, url: &str) -> GcpOperations {
        self.select(Selector::Deletes(Resources::One(self.parse(url).key())))
    }

    /// How many node pool operations each GKE cluster runs at a time. The default is 1.
    ///
    /// At 1, a further write gets 400 `FAILED_PRECONDITION` with the blocker's name. Above that it
    /// gets 429 "Too many operations". An operation on the cluster itself always runs alone.
    ///
    /// # Panics
    ///
    /// If `operations` is 0.
    #[track_caller]
    pub fn clusters_allow(&self, operations: usize) -> &Self {
        assert!(operations > 0, "a cluster allows at least one operation");
        self.cloud.lock().fakes.gcp.operations_per_cluster = Some(operations);
        self
    }

    /// Gives each project this many reads, and as many writes, of each service in each minute.
    ///
    /// Beyond that Compute and BigQuery answer 403 `rateLimitExceeded`, and the others 429
    /// `RESOURCE_EXHAUSTED`.
    pub fn quota_per_minute(&self, requests: u64) -> &Self {
        self.cloud.lock().fakes.gcp.quota.per_minute = Some(requests);
        self
    }

    /// Makes every method of a service, such as `redis`, take `requestId` and honour it for an hour.
    ///
    /// By default only the methods that document it do.
    pub fn honours_request_ids(&self, service: &str) -> &Self {
        let services = &mut self.cloud.lock().fakes.gcp.services_with_request_ids;
        services.insert(service.to_owned());
        self
    }

    /// Makes lists across locations leave out these zones or regions. An empty slice undoes it.
    ///
    /// The last page reports them: in `unreachable`, in Compute's `unreachables`, or in GKE's
    /// `missingZones`.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// cloud.gcp().cannot_reach(["us-east1"]);
    ///
    /// let everywhere = "https://redis.googleapis.com/v1/projects/p/locations/-/instances";
    /// let page = send(&cloud, "GET", everywhere, json!(null)).await;
    /// assert_eq!(page.body()["unreachable"], json!(["projects/p/locations/us-east1"]));
    /// # }
    /// ```
    pub fn cannot_reach(&self, locations: impl IntoIterator<Item = impl Into<String>>) -> &Self {
        self.cloud.lock().fakes.gcp.unreachable = locations.into_iter().map(Into::into).collect();
        self
    }

    fn select(&self, selector: Selector) -> GcpOperations {
        let cloud = self.cloud.clone();
        GcpOperations { cloud, selector }
    }

    #[track_caller]
    fn seed(&self, url: &str, target: fn(Name) -> Target, json: Value) -> &Self {
        let target = target(self.parse(url));
        if let Err(why) = self.cloud.lock().seed(&target, json) {
            panic!("{url:?} {why}");
        }
        self
    }

    #[track_caller]
    fn parse(&self, url: &str) -> Name {
        match self.cloud.lock().target(url) {
            Target::Gcp(name) => name,
            _ => panic!("{url:?} names no resource: it is not under googleapis.com"),
        }
    }
}
