//! OpenTofu's values, which are like JSON but may be unknown until the apply.

use std::collections::BTreeMap;

use anyhow::Result;
use rmpv::Value;
use serde::de::DeserializeOwned;

use super::messages::DynamicValue;
use crate::state::State;

pub type Attributes = BTreeMap<String, Value>;

pub fn unknown() -> Value {
    Value::Ext(0, vec![0])
}

pub fn has_unknown(value: &Value) -> bool {
    value.is_ext()
        || value
            .as_map()
            .is_some_and(|it| it.iter().any(|(_, it)| has_unknown(it)))
}

impl DynamicValue {
    /// `None` stands for a resource that does not exist.
    pub fn attributes(&self) -> Result<Option<Attributes>> {
        let value = rmpv::decode::read_value(&mut &self.msgpack[..])?;
        let named =
            |(name, value): &(Value, Value)| Some((name.as_str()?.to_owned(), value.clone()));
        Ok(value
            .as_map()
            .map(|it| it.iter().filter_map(named).collect()))
    }

    /// Leaves out what is null or unknown.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let Some(mut attributes) = self.attributes()? else {
            return Ok(None);
        };
        attributes.retain(|_, it| !it.is_nil() && !has_unknown(it));
        Ok(serde_json::from_value(serde_json::to_value(attributes)?)?)
    }

    pub fn of_attributes(attributes: Attributes) -> Result<Self> {
        let map = attributes
            .into_iter()
            .map(|(name, value)| (name.into(), value));
        let mut encoded = Self::default();
        rmpv::encode::write_value(&mut encoded.msgpack, &Value::Map(map.collect()))?;
        Ok(encoded)
    }

    pub fn of_state(state: &State) -> Self {
        Self::of_json(
            serde_json::json!(state.status.map(|_| state))
                .to_string()
                .into(),
        )
    }

    pub fn of_json(json: Vec<u8>) -> Self {
        Self {
            json,
            ..Self::default()
        }
    }
}
