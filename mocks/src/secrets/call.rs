//! Connects the fake data plane to the engine.

use std::time::Duration;

use http::StatusCode;
use serde_json::json;

use super::fake::SecretFake;
use super::name::vault_and_domain;
use super::read::Reader;
use super::request::{SecretRequest, SecretRoute};
use super::write;
use crate::call::{Access, Call, ErrorKind, IdempotencyKey};
use crate::error::{CloudError, Rejection};
use crate::json::merged;
use crate::settings::Settings;
use crate::store::{Key, Operation, Plan, View};
use crate::wire::{Request, Response};
use crate::{arm, response};

const AUTHORITY: &str = "https://login.microsoftonline.com/00000000-0000-0000-0000-000000000000";

pub(crate) struct SecretCall<'a> {
    request: SecretRequest<'a>,
    fake: &'a mut SecretFake,
    arm: &'a arm::ArmFake,
    settings: &'a Settings,
}

impl<'a> SecretCall<'a> {
    pub(crate) fn parse(
        http: &'a Request,
        fake: &'a mut SecretFake,
        arm: &'a arm::ArmFake,
        settings: &'a Settings,
    ) -> Result<Self, String> {
        let request = SecretRequest::parse(http)?;
        Ok(Self {
            request,
            fake,
            arm,
            settings,
        })
    }

    fn reader<'b>(&'b self, view: View<'b>) -> Reader<'b> {
        Reader {
            request: &self.request,
            vault: self
                .arm
                .soft_delete_of_vault(&self.request.name.vault, view),
            view,
        }
    }
}

impl Call for SecretCall<'_> {
    fn access(&self) -> Access {
        match self.request.route {
            SecretRoute::Set | SecretRoute::Delete | SecretRoute::Recover | SecretRoute::Purge => {
                Access::Write
            }
            _ => Access::Read,
        }
    }

    fn subjects(&self) -> Vec<Key> {
        vec![self.request.name.key()]
    }

    fn idempotency_key(&self) -> Option<IdempotencyKey> {
        let value = arm::repeatability_key(self.request.http)?;
        Some(IdempotencyKey {
            value,
            lifetime: None,
        })
    }

    fn admit(&mut self, _now: Duration) -> Result<(), CloudError> {
        let http = self.request.http;
        // The SDKs ask for the challenge by sending their first request with no token and no body.
        let asks_for_challenge = self.request.route == SecretRoute::Set && http.body.is_empty();
        if http.header("authorization").is_none()
            && (self.fake.requires_token || asks_for_challenge)
        {
            let message = "AKV10000: Request is missing a Bearer or PoP token.";
            return Err(CloudError::new(401, "Unauthorized", message));
        }
        Ok(())
    }

    fn read(&self, view: View<'_>) -> Result<Response, Rejection> {
        let body = match self.request.route {
            SecretRoute::Get | SecretRoute::GetDeleted => self.reader(view).get(),
            _ => self.reader(view).list(self.settings),
        };
        Ok(response::ok(&body?))
    }

    fn plan(&mut self, view: View<'_>) -> Result<Option<Plan>, Rejection> {
        let vault = self.reader(view).vault;
        Ok(Some(write::plan(&self.request, self.fake, vault, view)?))
    }

    fn accepted(&self, operation: &Operation, view: View<'_>) -> Response {
        let (reader, secret) = (self.reader(view), &operation.resource);
        response::ok(&match self.request.route {
            SecretRoute::Purge => return response::empty(StatusCode::NO_CONTENT),
            SecretRoute::Set => merged(
                &reader.show(secret, None),
                &json!({"value": secret.json()["value"]}),
            ),
            SecretRoute::Delete => {
                reader.show(secret, reader.vault.retention.and(Some(view.now())))
            }
            _ => reader.show(secret, None),
        })
    }

    fn refused(&self, error: &CloudError) -> Response {
        let mut response = arm::refused(error);
        if error.status == StatusCode::UNAUTHORIZED {
            let (_, domain) = vault_and_domain(&self.request.http.url).unwrap_or_default();
            let challenge =
                format!("Bearer authorization=\"{AUTHORITY}\", resource=\"https://{domain}\"");
            response::set_header(&mut response, "www-authenticate", challenge);
        }
        response
    }

    fn error(&self, kind: ErrorKind) -> CloudError {
        match kind {
            ErrorKind::Throttled => {
                let message = "Request was not processed because too many requests were received.";
                CloudError::new(429, "Throttled", message).retry_after(Duration::from_secs(5))
            }
            _ => arm::injected(kind, &self.request.http.method),
        }
    }
}
