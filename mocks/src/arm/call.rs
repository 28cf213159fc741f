//! Understanding a request to Resource Manager, and answering a read.

use std::time::Duration;

use http::Method;
use serde_json::{Value, json};

use super::id::GROUP;
use super::render::{self, Link};
use super::throttle::Bucket;
use super::{Id, write};
use crate::cloud::CloudError;
use crate::cloud::call::{Call, Trouble};
use crate::cloud::json::{self, Reply};
use crate::cloud::store::{Key, Operation, OperationId, Plan, Store};
use crate::cloud::world::World;
use crate::wire::Arrival;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Intent {
    Get,
    List,
    /// An action that only reads, such as `listKeys`.
    Query,
    Poll(Link, OperationId),
    Put,
    Patch,
    Delete,
    Act,
}

pub(crate) struct ArmCall<'a> {
    pub(super) request: &'a Arrival,
    pub(super) id: Id,
    pub(super) intent: Intent,
    pub(super) body: Value,
    pub(super) api_version: String,
}

impl<'a> ArmCall<'a> {
    pub(crate) fn parse(request: &'a Arrival) -> Result<Self, String> {
        let api_version = request
            .query("api-version")
            .ok_or("it has no api-version")?;
        let id = Id::parse(request.url.path())?;
        let intent =
            intent(&request.method, &id).ok_or("Resource Manager's fake has no such route")?;
        Ok(Self {
            request,
            id,
            intent,
            body: json::object(&request.body)?,
            api_version,
        })
    }

    fn bucket(&self) -> (Option<&str>, Bucket) {
        let bucket = match self.request.method {
            Method::GET => Bucket::Reads,
            Method::DELETE => Bucket::Deletes,
            _ => Bucket::Writes,
        };
        (self.id.subscription(), bucket)
    }

    pub(super) fn check_parents(&self, store: &Store) -> Result<(), CloudError> {
        match self
            .id
            .ancestors()
            .find(|parent| store.get(&parent.key()).is_none())
        {
            None => Ok(()),
            Some(group) if group.is(GROUP) => Err(not_found(&group)),
            Some(parent) => {
                let message = format!(
                    "The nested resource has no parent: '{}' was not found.",
                    parent.name()
                );
                Err(CloudError::new(404, "ParentResourceNotFound", message))
            }
        }
    }

    fn list(&self, store: &Store) -> Result<Reply, CloudError> {
        if self.id.is_resource() && store.get(&self.id.key()).is_none() {
            return Err(not_found(&self.id));
        }
        let collection = format!(
            "{}/{}",
            self.id.key(),
            self.id.tail().unwrap_or_default().to_lowercase()
        );
        let members: Vec<_> = store
            .members(&collection)
            .map(|one| render::resource(one, store))
            .collect();
        Ok(json::ok(&json!({"value": members})))
    }
}

fn intent(method: &Method, id: &Id) -> Option<Intent> {
    let in_group = id.lineage().next().is_some_and(|outer| outer.is(GROUP));
    Some(
        match (method.as_str(), id.tail().map(str::to_lowercase).as_deref()) {
            ("GET", Some("resourcegroups")) if id.subscription().is_some() => Intent::List,
            // A list across types or groups would come back empty here, which would be a lie.
            ("GET", Some(_)) if in_group && !(id.is(GROUP) && id.is_resource()) => Intent::List,
            _ if !id.is_resource() => return None,
            ("GET", None) => Link::of(id).map_or(Intent::Get, |(link, id)| Intent::Poll(link, id)),
            ("PUT", None) => Intent::Put,
            ("PATCH", None) => Intent::Patch,
            ("DELETE", None) => Intent::Delete,
            ("POST", Some(action)) if action.starts_with("list") => Intent::Query,
            ("POST", Some(_)) => Intent::Act,
            _ => return None,
        },
    )
}

pub(super) fn not_found(id: &Id) -> CloudError {
    let name = id.name();
    if id.is(GROUP) {
        CloudError::new(
            404,
            "ResourceGroupNotFound",
            format!("Resource group '{name}' could not be found."),
        )
    } else {
        CloudError::new(
            404,
            "ResourceNotFound",
            format!("The Resource '{}/{name}' was not found.", id.kind()),
        )
    }
}

impl Call for ArmCall<'_> {
    fn is_write(&self) -> bool {
        matches!(
            self.intent,
            Intent::Put | Intent::Patch | Intent::Delete | Intent::Act
        )
    }

    fn is_poll(&self) -> bool {
        matches!(self.intent, Intent::Poll(..))
    }

    fn subjects(&self) -> Vec<Key> {
        vec![self.id.key()]
    }

    fn idempotency_key(&self) -> Option<String> {
        let header = |name| self.request.header(name);
        let repeatable = header("repeatability-first-sent").and(header("repeatability-request-id"));
        repeatable.or(header("operation-id")).map(str::to_owned)
    }

    fn admit(&self, world: &mut World) -> Result<(), CloudError> {
        let (subscription, bucket) = self.bucket();
        world
            .arm
            .throttle
            .spend(subscription, bucket, world.store.now())
    }

    fn read(&self, store: &Store) -> Result<Reply, CloudError> {
        if let Intent::Poll(link, id) = self.intent {
            let operation = store
                .operation(id)
                .filter(|operation| operation.plan.key.starts_with('/'));
            return Ok(render::poll(
                self,
                link,
                operation.ok_or_else(|| not_found(&self.id))?,
                store,
            ));
        }
        self.check_parents(store)?;
        if self.intent == Intent::List {
            return self.list(store);
        }
        let resource = store
            .get(&self.id.key())
            .ok_or_else(|| not_found(&self.id))?;
        Ok(match self.intent {
            Intent::Query => json::ok(&json!({})),
            _ => render::read(resource, store),
        })
    }

    fn plan(&self, world: &mut World) -> Result<Option<Plan>, CloudError> {
        write::plan(self, world)
    }

    fn accepted(&self, operation: &Operation, store: &Store) -> Reply {
        render::accepted(self, operation, store)
    }

    fn refused(&self, error: &CloudError) -> Reply {
        render::refused(error)
    }

    fn word(&self, trouble: Trouble) -> CloudError {
        match trouble {
            Trouble::TokenExpired => CloudError::new(
                401,
                "ExpiredAuthenticationToken",
                "The access token has expired.",
            ),
            Trouble::Throttled => self.bucket().1.exhausted(Duration::from_secs(5)),
            Trouble::Busy => write::busy(None),
            Trouble::Lasting => CloudError::new(
                409,
                "AllocationFailed",
                "Allocation failed: the region lacks capacity.",
            ),
            Trouble::Outage(status) => {
                let code = match status {
                    502 => "BadGateway",
                    503 => "ServerTimeout",
                    504 => "GatewayTimeout",
                    _ => "InternalServerError",
                };
                CloudError::new(
                    status,
                    code,
                    "The resource provider gave no usable response.",
                )
            }
        }
    }

    fn stamp(&self, reply: &mut Reply, world: &World) {
        let request_id = format!("00000000-0000-4000-9000-{:012x}", world.book.requests);
        json::set_header(reply, "x-ms-request-id", &request_id);
        let correlation = self.request.header("x-ms-correlation-request-id");
        json::set_header(
            reply,
            "x-ms-correlation-request-id",
            correlation.unwrap_or(&request_id),
        );
        let (subscription, bucket) = self.bucket();
        if let Some(left) = world
            .arm
            .throttle
            .remaining(subscription, bucket, world.store.now())
        {
            json::set_header(reply, bucket.header(), left);
        }
    }
}
