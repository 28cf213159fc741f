//! IAM policies: `getIamPolicy` and `setIamPolicy`.
//!
//! A policy is stored as a child of its resource, so it is deleted with it.

use serde_json::{Value, json};

use super::errors::invalid;
use super::guards;
use super::name::{Family, Name};
use super::request::GcpRequest;
use super::table::Role;
use crate::error::CloudError;
use crate::json::{self, merged, without_nulls};
use crate::store::{Change, Key, Leftover, Resource, Step, Steps, View};

const KEY_SUFFIX: &str = "/:iam/policy";
/// The etag of a policy that has never been set.
const EMPTY_ETAG: &str = "ACAB";
/// A version 1 read puts this, and a hash of the condition, after a conditional binding's role.
const CONDITION_MARK: &str = "_withcond_";

pub(crate) fn policy_key(resource: &Name) -> Key {
    resource.key() + KEY_SUFFIX
}

pub(super) fn is_policy_key(key: &str) -> bool {
    key.ends_with(KEY_SUFFIX)
}

/// The true policy, or `None` if its resource is absent.
pub(crate) fn stored_policy(resource: &Name, view: View<'_>) -> Option<Value> {
    let stored = view.get(&policy_key(resource)).map(|it| it.json().clone());
    stored.or_else(|| view.get(&resource.key()).map(|_| json!({"bindings": []})))
}

/// The change that stores a policy. Like IAM, it drops the bindings that have no members.
pub(crate) fn policy_steps(resource: &Name, policy: &Value, view: View<'_>) -> Steps {
    let has_members = |binding: &&Value| !json::items(&binding["members"]).is_empty();
    let bindings: Vec<_> = bindings(policy).iter().filter(has_members).collect();
    let json =
        without_nulls(&json!({"bindings": bindings, "auditConfigs": policy["auditConfigs"]}));
    let key = policy_key(resource);
    let change = Change::put(json.into(), view.get(&key).is_some(), Leftover::Nothing);
    let name = resource.to_string().into();
    Step { key, name, change }.into()
}

/// Serves `getIamPolicy` and `testIamPermissions`. The caller has every permission.
pub(super) fn read(request: &GcpRequest<'_>, view: View<'_>) -> Result<Value, CloudError> {
    if request.role() == Role::TestPermissions {
        let pairs = request
            .http
            .url
            .query_pairs()
            .filter(|(name, _)| name == "permissions");
        let mut asked: Vec<Value> = pairs.map(|(_, it)| it.into()).collect();
        asked.extend_from_slice(json::items(&request.body["permissions"]));
        return Ok(json!({"permissions": asked}));
    }
    let query = |name| request.http.query(name).map(Value::from);
    let requested = query("options.requestedPolicyVersion")
        .or_else(|| query("optionsRequestedPolicyVersion"))
        .unwrap_or_else(|| request.body["options"]["requestedPolicyVersion"].clone());
    Ok(render(
        view.get(&policy_key(&request.name)),
        version(&requested)?,
    ))
}

pub(super) fn set(request: &GcpRequest<'_>, view: View<'_>) -> Result<Steps, CloudError> {
    let (name, body) = (&request.name, &request.body);
    let is_compute = name.family == Family::Compute;
    // Storage's body is the policy. Compute also accepts `bindings` and `etag` at the top level.
    let is_flat = name.family == Family::Storage || (is_compute && body.get("bindings").is_some());
    let Some(sent) = body.get("policy").or(is_flat.then_some(body)) else {
        return Err(invalid("The request has no policy."));
    };
    let old = view.get(&policy_key(name));
    check(name, old, sent)?;
    let mut policy = sent.clone();
    // The default mask is "bindings, etag", so audit settings change only when it names them.
    let mask = body["updateMask"].as_str().unwrap_or_default();
    if !is_compute && !mask.contains("auditConfigs") && !mask.contains("audit_configs") {
        let kept = old.map_or(Value::Null, |old| old.json()["auditConfigs"].clone());
        json::set(&mut policy, &["auditConfigs"], kept);
    }
    Ok(policy_steps(name, &policy, view))
}

/// Checks the etag and the version. With no etag, a version 1 policy overwrites any conditions.
fn check(name: &Name, old: Option<&Resource>, sent: &Value) -> Result<(), CloudError> {
    let sent_etag = sent["etag"].as_str().filter(|it| !it.is_empty());
    if sent_etag.is_some_and(|sent| sent != etag(old)) {
        let message = "There were concurrent policy changes. Please retry the whole \
                       read-modify-write with exponential backoff.";
        return Err(match name.family {
            Family::Compute | Family::Storage => CloudError::new(412, "conditionNotMet", message),
            _ => CloudError::new(409, "ABORTED", message),
        });
    }
    if version(&sent["version"])? < 3 {
        if has_conditions(sent) {
            return Err(invalid(
                "Specified policy version (1) must be at least 3 based on the policy's contents.",
            ));
        }
        if sent_etag.is_some() && old.is_some_and(|old| has_conditions(old.json())) {
            return Err(invalid(
                "Specified policy version (1) cannot be less than the existing policy version (3).",
            ));
        }
    }
    let mut roles = bindings(sent).iter().filter_map(|it| it["role"].as_str());
    match roles.find(|role| role.contains(CONDITION_MARK)) {
        Some(role) => Err(invalid(format!(
            "Role {role} is not supported for this resource."
        ))),
        None => Ok(()),
    }
}

/// The policy as a client that understands `version` gets it.
pub(super) fn render(stored: Option<&Resource>, version: u64) -> Value {
    let policy = stored.map_or(&Value::Null, Resource::json);
    let shows_conditions = version == 3 && has_conditions(policy);
    let show = |binding: &Value| match &binding["condition"] {
        condition if condition.is_null() || shows_conditions => binding.clone(),
        condition => {
            let (role, hash) = (
                binding["role"].as_str().unwrap_or_default(),
                guards::hash(condition),
            );
            let role = format!("{role}{CONDITION_MARK}{hash:020x}");
            merged(binding, &json!({"role": role, "condition": null}))
        }
    };
    let bindings: Vec<_> = bindings(policy).iter().map(show).collect();
    let fields = json!({
        "version": if shows_conditions { 3 } else { 1 },
        "etag": etag(stored),
        "bindings": (!bindings.is_empty()).then_some(bindings),
    });
    merged(policy, &fields)
}

fn etag(stored: Option<&Resource>) -> String {
    stored.map_or_else(|| EMPTY_ETAG.to_owned(), |it| guards::encoded(it.version))
}

fn bindings(policy: &Value) -> &[Value] {
    json::items(&policy["bindings"])
}

fn has_conditions(policy: &Value) -> bool {
    bindings(policy).iter().any(|it| !it["condition"].is_null())
}

/// Reads a policy version, which JSON may carry as a number or as a string.
fn version(sent: &Value) -> Result<u64, CloudError> {
    match sent.as_u64().or_else(|| sent.as_str()?.parse().ok()) {
        None if sent.is_null() => Ok(1),
        Some(0 | 1) => Ok(1),
        Some(3) => Ok(3),
        _ => Err(invalid("The policy version must be 0, 1 or 3.")),
    }
}
