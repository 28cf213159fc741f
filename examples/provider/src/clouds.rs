//! The provider's configuration, and the one client that all its resources share.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use cloud_settle::Settle;
use reqwest_middleware::ClientWithMiddleware;
use serde::Deserialize;
use url::{Host, Url};

use crate::address::{Cloud, Type, join};
use crate::credentials;
use crate::state::parse_timeout;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Config {
    azure_endpoint: Option<String>,
    azure_token: Option<String>,
    google_endpoints: BTreeMap<String, String>,
    google_token: Option<String>,
    request_timeout: Option<String>,
}

pub struct Clouds {
    /// Calls through one `Settle` take turns and share rate limits, so resources need no locks.
    pub client: ClientWithMiddleware,
    azure: Url,
    google: BTreeMap<String, Url>,
}

impl Clouds {
    pub fn new(config: Config) -> Result<Self> {
        let azure = config
            .azure_endpoint
            .as_deref()
            .unwrap_or("https://management.azure.com");
        let azure = endpoint(azure, config.azure_token.is_some())?;
        let azure_bearer = match config.azure_token {
            Some(token) => credentials::fixed(vec![origin(&azure)], token)?,
            None => credentials::azure(origin(&azure))?,
        };

        let (mut settle, mut google) = (Settle::new(), BTreeMap::new());
        if let Some(text) = &config.request_timeout {
            settle = settle.attempt_timeout(parse_timeout(text)?);
        }
        for (service, url) in config.google_endpoints {
            let url = endpoint(&url, config.google_token.is_some())?;
            settle = settle.google_service(url.authority(), &service)?;
            google.insert(service, url);
        }
        let origins = google
            .values()
            .map(origin)
            .chain(["https://*.googleapis.com".into()])
            .collect();
        let google_bearer = match config.google_token {
            Some(token) => credentials::fixed(origins, token)?,
            None => credentials::google(origins)?,
        };

        let client = settle
            .client()?
            .with(azure_bearer)
            .with(google_bearer)
            .build();
        Ok(Self {
            client,
            azure,
            google,
        })
    }

    /// The URL that the ids of this type are relative to.
    pub fn base(&self, cloud: Cloud, kind: &Type<'_>) -> Result<Url> {
        if cloud == Cloud::Azure {
            let mut url = self.azure.clone();
            url.query_pairs_mut()
                .append_pair("api-version", kind.version);
            return Ok(url);
        }
        let endpoint = match self.google.get(kind.service) {
            Some(url) => url.clone(),
            None => format!("https://{}.googleapis.com", kind.service).parse()?,
        };
        join(endpoint, kind.version)
    }
}

/// Plain HTTP is for an emulator on this machine, which must never be sent real credentials.
fn endpoint(text: &str, has_token: bool) -> Result<Url> {
    let url = Url::parse(text).with_context(|| format!("the endpoint {text:?} is not a URL"))?;
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    ensure!(
        url.scheme() == "https" || (url.scheme() == "http" && is_loopback && has_token),
        "the endpoint {text:?} must use https, or be on loopback and have a configured token"
    );
    Ok(url)
}

fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

#[cfg(test)]
#[test]
fn plain_http_needs_loopback_and_a_configured_token() {
    assert!(endpoint("https://example.com", false).is_ok());
    assert!(endpoint("http://127.0.0.1:1", true).is_ok());
    assert!(endpoint("http://127.0.0.1:1", false).is_err());
    assert!(endpoint("http://example.com", true).is_err());
}
