//! Connects the fake Resource Manager to the engine.

use std::time::Duration;

use super::fake::ArmFake;
use super::render::Renderer;
use super::request::{ArmRequest, Route, repeatability_key};
use super::throttle::Bucket;
use super::{errors, keys, operation, providers, read, write};
use crate::call::{Access, Call, ErrorKind, IdempotencyKey};
use crate::error::{CloudError, Rejection};
use crate::response::{self, set_header};
use crate::settings::Settings;
use crate::store::{Key, Operation, Plan, View};
use crate::wire::{Request, Response};

const KEY_LIFETIME: Duration = Duration::from_secs(5 * 60);

pub(crate) struct ArmCall<'a> {
    request: ArmRequest<'a>,
    fake: &'a mut ArmFake,
}

impl<'a> ArmCall<'a> {
    pub(crate) fn parse(
        http: &'a Request,
        fake: &'a mut ArmFake,
        settings: &'a Settings,
    ) -> Result<Self, String> {
        let request = ArmRequest::parse(http, settings)?;
        Ok(Self { request, fake })
    }

    fn renderer<'b>(&'b self, view: View<'b>) -> Renderer<'b> {
        Renderer {
            fake: self.fake,
            view,
        }
    }

    fn bucket(&self) -> Bucket {
        Bucket::of(&self.request.http.method)
    }
}

impl Call for ArmCall<'_> {
    fn access(&self) -> Access {
        match self.request.route {
            Route::Poll(..) => Access::Poll,
            Route::Put
            | Route::Patch
            | Route::Delete
            | Route::Act(_)
            | Route::SetSiteState(_)
            | Route::RegenerateKey
            | Route::RegisterProvider
            | Route::PurgeVault => Access::Write,
            _ => Access::Read,
        }
    }

    fn subjects(&self) -> Vec<Key> {
        let id = &self.request.id;
        let purged = (self.fake.vault_names.key(id.name()))
            .filter(|_| self.request.route == Route::PurgeVault);
        purged.cloned().into_iter().chain([id.key()]).collect()
    }

    fn idempotency_key(&self) -> Option<IdempotencyKey> {
        let value = repeatability_key(self.request.http)?;
        let is_honoured =
            (self.fake.repeatable_types).contains(&self.request.id.kind().to_lowercase());
        let lifetime = is_honoured.then_some(KEY_LIFETIME);
        Some(IdempotencyKey { value, lifetime })
    }

    fn admit(&mut self, now: Duration) -> Result<(), CloudError> {
        let bucket = self.bucket();
        (self.fake.throttle).spend(self.request.id.subscription(), bucket, now)
    }

    fn read(&self, view: View<'_>) -> Result<Response, Rejection> {
        read::read(&self.request, self.renderer(view))
    }

    fn plan(&mut self, view: View<'_>) -> Result<Option<Plan>, Rejection> {
        Ok(write::plan(&self.request, self.fake, view)?)
    }

    fn accepted(&self, operation: &Operation, view: View<'_>) -> Response {
        let id = &self.request.id;
        match (self.request.route, view.get(&id.key())) {
            (Route::RegisterProvider, _) => self.unchanged(view),
            (Route::RegenerateKey, Some(resource)) => response::ok(&keys::list(id, resource, view)),
            _ => operation::accepted(&self.request, operation, self.renderer(view)),
        }
    }

    fn unchanged(&self, view: View<'_>) -> Response {
        match self.request.route {
            Route::RegisterProvider => response::ok(&providers::render(&self.request.id, view)),
            _ => response::empty(http::StatusCode::NO_CONTENT),
        }
    }

    fn refused(&self, error: &CloudError) -> Response {
        errors::refused(error)
    }

    fn error(&self, kind: ErrorKind) -> CloudError {
        errors::injected(kind, &self.request.http.method)
    }

    fn add_headers(&self, response: &mut Response, request_number: u64, now: Duration) {
        const CORRELATION: &str = "x-ms-correlation-request-id";
        let request_id = format!("00000000-0000-4000-9000-{request_number:012x}");
        let correlation = self.request.http.header(CORRELATION);
        set_header(response, "x-ms-request-id", &request_id);
        set_header(response, CORRELATION, correlation.unwrap_or(&request_id));
        let (subscription, bucket) = (self.request.id.subscription(), self.bucket());
        if let Some(left) = self.fake.throttle.remaining(subscription, bucket, now) {
            set_header(response, bucket.header(), left);
        }
    }
}
