//! Create, read, update and delete: one call for each, and what to save for each way that it ends.
//!
//! Each method leaves in `state` what OpenTofu is to save, whether or not it succeeds.

use cloud_settle::prelude::*;
use cloud_settle::{CreateEnding, Error, ErrorKind, Readiness, Settled, Until};
use percent_encoding::percent_decode_str;
use reqwest::{Method, Response};
use reqwest_middleware::RequestBuilder;
use serde_json::{Value, json};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::address::{Cloud, Type, join};
use crate::body;
use crate::clouds::Clouds;
use crate::diagnostic::Diagnostic;
use crate::state::{OnSoftDeleted, Operation, State, Status};

type Result<T = (), E = Diagnostic> = std::result::Result<T, E>;

/// One operation on one resource. All its calls share a deadline, and stop when OpenTofu does.
pub struct Lifecycle<'a> {
    clouds: &'a Clouds,
    cloud: Cloud,
    deadline: Instant,
    stop: &'a CancellationToken,
}

impl<'a> Lifecycle<'a> {
    pub fn new(
        clouds: &'a Clouds,
        cloud: Cloud,
        stop: &'a CancellationToken,
        state: &State,
        operation: Operation,
    ) -> Result<Self> {
        let deadline = Instant::now() + state.timeout(operation)?;
        Ok(Self {
            clouds,
            cloud,
            deadline,
            stop,
        })
    }

    pub async fn create(&self, state: &mut State) -> Result {
        state.id = Type::parse(&state.kind)?.id(self.cloud, &state.parent, &state.name)?;
        let mut created = self.create_request(state)?.create().await;
        match (&created, state.on_soft_deleted) {
            (Err(error), Some(OnSoftDeleted::Restore)) if error.can_restore() => {
                return self.restore(state).await;
            }
            (Err(error), Some(OnSoftDeleted::Purge)) if error.can_purge() => {
                self.request(Method::DELETE, state)?.purge().await?;
                created = self.create_request(state)?.create().await;
            }
            _ => {}
        }
        match self.record_create(state, created).await {
            Ok(()) => Ok(()),
            // An error would taint the resource. OpenTofu is stopping, so nothing will use it yet.
            Err(error) if error.kind() == ErrorKind::Cancelled && state.status.is_some() => {
                Err(explain(error, state).into_warning())
            }
            Err(error) => Err(explain(error, state)),
        }
    }

    pub async fn read(&self, state: &mut State) -> Result {
        if let Some(token) = state.resume_token.clone() {
            // A plan must neither write nor wait.
            let followed = self
                .create_request(state)?
                .follow(token)
                .no_wait()
                .settle()
                .await;
            return match self.record_create(state, followed).await {
                Err(error) if error.kind() != ErrorKind::Pending => {
                    Err(explain(error, state).into_warning())
                }
                _ => Ok(()),
            };
        }
        let read = self.request(Method::GET, state)?.settle().await?;
        if read.outcome().is_deleted() {
            state.status = None;
            return Ok(());
        }
        let is_broken = read.readiness() == Some(Readiness::Failed);
        let now: Value = read.json().await?;
        if let Some(earlier) = state.output.replace(now.to_string()) {
            let configured = body::parse(&state.body)?;
            let actual = body::with_drift(&configured, &body::parse(&earlier)?, &now);
            if actual != configured {
                state.body = actual.to_string();
            }
        }
        // It may hold data, so only its owner can choose to replace it.
        if is_broken && state.status == Some(Status::Created) {
            return Err(
                Diagnostic::error("the resource is in a failed state", &state.id).into_warning(),
            );
        }
        Ok(())
    }

    pub async fn update(&self, state: &mut State, planned: State) -> Result {
        if let Some(token) = state.resume_token.clone() {
            let resumed = self.create_request(state)?.resume(token).create().await;
            self.record_create(state, resumed)
                .await
                .map_err(|it| explain(it, state))?;
        }
        // After an error the old state is kept, and the next read finds what has changed.
        let output = self
            .write_body(&planned, &body::parse(&state.body)?)
            .await?;
        *state = State {
            output,
            status: Some(Status::Created),
            ..planned
        };
        Ok(())
    }

    pub async fn delete(&self, state: &mut State) -> Result {
        // Until its create has ended, the resource may yet appear, or be someone else's.
        if let Some(token) = state.resume_token.clone() {
            let followed = self.create_request(state)?.follow(token).settle().await;
            match (self.record_create(state, followed).await, state.status) {
                (_, None) => return Ok(()),
                (Err(error), Some(Status::Creating)) => return Err(explain(error, state)),
                _ => {}
            }
        }
        self.request(Method::DELETE, state)?
            .until(Until::gone())
            .settle()
            .await?;
        state.status = None;
        Ok(())
    }

