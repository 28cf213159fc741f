//! Connects the fake GCP to the engine.

use std::time::Duration;

use http::StatusCode;
use serde_json::json;

use super::fake::GcpFake;
use super::name::Family;
use super::request::GcpRequest;
use super::table::{Gives, Role};
use super::{bigquery, envelope, errors, iam, read, render, write};
use crate::call::{Access, Call, ErrorKind, IdempotencyKey};
use crate::error::{CloudError, Rejection};
use crate::response;
use crate::settings::Settings;
use crate::store::{Key, Operation, Plan, View};
use crate::wire::{Request, Response};

const KEY_LIFETIME: Duration = Duration::from_secs(60 * 60);
const BIGQUERY_KEY_LIFETIME: Duration = Duration::from_secs(15 * 60);

pub(crate) struct GcpCall<'a> {
    request: GcpRequest<'a>,
    fake: &'a mut GcpFake,
}

impl<'a> GcpCall<'a> {
    pub(crate) fn parse(
        http: &'a Request,
        fake: &'a mut GcpFake,
        settings: &'a Settings,
        view: View<'_>,
    ) -> Result<Self, String> {
        let request = GcpRequest::parse(http, fake, settings, view)?;
        Ok(Self { request, fake })
    }

    fn is_write(&self) -> bool {
        self.access() == Access::Write
    }

    /// Whether the test has said that this service honours `requestId` in every method.
    fn was_given_keys(&self) -> bool {
        (self.fake.services_with_request_ids).contains(&self.request.name.service)
    }
}

impl Call for GcpCall<'_> {
    fn access(&self) -> Access {
        match self.request.role() {
            Role::Poll => Access::Poll,
            Role::Get
            | Role::List
            | Role::Lookup
            | Role::Access
            | Role::GetItem
            | Role::GetPolicy
            | Role::TestPermissions
            | Role::UnmodelledRead => Access::Read,
            _ => Access::Write,
        }
    }

    fn subjects(&self) -> Vec<Key> {
        let name = &self.request.name;
        match self.request.role() {
            Role::GetPolicy | Role::SetPolicy => vec![iam::policy_key(name), name.key()],
            Role::Create if !name.is_collection() => vec![name.key(), name.parent().key()],
            _ => vec![name.key()],
        }
    }

    fn idempotency_key(&self) -> Option<IdempotencyKey> {
        let value = self.request.parameter("requestId")?;
        let lifetime = match self.request.name.family {
            Family::BigQuery => BIGQUERY_KEY_LIFETIME,
            _ => KEY_LIFETIME,
        };
        let lifetime = (self.request.method.is_keyed || self.was_given_keys()).then_some(lifetime);
        Some(IdempotencyKey { value, lifetime })
    }

    fn admit(&mut self, now: Duration) -> Result<(), CloudError> {
        self.request.check(self.was_given_keys())?;
        let is_write = self.is_write();
        self.fake.quota.spend(&self.request.name, is_write, now)
    }

    fn read(&self, view: View<'_>) -> Result<Response, Rejection> {
        Ok(response::ok(&read::read(&self.request, self.fake, view)?))
    }

    fn plan(&mut self, view: View<'_>) -> Result<Option<Plan>, Rejection> {
        write::plan(&self.request, self.fake, view)
    }

    fn accepted(&self, operation: &Operation, view: View<'_>) -> Response {
        let (request, resource) = (&self.request, &operation.resource);
        response::ok(&match request.method.gives {
            _ if request.role() == Role::SetPolicy => iam::render(Some(resource), 3),
            Gives::Operation => render::operation(request, operation, view),
            Gives::Resource | Gives::Job => render::resource(request, resource, view),
            Gives::Query => match bigquery::query_response(&request.name, resource) {
                Ok(body) => body,
                Err(error) => return self.refused(&error),
            },
            Gives::Empty | Gives::Nothing => return self.unchanged(view),
        })
    }

    fn unchanged(&self, _view: View<'_>) -> Response {
        let request = &self.request;
        response::ok(&match (request.method.gives, request.name.family) {
            (Gives::Nothing, _) => return response::empty(StatusCode::NO_CONTENT),
            (Gives::Operation, Family::Longrunning) => json!({"done": true}),
            (Gives::Operation, _) => json!({"status": "DONE"}),
            (Gives::Resource, _) if request.sent_resource().is_object() => {
                request.sent_resource().clone()
            }
            _ => json!({}),
        })
    }

    fn refused(&self, error: &CloudError) -> Response {
        envelope::refused(&self.request.name, error)
    }

    fn error(&self, kind: ErrorKind) -> CloudError {
        errors::injected(kind, &self.request.name, self.is_write())
    }
}
