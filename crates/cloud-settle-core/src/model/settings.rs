//! What a caller can set for a client.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use url::{Origin, Url};

use super::{Cloud, Delays, Marker, Meaning, Rule, StateField, times};
use crate::http::text::is_under;

/// A client's settings.
#[derive(Clone, derive_more::Debug)]
pub struct Settings {
    /// The time that one invocation may take.
    pub deadline: Duration,
    /// The time after which a silent attempt is dropped.
    pub attempt_timeout: Duration,
    /// The most of a body that is held in memory.
    pub max_body: usize,
    /// Replaces the default delays between attempts.
    pub retry_schedule: Option<Delays>,
    /// Replaces the default delays between polls.
    pub poll_schedule: Option<Delays>,
    /// The cloud of every host that `hosts` does not name.
    pub cloud: Option<Cloud>,
    /// The caller's rules, which come before ours.
    pub rules: Vec<Rule>,
    /// Whether the built-in rules that guess from an error's wording apply.
    pub guesses: bool,
    /// The caller's status words; a later one outranks an earlier.
    pub words: Vec<(String, Meaning)>,
    /// The caller's soft-delete markers.
    pub markers: Vec<Marker>,
    /// The caller's state fields.
    pub state_fields: Vec<StateField>,
    /// Every write waits until its resource is ready or gone.
    pub verify_writes: bool,
    /// How many reads in a row must show the awaited state after a write.
    pub agreeing_reads: u32,
    /// Every call hands back its finished operation rather than the result.
    pub returns_operation: bool,
    /// Restricts the work to retrying or to polling.
    pub mode: Option<Mode>,
    /// Read for tokens and dates only. Waits are timed by the driver.
    #[debug(skip)]
    pub wall_clock: Arc<dyn Fn() -> SystemTime + Send + Sync>,
    pub(crate) hosts: Vec<(String, Cloud)>,
    pub(crate) services: Vec<ServiceHost>,
    pub(crate) trusted: Vec<Origin>,
    pub(crate) disabled: Vec<String>,
}

/// A host that the caller has said is one of Google's services.
#[derive(Clone, Debug)]
pub(crate) struct ServiceHost {
    host: String,
    /// Without one, it is every port of the host.
    port: Option<u16>,
    service: &'static str,
}

/// The part of the work that one of the Tower presets does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Operations are handed back.
    RetryOnly,
    /// The call is never sent again.
    PollOnly,
}

impl Settings {
    /// The defaults.
    pub fn new(wall_clock: fn() -> SystemTime) -> Self {
        Self {
            deadline: times::DEADLINE,
            attempt_timeout: times::ATTEMPT_TIMEOUT,
            max_body: 16 * 1024 * 1024,
            retry_schedule: None,
            poll_schedule: None,
            cloud: None,
            rules: Vec::new(),
            guesses: true,
            words: Vec::new(),
            markers: Vec::new(),
            state_fields: Vec::new(),
            verify_writes: false,
            agreeing_reads: 3,
            returns_operation: false,
            mode: None,
            wall_clock: Arc::new(wall_clock),
            hosts: Vec::new(),
            services: Vec::new(),
            trusted: Vec::new(),
            disabled: Vec::new(),
        }
    }

    /// Names the cloud of a host, or of every host under a domain as in `*.example.com`.
    pub fn add_host(&mut self, host: &str, cloud: Cloud) -> Result<(), PolicyError> {
        let name = host_pattern(host).ok_or_else(|| PolicyError::host(host))?;
        self.hosts.push((name, cloud));
        Ok(())
    }

    /// Names the service of a host, which may have a wildcard or a port.
    pub(crate) fn add_service(
        &mut self,
        host: &str,
        service: &'static str,
    ) -> Result<(), PolicyError> {
        let port =
            (host.rsplit_once(':')).and_then(|(name, port)| Some((name, port.parse().ok()?)));
        let name = host_pattern(port.map_or(host, |it| it.0));
        self.services.push(ServiceHost {
            host: name.ok_or_else(|| PolicyError::host(host))?,
            port: port.map(|it| it.1),
            service,
        });
        Ok(())
    }

    /// The cloud that the caller has named for a URL's host.
    pub(crate) fn cloud_of(&self, url: &Url) -> Option<Cloud> {
        let named = self.hosts.iter().rev().find(|it| has_host(url, &it.0));
        (self.service_of(url).map(|_| Cloud::Gcp)).or(named.map(|it| it.1))
    }

    /// The service that the caller has named for a URL. An entry with a port comes first.
    pub(crate) fn service_of(&self, url: &Url) -> Option<&'static str> {
        let named = self.services.iter().filter(|it| {
            has_host(url, &it.host) && (it.port.is_none() || it.port == url.port_or_known_default())
        });
        Some(named.max_by_key(|it| it.port.is_some())?.service)
    }

    /// Lets polls, and so credentials, go to another origin than the call's.
    pub fn trust_origin(&mut self, origin: &str) -> Result<(), PolicyError> {
        let is_origin = |url: &Url| {
            let bare = format!("{}/", url.origin().ascii_serialization());
            matches!(url.scheme(), "http" | "https") && url.as_str() == bare && !bare.contains('*')
        };
        let url = Url::parse(origin).ok().filter(is_origin);
        let url = url.ok_or_else(|| PolicyError::origin(origin))?;
        self.trusted.push(url.origin());
        Ok(())
    }
}

/// A host in its usual spelling, with the `*.` that it may begin with.
fn host_pattern(host: &str) -> Option<String> {
    let (wildcard, name) = host.strip_prefix("*.").map_or(("", host), |it| ("*.", it));
    let name = url::Host::parse(name).ok()?.to_string();
    (!name.contains('*')).then(|| format!("{wildcard}{name}"))
}

fn has_host(url: &Url, pattern: &str) -> bool {
    let host = url.host_str().unwrap_or_default();
    (pattern.strip_prefix("*.")).map_or(pattern == host, |domain| is_under(host, domain))
}

/// A setting that cannot be used: an unknown rule or service, or a malformed host or origin.
#[derive(Clone, Debug, PartialEq, Eq, derive_more::Display, derive_more::Error)]
pub struct PolicyError(#[error(not(source))] String);

impl PolicyError {
    pub(crate) fn rule(name: &str) -> Self {
        Self(format!("there is no built-in rule named {name:?}"))
    }

    pub(crate) fn host(host: &str) -> Self {
        Self(format!(
            r#"{host:?} is not a host such as "arm.example.com" or "*.example.com""#
        ))
    }

    pub(crate) fn service(name: &str) -> Self {
        Self(format!(
            r#"{name:?} is not a known Google service, such as "sqladmin" for sqladmin.googleapis.com"#
        ))
    }

    pub(crate) fn origin(origin: &str) -> Self {
        Self(format!(
            r#"{origin:?} is not an origin such as "https://example.com:8443""#
        ))
    }
}
