//! The result, for a person or as JSON.

use std::io::{self, Write};
use std::process::ExitCode;

use cloud_settle::{Error, ErrorKind, Outcome, ResumeToken, Settled};
use serde::{Serialize, Serializer};
use serde_json::Value;
use tower::BoxError;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Ending {
    pub(crate) outcome: &'static str,
    pub(crate) status: Option<u16>,
    pub(crate) codes: Vec<String>,
    #[serde(serialize_with = "as_json")]
    pub(crate) body: Vec<u8>,
    pub(crate) summary: String,
    pub(crate) resume_token: Option<ResumeToken>,
    #[serde(skip)]
    pub(crate) exit: u8,
}

impl Ending {
    pub(crate) async fn of(
        result: Result<Settled<reqwest::Response>, Error>,
    ) -> Result<Self, BoxError> {
        let settled = match result {
            Ok(settled) => settled,
            Err(error) => return Self::failed(error),
        };
        let (outcome, response) = (settled.outcome(), settled.into_response());
        Ok(Self {
            outcome: match outcome {
                Outcome::Gone => "gone",
                Outcome::SoftDeleted(_) => "soft_deleted",
                _ => "succeeded",
            },
            status: Some(response.status().as_u16()),
            summary: format!("{outcome} ({})", response.status()),
            body: response
                .bytes()
                .await
                .map_err(reqwest::Error::without_url)?
                .into(),
            ..Self::default()
        })
    }

    fn failed(error: Error) -> Result<Self, BoxError> {
        let outcome = match error.kind() {
            ErrorKind::Failed => "failed",
            ErrorKind::TimedOut => "timed_out",
            ErrorKind::Unknown => "unknown",
            ErrorKind::Protocol => "protocol_error",
            _ => return Err(error.into()),
        };
        let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
        Ok(Self {
            outcome,
            status: error.status().map(|status| status.as_u16()),
            codes: error.codes().map(str::to_owned).collect(),
            body: error.body().unwrap_or_default().into(),
            summary: chain
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(": "),
            resume_token: error.resume_token().cloned(),
            exit: 1,
        })
    }

    pub(crate) fn interrupted(resume_token: Option<ResumeToken>) -> Self {
        Self {
            outcome: "interrupted",
            summary: "interrupted: any work that the cloud has accepted carries on".to_owned(),
            resume_token,
            exit: 130,
            ..Self::default()
        }
    }

    pub(crate) fn print(&self, as_json: bool) -> ExitCode {
        let mut out = io::stdout().lock();
        // A reader that has gone away, such as `head`, does not change how the call ended.
        if as_json {
            let _ = writeln!(out, "{}", serde_json::json!(self));
        } else {
            let is_open = self.body.last().is_some_and(|last| *last != b'\n');
            let end = if is_open && io::IsTerminal::is_terminal(&out) {
                "\n"
            } else {
                ""
            };
            let _ = out
                .write_all(&[&self.body, end.as_bytes()].concat())
                .and_then(|()| out.flush());
            eprintln!("{}", self.summary);
            if let Some(token) = &self.resume_token {
                eprintln!("to carry on, run the same command with: --resume {token}");
            }
        }
        self.exit.into()
    }
}

fn as_json<S: Serializer>(body: &[u8], output: S) -> Result<S::Ok, S::Error> {
    serde_json::from_slice::<Value>(body)
        .unwrap_or_default()
        .serialize(output)
}
