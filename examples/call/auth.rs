//! A bearer token on every request, from the environment or from a command.

use std::process::Stdio;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use cloud_settle::NotSent;
use http::Extensions;
use reqwest::header::{AUTHORIZATION, HeaderValue};
use reqwest::{Request, Response, StatusCode};
use reqwest_middleware::{Middleware, Next};
use serde_json::Value;
use tokio::process::Command;
use tokio::sync::Mutex;
use tokio::time::Instant;
use tower::BoxError;

use crate::args::Args;

/// What is assumed of a token that does not say when it expires. The clouds' CLIs hand out a
/// cached one until a few minutes before its end.
const UNKNOWN_LIFE: Duration = Duration::from_secs(2 * 60);
const LONGEST_LIFE: Duration = Duration::from_secs(60 * 60);

pub(crate) struct Auth {
    command: Option<String>,
    token: Mutex<Token>,
}

struct Token {
    header: HeaderValue,
    renew_at: Instant,
}

impl Auth {
    /// Gets the first token now, so that a mistake shows at once.
    pub(crate) async fn new(args: &Args) -> Result<Option<Self>, BoxError> {
        let token = match (&args.token_env, &args.token_command) {
            (Some(name), _) => {
                let text = std::env::var(name).map_err(|_| format!("${name} is not set"))?;
                Token::parse(&text)?
            }
            (_, Some(command)) => Token::fetch(command).await?,
            _ => return Ok(None),
        };
        let command = args.token_command.clone();
        Ok(Some(Self {
            command,
            token: token.into(),
        }))
    }

    async fn header(&self) -> Result<HeaderValue, BoxError> {
        let mut token = self.token.lock().await;
        if let Some(command) = self
            .command
            .as_ref()
            .filter(|_| token.renew_at <= Instant::now())
        {
            *token = Token::fetch(command).await?;
        }
        Ok(token.header.clone())
    }
}

#[async_trait::async_trait]
impl Middleware for Auth {
    async fn handle(
        &self,
        mut request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        // Without `NotSent`, a POST that never left would end as `Unknown`.
        let header = self.header().await.map_err(NotSent::new)?;
        request.headers_mut().insert(AUTHORIZATION, header);
        let response = next.run(request, extensions).await?;
        if response.status() == StatusCode::UNAUTHORIZED {
            self.token.lock().await.renew_at = Instant::now();
        }
        Ok(response)
    }
}

impl Token {
    async fn fetch(command: &str) -> Result<Self, BoxError> {
        let (shell, flag) = if cfg!(windows) {
            ("cmd", "/C")
        } else {
            ("sh", "-c")
        };
        let mut shell = Command::new(shell);
        let shell = shell
            .args([flag, command])
            .stdout(Stdio::piped())
            .kill_on_drop(true);
        let output = shell.spawn()?.wait_with_output().await?;
        if !output.status.success() {
            return Err(format!("the token command failed: {}", output.status).into());
        }
        Self::parse(&String::from_utf8_lossy(&output.stdout))
    }

    /// Reads a bare token, or JSON as `az account get-access-token` or an OAuth server gives it.
    fn parse(text: &str) -> Result<Self, BoxError> {
        let json: Value = serde_json::from_str(text).unwrap_or_default();
        let named = json["accessToken"]
            .as_str()
            .or(json["access_token"].as_str());
        let token = named.unwrap_or(text).trim();
        if token.is_empty() || token.contains(char::is_whitespace) {
            return Err("what was given as the bearer token is empty, or more than a token".into());
        }
        let mut header: HeaderValue = format!("Bearer {token}").parse()?;
        header.set_sensitive(true);

        let now = SystemTime::UNIX_EPOCH.elapsed()?.as_secs();
        let ends = json["expires_on"].as_u64().or_else(|| claimed_end(token));
        let life = json["expires_in"]
            .as_u64()
            .or(ends.map(|it| it.saturating_sub(now)));
        let life = life
            .map_or(UNKNOWN_LIFE, Duration::from_secs)
            .min(LONGEST_LIFE);
        Ok(Self {
            header,
            renew_at: Instant::now() + life / 2,
        })
    }
}

/// A JWT's `exp`.
fn claimed_end(token: &str) -> Option<u64> {
    let claims = BASE64_URL_SAFE_NO_PAD
        .decode(token.split('.').nth(1)?)
        .ok()?;
    serde_json::from_slice::<Value>(&claims).ok()?["exp"].as_u64()
}
