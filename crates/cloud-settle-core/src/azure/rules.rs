//! Azure's rule table. The status alone decides little: busy comes as 400, 409, 412, 429 and
//! inside operations.

use std::sync::LazyLock;

use http::Method;

use crate::rules::{Arrival, Case, Class::*, Rule, Verdict, Verdict::*};
use crate::wire::text::canonical_path;

const PATIENT: Verdict = Verdict::PATIENT;
const BRIEF: Verdict = Verdict::BRIEF;

const BUSY_CODES: [&str; 13] = [
    "*OperationInProgress",
    "*Busy",
    "*BeingDeleted",
    "*Concurrent*",
    "Conflicting*Operation",
    "RetryableError",
    "RetryableErrorDueToAnotherOperation",
    "ReferencedResourceNotProvisioned",
    "NicReservedForAnotherVm",
    "RequestConflict",
    "ServiceLocked",
    "DeploymentActive",
    "*NotAllowedWhenUpdatingOrDeleting",
];
const BUSY_MESSAGES: [&str; 4] = [
    "another operation",
    "in progress",
    "is busy",
    "is transitioning",
];

pub(crate) fn rules() -> &'static [Rule] {
    static RULES: LazyLock<Vec<Rule>> = LazyLock::new(table);
    &RULES
}

