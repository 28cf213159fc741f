//! The answer to each of OpenTofu's requests.

use std::sync::OnceLock;

use anyhow::{Context, ensure};
use rmpv::Value;
use tokio_util::sync::CancellationToken;

use super::messages::*;
use super::schema::cloud_of;
use super::values::{has_unknown, unknown};
use crate::address::{Cloud, Type, check_name};
use crate::body;
use crate::clouds::Clouds;
use crate::diagnostic::Diagnostic;
use crate::lifecycle::Lifecycle;
use crate::state::{Operation, State, Status, parse_timeout};

#[derive(Default)]
pub struct Provider {
    clouds: OnceLock<Clouds>,
    /// Cancelled when OpenTofu is interrupted.
    pub stop: CancellationToken,
    /// Cancelled when OpenTofu has finished with this process.
    pub exit: CancellationToken,
}

impl Provider {
    pub fn configure(&self, request: ValueRequest) -> Diagnostics {
        let configure = || {
            // An unknown endpoint or token must not be taken for the default one.
            let attributes = request.value.attributes()?.unwrap_or_default();
            ensure!(
                !attributes.values().any(has_unknown),
                "the provider's configuration must be known before the apply"
            );
            let clouds = Clouds::new(request.value.parse()?.unwrap_or_default())?;
            self.clouds
                .set(clouds)
                .ok()
                .context("the provider is configured already")
        };
        Diagnostics {
            diagnostics: diagnostics(configure()),
        }
    }

    pub async fn read(&self, request: ValueRequest) -> StateResponse {
        let mut saved = request.value.clone();
        let read = async {
            let mut state: State = request
                .value
                .parse()?
                .context("there is no state to read")?;
            let result = self
                .lifecycle(&request.type_name, &state, Operation::Read)?
                .read(&mut state)
                .await;
            saved = DynamicValue::of_state(&state);
            result
        };
        let diagnostics = diagnostics(read.await);
        StateResponse {
            state: saved,
            diagnostics,
        }
    }

    pub async fn apply(&self, request: ChangeRequest) -> ApplyResponse {
        let mut saved = request.prior.clone();
        let apply = async {
            let start =
                |state: &State, operation| self.lifecycle(&request.type_name, state, operation);
            let (result, state) = match (
                request.prior.parse::<State>()?,
                request.proposed.parse::<State>()?,
            ) {
                (None, Some(mut state)) => (
                    start(&state, Operation::Create)?.create(&mut state).await,
                    state,
                ),
                (Some(mut state), Some(planned)) => (
                    start(&planned, Operation::Update)?
                        .update(&mut state, planned)
                        .await,
                    state,
                ),
                (Some(mut state), None) => (
                    start(&state, Operation::Delete)?.delete(&mut state).await,
                    state,
                ),
                (None, None) => return Ok(()),
            };
            saved = DynamicValue::of_state(&state);
            result
        };
        let diagnostics = diagnostics(apply.await);
        ApplyResponse {
            state: saved,
            diagnostics,
        }
    }

    fn lifecycle(
        &self,
        type_name: &str,
        state: &State,
        operation: Operation,
    ) -> Result<Lifecycle<'_>, Diagnostic> {
        let clouds = self
            .clouds
            .get()
            .context("the provider is not configured")?;
        Lifecycle::new(clouds, cloud_of(type_name), &self.stop, state, operation)
    }
}

/// Checks the attributes that are known. OpenTofu asks again when the others are.
pub fn validate(request: ValueRequest) -> Diagnostics {
    let validate = || {
        let attributes = request.value.attributes()?.unwrap_or_default();
        let known = |name: &str| attributes.get(name).and_then(Value::as_str);
        known("type").map(Type::parse).transpose()?;
        known("name").map(check_name).transpose()?;
        known("body").map(body::parse).transpose()?;
        let state: State = request.value.parse()?.unwrap_or_default();
        (state.timeouts.iter().flatten()).try_for_each(|(_, it)| parse_timeout(it).map(drop))
    };
    Diagnostics {
        diagnostics: diagnostics(validate()),
    }
}

/// The schema has had only one version.
pub fn upgrade(request: UpgradeRequest) -> StateResponse {
    StateResponse {
        state: DynamicValue::of_json(request.raw_state.json),
        diagnostics: Vec::new(),
    }
}

/// OpenTofu reads the resource next. None of its fields is managed until an apply has set a body.
pub fn import(request: ImportRequest) -> ImportResponse {
    let import = || {
        let (kind, id) = request
            .id
            .trim()
            .split_once(':')
            .context("the id to import is not of the form TYPE:ID")?;
        let (parent, name) = Type::parse(kind)?.split(cloud_of(&request.type_name), id)?;
        let state = State {
            kind: kind.into(),
            parent: parent.into(),
            name: name.into(),
            body: "{}".into(),
            id: id.into(),
            status: Some(Status::Created),
            ..State::default()
        };
        anyhow::Ok(Imported {
            type_name: request.type_name.clone(),
            state: DynamicValue::of_state(&state),
        })
    };
    match import() {
        Ok(imported) => ImportResponse {
            resources: vec![imported],
            diagnostics: Vec::new(),
        },
        Err(error) => ImportResponse {
            resources: Vec::new(),
            diagnostics: vec![error.into()],
        },
    }
}

pub fn plan(request: ChangeRequest) -> PlanResponse {
    try_plan(&request).unwrap_or_else(|error| PlanResponse {
        planned: request.proposed,
        requires_replace: Vec::new(),
        diagnostics: vec![error.into()],
    })
}

fn try_plan(request: &ChangeRequest) -> anyhow::Result<PlanResponse> {
    let mut planned = request
        .proposed
        .attributes()?
        .context("there is nothing to plan")?;
    let (mut computed, mut replacing) = (vec!["output", "status", "resume_token"], Vec::new());
    match request.prior.attributes()? {
        None => computed.push("id"),
        Some(prior) => {
            let status = request.prior.parse::<State>()?.and_then(|it| it.status);
            if planned == prior && status == Some(Status::Created) {
                computed.clear();
            }
            // Another version of the API names the same resource, as does another case on Azure.
            let identity = |name, value: Option<&Value>| {
                let text = value?.as_str()?;
                let text = if name == "type" {
                    text.split('@').next()?
                } else {
                    text
                };
                Some(match cloud_of(&request.type_name) {
                    Cloud::Azure => text.to_lowercase(),
                    Cloud::Google => text.to_owned(),
                })
            };
            let has_changed = |name: &&'static str| {
                identity(*name, prior.get(*name)) != identity(*name, planned.get(*name))
            };
            replacing.extend(["type", "parent", "name"].into_iter().filter(has_changed));
            replacing.extend((status == Some(Status::Failed)).then_some("status"));
        }
    }
    planned.extend(computed.into_iter().map(|name| (name.into(), unknown())));
    let path = |name: &str| AttributePath {
        steps: vec![Step {
            attribute_name: name.into(),
        }],
    };
    Ok(PlanResponse {
        planned: DynamicValue::of_attributes(planned)?,
        requires_replace: replacing.into_iter().map(path).collect(),
        diagnostics: Vec::new(),
    })
}

fn diagnostics(result: Result<(), impl Into<Diagnostic>>) -> Vec<Diagnostic> {
    result.err().map(Into::into).into_iter().collect()
}
