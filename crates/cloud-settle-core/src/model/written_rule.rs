//! A rule as a policy file spells it.

use http::Method;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::rule::{lower_case, patterns};
use super::{AnyCase, Arrival, Class, Cloud, Phrase, Rule, Verdict, fold_code};
use crate::http::text;

#[derive(Deserialize)]
#[serde(rename = "Rule", deny_unknown_fields)]
struct WrittenRule {
    name: String,
    verdict: Verdict,
    class: Option<AnyCase<Class>>,
    when: Conditions,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Conditions {
    cloud: Option<AnyCase<Cloud>>,
    arrival: Option<AnyCase<Arrival>>,
    method: Option<Vec<String>>,
    status: Option<Vec<u16>>,
    class: Option<Vec<AnyCase<Class>>>,
    code: Option<Vec<String>>,
    message: Option<Vec<String>>,
    unless_message: Vec<String>,
    phrase: Option<Vec<String>>,
    unless_phrase: Vec<String>,
    host: Option<Vec<String>>,
    #[serde(rename = "type")]
    types: Option<Vec<String>>,
}

impl WrittenRule {
    fn into_rule(self) -> Result<Rule, String> {
        let Self { name, when, .. } = self;
        if when == Conditions::default() {
            return Err(format!("rule {name:?} has no condition under `when`"));
        }
        if let Some(status) = when
            .status
            .iter()
            .flatten()
            .find(|it| !(300..600).contains(*it))
        {
            return Err(format!("rule {name:?}: {status} is not an error status"));
        }
        let mut hosts = when.host.iter().flatten();
        if let Some(host) = hosts.find(|it| it.is_empty() || it.contains(['/', ':', ' '])) {
            return Err(format!(
                r#"rule {name:?}: {host:?} is not a host such as "*.example.com""#
            ));
        }
        let mut phrases = when.phrase.iter().flatten().chain(&when.unless_phrase);
        if let Some(phrase) = phrases.find(|it| !is_plain_words(it)) {
            return Err(format!(
                "rule {name:?}: the phrase {phrase:?} can never match; write separate words \
                 without punctuation, or use `message`"
            ));
        }
        let methods = when.method.iter().flatten().map(|method| {
            let known = ["GET", "HEAD", "OPTIONS", "PUT", "PATCH", "POST", "DELETE"];
            let known = known.iter().find(|it| it.eq_ignore_ascii_case(method));
            let parsed = known.and_then(|known| known.parse().ok());
            parsed.ok_or_else(|| format!("rule {name:?}: {method:?} is not an HTTP method"))
        });
        let methods = methods.collect::<Result<Vec<Method>, _>>()?;
        let rule = Rule {
            class: self.class.map(|it| it.0),
            cloud: when.cloud.map(|it| it.0),
            arrival: when.arrival.map(|it| it.0),
            methods: when.method.map(|_| methods),
            statuses: when.status,
            classes: when.class.map(|it| it.iter().map(|it| it.0).collect()),
            codes: when.code.map(|it| patterns(it, fold_code).collect()),
            messages: when
                .message
                .map(|it| patterns(it, str::to_lowercase).collect()),
            phrases: when
                .phrase
                .map(|it| it.into_iter().map(Phrase::new).collect()),
            hosts: when.host.map(|it| lower_case(it).collect()),
            types: when.types.map(|it| lower_case(it).collect()),
            ..Rule::new(name, self.verdict)
        };
        Ok(rule
            .unless_message(when.unless_message)
            .unless_phrase(when.unless_phrase))
    }
}

/// A phrase is compared with a message that has lost its punctuation and its camel case.
fn is_plain_words(phrase: &str) -> bool {
    let mut terms = phrase
        .split_whitespace()
        .filter(|it| *it != "..")
        .peekable();
    let is_word = |word: &str| {
        word.chars().all(|it| it.is_alphanumeric() || it == '*')
            && word.split('*').all(|part| text::words(part).count() <= 1)
    };
    terms.peek().is_some() && terms.flat_map(|it| it.split('/')).all(is_word)
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let written = WrittenRule::deserialize(input)?;
        written.into_rule().map_err(D::Error::custom)
    }
}