    /// Nothing is saved unless all of this works, since a tainted resource would be deleted.
    async fn restore(&self, state: &mut State) -> Result {
        if !self
            .request(Method::PUT, state)?
            .restore()
            .await?
            .is_changed()
        {
            return Err(Diagnostic::error(
                "someone else has restored the resource",
                import_advice(state),
            ));
        }
        state.output = self.write_body(state, &json!({})).await?;
        state.status = Some(Status::Created);
        Ok(())
    }

    /// Makes the changes that lead from `old` to the state's body, and gives the new output.
    async fn write_body(&self, state: &State, old: &Value) -> Result<Option<String>> {
        let new = body::parse(&state.body)?;
        let method = match self.cloud {
            Cloud::Azure => Method::PUT,
            Cloud::Google => Method::PATCH,
        };
        let update = self
            .request(method.clone(), state)?
            .update(|resource: &mut Value| {
                body::edit(resource, old, &new);
                if method == Method::PUT && *old != new {
                    body::add_hidden(resource, &new);
                }
            });
        Ok(update.await?.json::<Value>().ok().map(|it| it.to_string()))
    }

    /// Puts in `state` what a create has left, however it was started, followed or resumed.
    async fn record_create(
        &self,
        state: &mut State,
        result: Result<Settled<Response>, Error>,
    ) -> Result<(), Error> {
        let report = result.as_ref().map_or_else(Error::report, Settled::report);
        let url = report
            .resource_url()
            .filter(|_| self.cloud == Cloud::Google);
        if let Some(id) = url.and_then(|it| self.google_id(state, it)) {
            state.id = id;
        }
        let error = match result {
            Ok(created) => {
                (state.status, state.resume_token) = (Some(Status::Created), None);
                // The resource must be saved even if it could not be read.
                state.output = created.json::<Value>().await.ok().map(|it| it.to_string());
                return Ok(());
            }
            Err(error) => error,
        };
        let token = error.resume_token().cloned().or(state.resume_token.take());
        (state.status, state.resume_token) = match error.create_ending() {
            CreateEnding::Existed | CreateEnding::LeftNothing => (None, None),
            CreateEnding::LeftResource => (Some(Status::Failed), None),
            // It is running, or unknown. Only a token can tell later whose the resource is.
            _ => (token.is_some().then_some(Status::Creating), token),
        };
        Err(error)
    }

    fn create_request(&self, state: &State) -> Result<RequestBuilder> {
        let mut body = body::parse(&state.body)?;
        let kind = Type::parse(&state.kind)?;
        let collection = format!("{}/{}", state.parent, kind.collection(self.cloud));
        let mut url = join(self.clouds.base(self.cloud, &kind)?, &collection)?;
        if self.cloud == Cloud::Azure {
            return Ok(self.start(Method::PUT, join(url, &state.name)?).json(&body));
        }
        match &state.name_parameter {
            Some(parameter) => drop(url.query_pairs_mut().append_pair(parameter, &state.name)),
            None => body["name"] = json!(state.name),
        }
        if let Some(field) = &state.body_field {
            body = json!({ field: body });
        }
        Ok(self.start(Method::POST, url).json(&body))
    }

    fn request(&self, method: Method, state: &State) -> Result<RequestBuilder> {
        let base = self.clouds.base(self.cloud, &Type::parse(&state.kind)?)?;
        Ok(self.start(method, join(base, &state.id)?))
    }

    fn start(&self, method: Method, url: Url) -> RequestBuilder {
        (self.clouds.client.request(method, url))
            .deadline_at(self.deadline)
            .cancel_on(self.stop.clone().cancelled_owned())
    }

    /// Google gives some resources another id than their name, such as a service account's email.
    fn google_id(&self, state: &State, url: &str) -> Option<String> {
        let base = self
            .clouds
            .base(self.cloud, &Type::parse(&state.kind).ok()?)
            .ok()?;
        let path = url.strip_prefix(base.as_str())?.strip_prefix('/')?;
        Some(percent_decode_str(path).decode_utf8().ok()?.into_owned())
    }
}

fn explain(error: Error, state: &State) -> Diagnostic {
    let advice = match error.create_ending() {
        CreateEnding::Existed => import_advice(state),
        CreateEnding::LeftNothing if error.can_restore() || error.can_purge() => {
            "A soft-deleted resource holds the name. See `on_soft_deleted`.".into()
        }
        CreateEnding::LeftNothing => "Nothing was created.".into(),
        CreateEnding::LeftResource => {
            "The create left a resource, which the next apply replaces.".into()
        }
        CreateEnding::Running => "The create is still running, and has been saved.".into(),
        _ => format!(
            "It is not known whether the resource was created. If another apply cannot tell, remove it from state. {}",
            import_advice(state)
        ),
    };
    Diagnostic::from(error).with_advice(&advice)
}

fn import_advice(state: &State) -> String {
    format!(
        "To manage the resource that is there, import it with this id:\n  {}:{}",
        state.kind, state.id
    )
}
