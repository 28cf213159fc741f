//! Settings as a caller's configuration holds them.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::SystemTime;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::catalogue;
use crate::clouds;
use crate::model::{
    AnyCase, Cloud, Delays, Marker, Meaning, PolicyError, Rule, ServiceHost, Settings, StateField,
    WrittenDuration,
};

/// A client's settings, read through serde from your own TOML, YAML or JSON configuration.
///
/// Every key is optional, and the manual's page on rules lists them. A misspelt key, an unknown
/// rule name or a bad duration fails to deserialise, with an error that names it. So a `Policy` can
/// always be applied. Values, such as a verdict or a class, may be in any letter case.
///
/// ```
#[doc = include_str!("doctest_prelude.txt")]
/// use cloud_settle::Policy;
///
/// let policy: Policy = serde_json::from_str(r#"{"deadline": "45m", "verify_writes": true}"#)?;
/// let (_, client) = fake_cloud(Settle::new().policy(policy));
/// assert_eq!(client.delete(VM).settle().await?.outcome(), Outcome::Gone);
///
/// let error = serde_json::from_str::<Policy>(r#"{"dedline": "45m"}"#).unwrap_err();
/// assert!(error.to_string().contains("dedline"));
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    #[serde(deserialize_with = "version")]
    version: (),
    deadline: Option<WrittenDuration>,
    attempt_timeout: Option<WrittenDuration>,
    poll_interval: Option<WrittenDuration>,
    max_body: Option<usize>,
    cloud: Option<AnyCase<Cloud>>,
    #[serde(deserialize_with = "hosts")]
    hosts: Vec<(String, Cloud)>,
    #[serde(deserialize_with = "services")]
    services: Vec<ServiceHost>,
    #[serde(deserialize_with = "origins")]
    trusted_origins: Vec<url::Origin>,
    #[serde(deserialize_with = "rule_names")]
    disabled_rules: Vec<String>,
    rules: Vec<Rule>,
    status_words: BTreeMap<String, AnyCase<Meaning>>,
    markers: Vec<Marker>,
    state_fields: Vec<StateField>,
    guesses: Option<bool>,
    verify_writes: Option<bool>,
    agreeing_reads: Option<NonZeroU32>,
}

/// Applies a policy: its bounds replace the settings' own, and its lists add to theirs.
pub fn apply_policy(settings: &mut Settings, policy: Policy) {
    let Policy {
        version: (),
        deadline,
        attempt_timeout,
        poll_interval,
        max_body,
        cloud,
        hosts,
        services,
        trusted_origins,
        disabled_rules,
        rules,
        status_words,
        markers,
        state_fields,
        guesses,
        verify_writes,
        agreeing_reads,
    } = policy;
    settings.deadline = deadline.map_or(settings.deadline, |it| it.0);
    settings.attempt_timeout = attempt_timeout.map_or(settings.attempt_timeout, |it| it.0);
    settings.max_body = max_body.unwrap_or(settings.max_body);
    settings.cloud = cloud.map(|it| it.0).or(settings.cloud);
    if let Some(WrittenDuration(interval)) = poll_interval {
        settings.poll_schedule = Some(Delays::fixed(interval));
    }
    settings.hosts.extend(hosts);
    settings.services.extend(services);
    settings.trusted.extend(trusted_origins);
    settings.disabled.extend(disabled_rules);
    settings.rules.extend(rules);
    settings.words.extend(
        status_words
            .into_iter()
            .map(|(word, meaning)| (word, meaning.0)),
    );
    settings.markers.extend(markers);
    settings.state_fields.extend(state_fields);
    settings.guesses = guesses.unwrap_or(settings.guesses);
    settings.verify_writes = verify_writes.unwrap_or(settings.verify_writes);
    settings.agreeing_reads = agreeing_reads.map_or(settings.agreeing_reads, u32::from);
}

/// Turns off a built-in rule.
pub fn disable_rule(settings: &mut Settings, name: &str) -> Result<(), PolicyError> {
    let rules = clouds::rules_named(&name.trim().to_ascii_lowercase());
    (settings.disabled).extend(rules.ok_or_else(|| PolicyError::rule(name))?);
    Ok(())
}

/// Names the Google service of a host.
pub fn name_service(settings: &mut Settings, host: &str, name: &str) -> Result<(), PolicyError> {
    let lower = name.to_ascii_lowercase();
    let service = catalogue::service_named(lower.trim_end_matches(".googleapis.com"));
    settings.add_service(host, service.ok_or_else(|| PolicyError::service(name))?)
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
    let hosts = BTreeMap::<String, AnyCase<Cloud>>::deserialize(input)?;
    checked(hosts, |it, (host, cloud)| it.add_host(&host, cloud.0)).map(|it| it.hosts)
}

fn services<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<ServiceHost>, D::Error> {
    let services = BTreeMap::<String, String>::deserialize(input)?;
    checked(services, |it, (host, name)| name_service(it, &host, &name)).map(|it| it.services)
}

fn origins<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<url::Origin>, D::Error> {
    let origins = Vec::<String>::deserialize(input)?;
    checked(origins, |it, origin| it.trust_origin(&origin)).map(|it| it.trusted)
}

fn rule_names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let names = Vec::<String>::deserialize(input)?;
    checked(names, |it, name| disable_rule(it, &name)).map(|it| it.disabled)
}
