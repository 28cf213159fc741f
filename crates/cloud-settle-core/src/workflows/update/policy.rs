//! IAM policies.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::fields;
use crate::call::Failure;
use crate::http::json::items;
use crate::workflows::target::protocol;

/// Checks a policy that was read, and gives an empty one its list of bindings.
pub(super) fn prepare(policy: &mut Value) -> Result<(), Box<Failure>> {
    let is_masked = |binding: &Value| {
        binding["role"]
            .as_str()
            .is_some_and(|it| it.contains("_withcond_"))
    };
    if items(policy, "bindings").iter().any(is_masked) {
        return Err(protocol(
            "the policy was read without its conditions, which a write would drop",
        ));
    }
    if policy["bindings"].is_null() {
        fields::set(policy, "bindings", json!([]));
    }
    Ok(())
}

/// What a policy grants. IAM merges, orders and drops bindings without changing that.
pub(super) fn comparable(policy: &Value) -> Value {
    let mut grants = BTreeMap::<String, BTreeSet<&str>>::new();
    for binding in items(policy, "bindings") {
        let condition = ["expression", "title", "description"]
            .map(|it| binding["condition"][it].as_str().unwrap_or_default());
        let key = json!([binding["role"], condition]).to_string();
        for member in items(binding, "members").iter().filter_map(Value::as_str) {
            grants.entry(key.clone()).or_default().insert(member);
        }
    }
    let mut policy = policy.clone();
    fields::set(&mut policy, "bindings", json!(grants));
    fields::set(&mut policy, "version", Value::Null);
    policy
}

pub(super) fn body(before: &Value, after: &Value) -> Value {
    let has_conditions = |policy| {
        items(policy, "bindings")
            .iter()
            .any(|it| it["condition"].is_object())
    };
    let mut policy = after.clone();
    // Version 3 is needed to remove the last condition, too.
    if has_conditions(before) || has_conditions(after) {
        fields::set(&mut policy, "version", 3.into());
    }
    policy
}

/// The default mask leaves out the audit configuration, so a change of that needs another.
pub(super) fn mask(before: &Value, after: &Value) -> Option<&'static str> {
    (before["auditConfigs"] != after["auditConfigs"]).then_some("bindings,etag,auditConfigs")
}