#[rustfmt::skip]
fn table() -> Vec<Rule> {
    vec![
        Rule::row("azure.wrong-url", Invalid, Fail, "These fault the URL, and say nothing of the resource.")
            .when_status([404]).when_code(["SubscriptionNotFound", "InvalidResourceType", "InvalidResourceNamespace"]),
        Rule::row("azure.not-found", NotFound, Fail, "The outcome is `Gone`, also under a missing group or parent.")
            .when_method([Method::GET, Method::HEAD, Method::DELETE]).when_status([404]),

        Rule::row("azure.429-busy-code", Busy, Wait, "Network sends contention as 429 (hashicorp/terraform#7986).")
            .when_status([429]).when_code(BUSY_CODES),
        Rule::row("azure.429-busy-message", Busy, Wait, "So does App Service (microsoft/Partner-Smart-Office#1).")
            .when_status([429]).when_message(BUSY_MESSAGES),
        Rule::row("azure.throttled", Throttled, Wait, "Compute throttles under the code `OperationNotAllowed` (Azure/aks-engine#2295).")
            .when_status([429]),

        Rule::row("azure.quota-code", Quota, Fail, "Only a person can raise it.")
            .when_code(["*QuotaExceeded*", "*QuotaReached*", "*ExceededQuota*", "Insufficient*Quota"]),
        Rule::row("azure.quota", Quota, Fail, "Compute sends it as `OperationNotAllowed` (Azure/karpenter-provider-azure#192).")
            .when_message(["exceeding approved", "exceeding quota", "exceeded*quota", "quota exceeded"]),
        Rule::row("azure.capacity-code", Capacity, Fail, "It may say to retry later, and has lasted days (Azure/azure-cli#2401).")
            .when_code(["*AllocationFailed", "Overconstrained*AllocationRequest", "SkuNotAvailable", "Insufficient*Capacity"]),
        Rule::row("azure.capacity", Capacity, Fail, "The failed account refuses a second create (microsoft/vscode-cosmosdb#1820).")
            .when_message(["experiencing high demand"]),
        Rule::row("azure.vault-not-empty", InUse, Fail, "Soft-deleted items hold a vault for 14 days or more (MicrosoftDocs/azure-docs#42016).")
            .when_code(["BMSUserErrorVaultDeletionNot*", "ServiceResourceNotEmpty*"]),
        Rule::row("azure.name-held-code", NameHeld, Fail, "To restore or purge is the caller's choice (Azure/azure-cli#18146, external-secrets/external-secrets#3519).")
            .when_code(["ObjectIsDeletedButRecoverable", "FlagMustBeSetForRestore", "*InSoftDeletedState", "NameUnavailable"]),
        Rule::row("azure.name-held", NameHeld, Fail, "Machine Learning says so only in words (Azure/ResourceModules#3596).")
            .when_message(["soft-deleted", "soft deleted", "exists in deleted state", "deleted but recoverable"]),
        Rule::row("azure.superseded", Stale, Fail, "A newer write won, and may have been a delete (kubernetes/kubernetes#81282, osbuild/osbuild-composer#1447).")
            .when_code(["CanceledAndSuperseded*", "OperationPreempted"]),
        Rule::row("azure.superseded-message", Stale, Fail, "The same, under another code.")
            .when_message(["superseded by", "preempted by"]),
        Rule::row("azure.group-deleting", Deleting, Fail, "Waiting only turns it into a 404 (Azure/azure-cli#28679).")
            .when_code(["ResourceGroupBeingDeleted"]),
        Rule::row("azure.locked", WrongState, Fail, "It says to try again, once someone removes the lock (Azure/apiops#606).")
            .when_code(["ScopeLocked"]),
        Rule::row("azure.dependency-failed", WrongState, Fail, "Someone must repair or delete the dependency (gardener/gardener-extension-provider-azure#2).")
            .when_message(["is in Failed state"]),
        Rule::row("azure.deployment-failed", Other, Fail, "A repeat runs the whole template again (microsoft/openshift-origin#42).")
            .when_code(["DeploymentFailed"]),

        Rule::row("azure.target-marked-for-deletion", Deleting, Fail, "The write would create it again (Azure/azure-sdk-for-python#2702).")
            .when_method([Method::PUT, Method::PATCH]).when_message(["marked for deletion"])
            .when("the marked resource is the call's, or its parent", marks_the_target),
        Rule::row("azure.target-deleting", Deleting, Fail, "AKS words it as busy, but once the delete has ended the write would create the cluster again.")
            .when_method([Method::PUT, Method::PATCH]).when_message(["operation (Deleting) is in progress", "in progress delete managed cluster"]),
        Rule::row("azure.marked-for-deletion", Busy, Wait, "A NIC cannot be updated until its VM has gone, which took up to 261 s (hashicorp/terraform-provider-azurerm#4330).")
            .when_message(["marked for deletion"]),

        Rule::row("azure.busy-code", Busy, Wait, "Network, SQL, Storage, Key Vault and others (Azure/terraform-provider-azapi#503, Azure/azure-service-operator#737, pulumi/pulumi-azure-native#4343).")
            .when_code(BUSY_CODES),
        Rule::row("azure.busy-conflict", Busy, Wait, "These codes mean busy only with such a message (DNSControl/dnscontrol#4363, Azure/azure-cli#15765).")
            .when_code(["Conflict", "PreconditionFailed", "EtagMismatch"])
            .when_message(["another operation", "in progress", "operations like*queued", "conflict with a concurrent request"]),
        Rule::row("azure.busy-message", Busy, Wait, "AKS sends it as `OperationNotAllowed`, and Cosmos DB as 412 (Azure/AKS#2341, hashicorp/terraform-provider-azurerm#15842).")
            .when_status([409, 412]).when_message(BUSY_MESSAGES),
        Rule::row("azure.busy-in-operation", Busy, Wait, "The same words end an accepted operation (Azure/bicep-registry-modules#4451).")
            .when_arrival(Arrival::InOperation).when_message(BUSY_MESSAGES),
        Rule::row("azure.try-later", Busy, Wait, "\"Retry\" or \"try again\" alone often needs a person first (kubernetes/kubernetes#96706).")
            .when_status([409]).when("a sentence asks to try or retry later", asks_to_try_later),

        Rule::row("azure.in-use", InUse, PATIENT, "A teardown race, or a holder that never leaves (Azure/ARO-RP#1292, Azure/azure-rest-api-specs#26000).")
            .when_code(["NicInUse", "InUseSubnetCannotBeDeleted", "PublicIPAddressCannotBeDeleted", "CannotDeleteResource"]),
        Rule::row("azure.delete-in-use", InUse, PATIENT, "The same, for other types.")
            .when_method([Method::DELETE]).when_code(["*InUse*", "*CannotBeDeleted*"]),
        Rule::row("azure.not-replicated", Propagation, PATIENT, "Replication and a wrong id read the same (Azure/avdaccelerator#76, hashicorp/terraform-provider-azurerm#31712).")
            .when_code(["PrincipalNotFound", "AccountProvisioningStateInvalid"]),
        Rule::row("azure.parent-not-visible", Propagation, BRIEF, "A new group is not at once visible in every region (hashicorp/terraform-provider-azurerm#18268).")
            .when_code(["ResourceGroupNotFound", "ParentResourceNotFound"]),

        Rule::row("azure.stale", Stale, Fail, "Private DNS reports it inside the operation.")
            .when_code(["PreconditionFailed", "EtagMismatch", "ConditionNotMet"]),
        Rule::row("azure.already-exists", AlreadyExists, Fail, "The name is taken (Azure/azure-cli#8599).")
            .when_code(["*AlreadyExists", "*AlreadyTaken", "RoleAssignmentExists"]),
        Rule::row("azure.not-registered", WrongState, Fail, "To register the provider would be a write that nobody asked for (Azure/azure-sdk-for-java#1154).")
            .when_code(["MissingSubscriptionRegistration", "MissingRegistrationForResourceProvider", "Subscription*Not*Registered"]),
        Rule::row("azure.not-allowed", WrongState, Fail, "A stopped or generalised VM, an attached disk: time changes nothing (hashicorp/terraform-provider-azurerm#477).")
            .when_code(["OperationNotAllowed"]).when("the status is not a 5xx", is_no_server_error),
    ]
}

