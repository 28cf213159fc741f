//! Azure's fields and words for the state of an operation or a resource.

use serde_json::Value;

use crate::http::ResourcePath;
use crate::model::{Meaning, StateField};
use crate::protocols::azure::awaits_the_caller;
use crate::readiness::TypeInfo;
use crate::readiness::words::{WordKind, word_kind};

const FIELDS: [&str; 7] = [
    "properties.provisioningState",
    "provisioningState",
    "properties.status",
    "properties.state",
    "properties.lifecycle",
    "status",
    "state",
];

/// The endings of collections whose members run to an end, by Resource Manager's type definitions.
#[rustfmt::skip]
const JOBS: [&str; 17] = [
    "jobs", "runs", "executions", "builds", "tasks", "operations", "operationstatus", "operationsstatus",
    "operationstatuses", "operationresults", "assessments", "histories", "validations", "actions",
    "connectionanalyzers", "rollouts", "batches",
];
/// Jobs that run until they are stopped.
const NOT_JOBS: [&str; 2] = ["streamingjobs", "continuouswebjobs"];

pub(super) fn describe(path: ResourcePath<'_>, resource: &Value) -> TypeInfo {
    // The cloud has done its part, so the state is not worth waiting for.
    if awaits_the_caller(resource) {
        return TypeInfo::default();
    }
    let collection = path.collection().to_ascii_lowercase();
    // The fields of a document or a twin are the user's own.
    if matches!(&*collection, "docs" | "digitaltwins") {
        return TypeInfo::default();
    }
    let is_job = holds_jobs(&collection) || path.ends_with("jobs/instances/*");
    TypeInfo {
        fields: FIELDS.into(),
        is_job,
        is_running_unfinished: is_job,
        // A Batch task is `active` while it is queued.
        is_active_unfinished: collection == "tasks",
        created: is_job.then_some(Meaning::Running),
        ..TypeInfo::default()
    }
}

/// Whether the members of a collection run to an end. Its name is in lower case.
pub(super) fn holds_jobs(collection: &str) -> bool {
    JOBS.iter().any(|it| collection.ends_with(it)) && !NOT_JOBS.contains(&collection)
}

/// What an operation's status means, if it is a word that is known to be about operations.
///
/// Only `Succeeded`, `Failed` and `Canceled` are in the contract, but services use others too.
pub(super) fn operation_meaning(word: &str) -> Option<Meaning> {
    let is_any = |words: &[&str]| words.iter().any(|it| it.eq_ignore_ascii_case(word));
    match word_kind(word) {
        WordKind::Finished => Some(Meaning::Succeeded),
        _ if is_any(&["Ready", "Provisioned", "DeletionSuccess"]) => Some(Meaning::Succeeded),
        WordKind::Failed => Some(Meaning::Failed),
        _ if is_any(&["Skipped", "Deduped"]) => Some(Meaning::Failed),
        _ => is_any(&["InProgress", "Running", "NotStarted"]).then_some(Meaning::Running),
    }
}

/// States that the general rules cannot find, from the waits that terraform-provider-azurerm and
/// azure-service-operator have for these types.
#[rustfmt::skip]
pub(super) fn fields() -> Vec<StateField> {
    let field = |kind: &str, path: &str| StateField::new(format!("properties.{path}")).when_type([kind]);
    vec![
        field("Microsoft.HDInsight/clusters", "clusterState").ready(["Running", "Operational"]).failed(["*Error", "*Failed", "TimedOut", "Aborted"]),
        field("Microsoft.AAD/domainServices", "replicaSets.serviceStatus").ready(["Running"]).failed(["Failed", "TearingDown"]),
        field("Microsoft.Cache/redisEnterprise/databases", "geoReplication.linkedDatabases.state").running(["Linking", "Unlinking"]).failed(["*Failed"]),
        field("Microsoft.Synapse/workspaces", "encryption.cmk.status").running(["Updating", "ActivatingWorkspace"]),
        field("Microsoft.Web/sites", "inProgressOperationId").running(["*"]),
        field("Microsoft.Web/sites/slots", "inProgressOperationId").running(["*"]),
        // The token that the caller needs is there, and the next step is the caller's.
        field("Microsoft.Web/staticSites/customDomains", "status").ready(["Validating", "Ready"]).failed(["Failed"]),
        field("Microsoft.Compute/snapshots", "completionPercent").ready(["100", "100.0"]),
        field("Microsoft.Compute/disks", "completionPercent").ready(["100", "100.0"]),
        field("Microsoft.Cdn/profiles/customDomains", "domainValidationState").running(["Submitting", "RefreshingValidationToken"]).failed(["Rejected", "TimedOut", "InternalError"]),
        field("replicationProtectedItems", "protectionState").ready(["Protected"]).failed(["*Failed", "Cancel*"]),
        field("Microsoft.Automation/automationAccounts/*Modules", "error.message").failed(["*"]),
        field("runtimeEnvironments/packages", "error.message").failed(["*"]),
        field("Microsoft.Network/privateEndpoints", "privateLinkServiceConnections.properties.privateLinkServiceConnectionState.status").failed(["Rejected"]),
        field("Microsoft.Network/privateEndpoints", "manualPrivateLinkServiceConnections.properties.privateLinkServiceConnectionState.status").failed(["Rejected"]),
        field("runCommands", "instanceView.executionState").running(["Pending", "Running"]).failed(["Failed", "TimedOut", "Canceled"]),
        StateField::new("value.deploymentStatus").when_type(["networkManagers"]).ready(["Deployed"]).failed(["Failed"]),
        StateField::new("registrationState").when_type(["providers"]),
        // These are `completed` whether they worked or not.
        StateField::new("result").when_type(["*builds", "*runs", "batches"]).failed(["failed", "canceled", "cancelled"]),
        StateField::new("executionInfo.result").when_type(["jobs/tasks"]).failed(["failure"]),
    ]
}
