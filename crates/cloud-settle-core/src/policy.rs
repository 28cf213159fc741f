//! Settings as a caller's configuration holds them.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, SystemTime};

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::{Cloud, Delays, Marker, Meaning, Rule, Settings};

/// Rules, hosts, status words, markers and bounds, read through serde from your own TOML, YAML or
/// JSON configuration.
///
/// Every key is optional. A misspelt key, an unknown rule name or a bad duration fails to
/// deserialise, with an error that names it, so a `Policy` that exists can always be applied.
/// The manual's page on rules lists the keys.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    #[serde(deserialize_with = "version")]
    version: (),
    deadline: Option<Span>,
    attempt_timeout: Option<Span>,
    poll_interval: Option<Span>,
    max_body: Option<usize>,
    cloud: Option<Cloud>,
    #[serde(deserialize_with = "hosts")]
    hosts: Vec<(String, Cloud)>,
    #[serde(deserialize_with = "origins")]
    trusted_origins: Vec<url::Origin>,
    #[serde(deserialize_with = "rule_names")]
    disabled_rules: Vec<String>,
    rules: Vec<Rule>,
    status_words: BTreeMap<String, Meaning>,
    markers: Vec<Marker>,
}

impl Settings {
    /// Takes on a policy: its bounds replace these, and its lists add to these.
    pub fn apply(&mut self, policy: Policy) {
        let Policy {
            version: (),
            deadline,
            attempt_timeout,
            poll_interval,
            max_body,
            cloud,
            hosts,
            trusted_origins,
            disabled_rules,
            rules,
            status_words,
            markers,
        } = policy;
        self.deadline = deadline.map_or(self.deadline, |it| it.0);
        self.attempt_timeout = attempt_timeout.map_or(self.attempt_timeout, |it| it.0);
        self.max_body = max_body.unwrap_or(self.max_body);
        self.cloud = cloud.or(self.cloud);
        if let Some(Span(interval)) = poll_interval {
            self.poll_schedule = Some(Delays::fixed(interval));
        }
        self.hosts.extend(hosts);
        self.trusted.extend(trusted_origins);
        self.disabled.extend(disabled_rules);
        self.rules.extend(rules);
        self.words.extend(status_words);
        self.markers.extend(markers);
    }
}

/// A duration written as `"90s"` or `"1h 30m"`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span(pub(crate) Duration);

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        const EXPECTED: &str = r#"a duration with a unit, such as "90s" or "30m""#;
        struct Visitor;
        impl serde::de::Visitor<'_> for Visitor {
            type Value = Span;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(EXPECTED)
            }

            fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Span, E> {
                // The parser takes `M` for months, which nobody who writes "30M" here means.
                let in_months = text.contains('M');
                let span = humantime::parse_duration(text).ok().filter(|_| !in_months);
                span.map(Span)
                    .ok_or_else(|| E::custom(format_args!("{text:?} is not {EXPECTED}")))
            }
        }
        input.deserialize_str(Visitor)
    }
}

fn version<'de, D: Deserializer<'de>>(input: D) -> Result<(), D::Error> {
    match u32::deserialize(input)? {
        1 => Ok(()),
        other => Err(D::Error::custom(format_args!(
            "policy version {other} is unknown; this release reads version 1"
        ))),
    }
}

/// Puts each item through the check that the same setting gets in code.
fn checked<T, E: serde::de::Error>(
    items: impl IntoIterator<Item = T>,
    add: impl Fn(&mut Settings, T) -> Result<(), PolicyError>,
) -> Result<Settings, E> {
    let mut settings = Settings::new(|| SystemTime::UNIX_EPOCH);
    for item in items {
        add(&mut settings, item).map_err(E::custom)?;
    }
    Ok(settings)
}

fn hosts<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<(String, Cloud)>, D::Error> {
    let hosts = BTreeMap::<String, Cloud>::deserialize(input)?;
    checked(hosts, |it, (host, cloud)| it.add_host(&host, cloud)).map(|it| it.hosts)
}

fn origins<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<url::Origin>, D::Error> {
    let origins = Vec::<String>::deserialize(input)?;
    checked(origins, |it, origin| it.trust_origin(&origin)).map(|it| it.trusted)
}

fn rule_names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let names = Vec::<String>::deserialize(input)?;
    checked(names, |it, name| it.disable_rule(&name)).map(|it| it.disabled)
}

/// A setting that cannot be used: an unknown rule name, or a malformed host or origin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PolicyError(String);

impl PolicyError {
    pub(crate) fn rule(name: &str) -> Self {
        Self(format!("there is no built-in rule named {name:?}"))
    }

    pub(crate) fn host(host: &str) -> Self {
        Self(format!(
            r#"{host:?} is not a host such as "arm.example.com" or "*.example.com""#
        ))
    }

    pub(crate) fn origin(origin: &str) -> Self {
        Self(format!(
            r#"{origin:?} is not an origin such as "https://example.com:8443""#
        ))
    }
}

impl fmt::Display for PolicyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for PolicyError {}