fn is_no_server_error(case: &Case<'_>) -> bool {
    !case.complaint.status.is_some_and(|it| it.is_server_error())
}

fn asks_to_try_later(case: &Case<'_>) -> bool {
    let mut sentences = case.messages.iter().flat_map(|it| it.split(". "));
    sentences.any(|sentence| {
        let mut words = sentence.split(|c: char| !c.is_alphabetic());
        words.any(|word| matches!(word, "try" | "retry")) && words.any(|word| word == "later")
    })
}

/// It is taken to be the target unless the message names another resource, since the mistake on
/// that side only fails a call, and on the other brings a resource back.
fn marks_the_target(case: &Case<'_>) -> bool {
    let path = canonical_path(case.cx.call.url.path()) + "/";
    let messages = case.messages.iter();
    let mut subjects = messages.filter_map(|it| Some(it.split_once("marked for deletion")?.0));
    subjects.any(|subject| match last_named(subject) {
        None => true,
        Some((_, id)) if id.starts_with('/') => path.starts_with(&(canonical_path(id) + "/")),
        // A NIC or a group may well have its VM's name.
        Some((before, name))
            if before.ends_with(" vm ") || before.ends_with("virtual machine ") =>
        {
            let instance = name.rsplit_once('_').map(|(set, index)| {
                format!("/virtualmachinescalesets/{set}/virtualmachines/{index}/")
            });
            path.contains(&format!("/virtualmachines/{name}/"))
                || path.contains(&format!("/virtualmachinescalesets/{name}/"))
                || instance.is_some_and(|instance| path.contains(&instance))
        }
        Some((_, name)) => path.contains(&format!("/{name}/")),
    })
}

/// The last resource that `text` names, in quotes or by its id, and the text before that.
fn last_named(text: &str) -> Option<(&str, &str)> {
    let quoted = text
        .rsplit_once('\'')
        .and_then(|(it, _)| it.rsplit_once('\''));
    let by_id = || {
        let (before, id) = text.split_at(text.rfind("/subscriptions/")?);
        Some((before, id.split_whitespace().next()?))
    };
    let is_resource = |(before, _): &(&str, &str)| !before.ends_with("operation ");
    quoted.filter(is_resource).or_else(by_id)
}
