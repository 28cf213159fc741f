//! A field that says whether a resource is ready.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Meaning;
use super::rule::lower_case;
use crate::http::{json, text};

/// A field that [`Until::ready`](crate::Until::ready) must read, as well as the usual ones.
///
/// ```
#[doc = include_str!("../doctest_prelude.txt")]
/// use cloud_settle::{StateField, Until};
///
/// let agent = StateField::new("properties.agent")
///     .when_type(["Microsoft.Compute/virtualMachines"])
///     .ready(["Up"])
///     .failed(["Crashed*"]);
/// let (cloud, client) = fake_cloud(Settle::new().state_field(agent));
/// cloud.arm().has(VM, json!({"properties": {"agent": "CrashedAtBoot"}}));
///
/// let error = client.get(VM).until(Until::ready()).settle().await.unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Failed);
/// # Ok(()) }
/// ```
///
/// - Case is ignored in values, and `*` stands for any text.
/// - A value that is in no list means "not yet" if there is a [`ready`](Self::ready) list, and
///   "ready" otherwise. If there are no lists at all, the value is read like any state word.
/// - A field that is absent does not delay the wait.
/// - Your lists replace the built-in reading of the field, so `.ready(["*"])` makes a wait ignore
///   it.
#[derive(Clone, Debug)]
#[must_use = "a state field does nothing until it is given to `Settle::state_field`"]
pub struct StateField {
    pub(crate) field: String,
    pub(crate) types: Vec<String>,
    /// In lower case.
    values: Vec<(String, Meaning)>,
}

impl StateField {
    /// The field at a dotted path such as `properties.routingState`. Where the path passes through
    /// an array, every item counts.
    pub fn new(field: impl Into<String>) -> Self {
        Self {
            field: field.into(),
            types: Vec::new(),
            values: Vec::new(),
        }
    }

    /// Only for resources of these types, which are written as for
    /// [`Rule::when_type`](crate::Rule::when_type). Without this, the field is read for every type.
    pub fn when_type(mut self, types: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.types.extend(lower_case(types));
        self
    }

    /// The values that mean ready.
    pub fn ready(self, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(values, Meaning::Succeeded)
    }

    /// The values that mean not yet.
    pub fn running(self, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(values, Meaning::Running)
    }

    /// The values that end the wait as failed.
    pub fn failed(self, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(values, Meaning::Failed)
    }

    fn with(
        mut self,
        values: impl IntoIterator<Item = impl Into<String>>,
        meaning: Meaning,
    ) -> Self {
        (self.values).extend(
            values
                .into_iter()
                .map(|it| (it.into().trim().to_lowercase(), meaning)),
        );
        self
    }

    /// What a value means by the lists, unless there are none. A value that is spelt out outranks
    /// one with a `*`.
    pub(crate) fn meaning(&self, value: &str) -> Option<Meaning> {
        let (value, listed) = (value.to_lowercase(), || self.values.iter());
        let found = (listed().find(|(it, _)| *it == value))
            .or_else(|| listed().find(|(it, _)| text::matches(it, &value)));
        match found {
            Some((_, meaning)) => Some(*meaning),
            None if self.values.is_empty() => None,
            None if listed().any(|(_, it)| *it == Meaning::Succeeded) => Some(Meaning::Running),
            None => Some(Meaning::Succeeded),
        }
    }
}

impl<'de> Deserialize<'de> for StateField {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(rename = "StateField", deny_unknown_fields)]
        struct WrittenStateField {
            field: String,
            #[serde(default, rename = "type")]
            types: Vec<String>,
            #[serde(default)]
            ready: Vec<Value>,
            #[serde(default)]
            running: Vec<Value>,
            #[serde(default)]
            failed: Vec<Value>,
        }

        let written = WrittenStateField::deserialize(input)?;
        if written
            .field
            .split('.')
            .any(|part| part.is_empty() || part.trim() != part)
        {
            return Err(D::Error::custom(format_args!(
                r#"{:?} is not a field such as "properties.routingState""#,
                written.field
            )));
        }
        let texts = |values: &[Value]| {
            let texts: Option<Vec<_>> = values.iter().map(json::scalar).collect();
            texts.ok_or_else(|| {
                D::Error::custom("a state's values are strings, numbers or booleans")
            })
        };
        Ok(Self::new(written.field)
            .when_type(written.types)
            .ready(texts(&written.ready)?)
            .running(texts(&written.running)?)
            .failed(texts(&written.failed)?))
    }
}
