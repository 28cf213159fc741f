//! One scenario, through one front. Every outcome is the library's word.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use cloud_settle::prelude::*;
use cloud_settle::{
    CallOptions, Error, ErrorKind, Outcome, ResumeToken, Settle, SettleLayer, Until,
};
use cloud_settle_mock::{self as mock, Ending, Player, Scenario, Transcript, Transport};
use http::StatusCode;
use http_body_util::{BodyExt, Full};
use tokio::time::{Instant, sleep};
use tower::{BoxError, Layer};
use wiremock::MockServer;

#[derive(Clone, Copy, clap::Args)]
pub(crate) struct Mode {
    /// The way in to the library
    #[arg(long, value_enum, default_value = "reqwest")]
    front: Front,
    /// Play as a reconciler would: a new client for each step, with only the token carried over
    #[arg(long)]
    no_wait: bool,
    /// Go through a wiremock server on loopback, rather than stay in memory
    #[arg(long)]
    wiremock: bool,
    /// Make every write wait until its resource is ready or gone
    #[arg(long)]
    verify_writes: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Front {
    Reqwest,
    Tower,
}

pub(crate) struct Stage {
    mode: Mode,
    server: Option<MockServer>,
    /// The transport takes its place, so it sends nothing.
    http: reqwest::Client,
}

/// One invocation of a scenario's call.
struct Invocation<'a> {
    scenario: &'a Scenario,
    settle: Settle,
    transport: Transport,
    deadline: Duration,
    token: Option<ResumeToken>,
}

/// What came of a scenario.
pub(crate) struct Played {
    pub(crate) transcript: Transcript,
    /// The result, as the caller would print it.
    pub(crate) summary: String,
    /// The same transcript with the body that a pending step handed over, if one did.
    pub(crate) with_write_response: Option<Transcript>,
}

impl Played {
    /// A token never holds a secret. So a no-wait call hands one over with its first pending step,
    /// and the expected body may be that one.
    pub(crate) fn faults(&self, scenario: &Scenario) -> Vec<String> {
        match &self.with_write_response {
            Some(transcript) if scenario.judge(transcript).is_empty() => Vec::new(),
            _ => scenario.judge(&self.transcript),
        }
    }
}

type Answer = (Outcome, StatusCode, Bytes);

impl Stage {
    pub(crate) async fn new(mode: Mode) -> Result<Self, BoxError> {
        let server = if mode.wiremock {
            Some(MockServer::start().await)
        } else {
            None
        };
        let http = cloud_settle::client_builder().build()?;
        Ok(Self { mode, server, http })
    }

    pub(crate) async fn play(&self, scenario: &Scenario) -> Result<Played, BoxError> {
        let player = Player::new(scenario);
        let transport = match &self.server {
            Some(server) => {
                server.reset().await;
                player.mount(server).await
            }
            None => player.in_memory(),
        };
        let (began, epoch) = (Instant::now(), SystemTime::now());
        let mut stored: Option<String> = None;
        let mut write_response = None;
        let mut left = scenario.deadline();
        let result = loop {
            let settle = Settle::new().wall_clock(move || epoch + began.elapsed());
            let invocation = Invocation {
                scenario,
                settle: match self.mode.verify_writes {
                    true => settle.verify_writes(),
                    false => settle,
                },
                transport: transport.clone(),
                deadline: left,
                token: stored.as_deref().map(str::parse).transpose()?,
            };
            let result = match self.mode.front {
                Front::Reqwest => self.through_reqwest(invocation).await?,
                Front::Tower => self.through_tower(invocation).await?,
            };
            let error = result.as_ref().err();
            let Some(wait) = error.and_then(Error::come_back_in) else {
                break result;
            };
            stored = error.and_then(Error::resume_token).map(ToString::to_string);
            write_response =
                write_response.or_else(|| error?.write_response().map(Bytes::copy_from_slice));
            // The scenario's deadline is for all the steps. One that is given no time times out.
            left = (scenario.deadline()).saturating_sub(began.elapsed().saturating_add(wait));
            if !left.is_zero() {
                sleep(wait).await;
            }
        };
        let summary = match &result {
            Ok((outcome, status, _)) => format!("{outcome} ({status})"),
            Err(error) => error.to_string(),
        };
        let ending = ending(result)?;
        Ok(Played {
            summary,
            with_write_response: write_response
                .map(|body| player.transcript(ending.clone().body(body))),
            transcript: player.transcript(ending),
        })
    }

    async fn through_reqwest(
        &self,
        call: Invocation<'_>,
    ) -> Result<Result<Answer, Error>, BoxError> {
        let client = reqwest_middleware::ClientBuilder::new(self.http.clone())
            .with(call.settle.clone())
            .with(call.transport.clone())
            .build();
        let (head, body) = call.scenario.request().into_parts();
        let request = client
            .request(head.method, head.uri.to_string())
            .headers(head.headers);
        let request = if body.is_empty() {
            request
        } else {
            request.body(body)
        };
        Ok(match self.with_options(request, call).settle().await {
            Ok(settled) => {
                let (outcome, response) = (settled.outcome(), settled.into_response());
                Ok((outcome, response.status(), response.bytes().await?))
            }
            Err(error) => Err(error),
        })
    }

    async fn through_tower(&self, call: Invocation<'_>) -> Result<Result<Answer, Error>, BoxError> {
        let mut service = SettleLayer::new(call.settle.clone()).layer(call.transport.clone());
        let request = call.scenario.request().map(Full::new);
        Ok(
            match service.settle(self.with_options(request, call)).await {
                Ok(settled) => {
                    let (outcome, response) = (settled.outcome(), settled.into_response());
                    Ok((
                        outcome,
                        response.status(),
                        response.collect().await?.to_bytes(),
                    ))
                }
                Err(error) => Err(error),
            },
        )
    }

    fn with_options<R: CallOptions>(&self, request: R, call: Invocation<'_>) -> R {
        let request = request.deadline(call.deadline).resume(call.token);
        let request = if self.mode.no_wait {
            request.no_wait()
        } else {
            request
        };
        match call.scenario.until() {
            Some(mock::Until::Gone) => request.until(Until::gone()),
            Some(mock::Until::Ready) => request.until(Until::ready()),
            _ => request,
        }
    }
}

/// Puts the library's result into the scenario format's words.
fn ending(result: Result<Answer, Error>) -> Result<Ending, BoxError> {
    let word = match result.as_ref().map(|answer| answer.0).map_err(Error::kind) {
        Ok(Outcome::Succeeded | Outcome::Accepted) => mock::Outcome::Succeeded,
        Ok(Outcome::Gone) => mock::Outcome::Gone,
        Ok(Outcome::SoftDeleted(_)) => mock::Outcome::SoftDeleted,
        Err(ErrorKind::Failed) => mock::Outcome::Failed,
        Err(ErrorKind::TimedOut) => mock::Outcome::TimedOut,
        Err(ErrorKind::Unknown) => mock::Outcome::Unknown,
        Err(ErrorKind::Protocol) => mock::Outcome::ProtocolError,
        _ => return Err(format!("scenarios have no word for {result:?}").into()),
    };
    Ok(match result {
        Ok((_, status, body)) => Ending::new(word).status(status).body(body),
        Err(error) => Ending::new(word)
            .status(error.status())
            .codes(error.codes())
            .body(error.body().unwrap_or_default())
            .resumable(error.resume_token().is_some()),
    })
}
