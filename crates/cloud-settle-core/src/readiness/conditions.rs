//! Resources that a controller reconciles, as Knative's and Kubernetes' are.

use serde_json::Value;

use super::ResourceState;
use crate::http::json;

/// What the resource's generation and its `Ready` condition say, if it has either.
pub(super) fn read(resource: &Value) -> Option<(ResourceState, Option<String>)> {
    let generation = |paths: [&str; 2]| {
        let value = paths.iter().find_map(|path| json::at(resource, path))?;
        json::scalar(value)?.parse::<u64>().ok()
    };
    let wanted = generation(["metadata.generation", "generation"]);
    let observed = generation(["status.observedGeneration", "observedGeneration"]);
    // Until the controller has seen the new generation, every state is the last rollout's.
    let is_behind = wanted
        .zip(observed)
        .is_some_and(|(wanted, observed)| observed < wanted);
    if is_behind || resource["reconciling"] == true {
        return Some((ResourceState::Running, Some("Reconciling".to_owned())));
    }
    let Some(condition) = main_condition(resource) else {
        let is_unseen = json::at(resource, "metadata.generation").is_some()
            && json::field(resource, "apiVersion").is_some_and(|it| it != "v1");
        return is_unseen.then_some((ResourceState::Running, None));
    };
    let reason = json::text(condition, "reason");
    let value = json::scalar(&condition["status"]).or_else(|| json::scalar(&condition["state"]));
    // Cloud Run's second version has an enum, which may come as a number.
    let readiness = match value.as_deref() {
        Some("True" | "CONDITION_SUCCEEDED" | "4") => ResourceState::Ready,
        Some("False" | "CONDITION_FAILED" | "3") => ResourceState::Failed,
        // A domain mapping waits here until the caller has made its DNS records.
        _ if reason == Some("CertificatePending") => ResourceState::Ready,
        _ => ResourceState::Running,
    };
    Some((readiness, reason.map(str::to_owned)))
}

/// `Ready`, or for an execution of a job, `Completed`.
pub(crate) fn main_condition(resource: &Value) -> Option<&Value> {
    let of_type = |name| {
        let beside_status = json::items(resource, "conditions").iter();
        (json::items(resource, "status.conditions").iter())
            .chain(beside_status.filter(|_| resource["terminalCondition"].is_null()))
            .find(|it| json::text(it, "type") == Some(name))
    };
    of_type("Ready").or_else(|| of_type("Completed"))
}
