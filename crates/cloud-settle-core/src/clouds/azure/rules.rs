//! Azure's rule table. The status alone decides little: busy comes as 400, 409, 412, 429 and
//! inside operations.

use http::Method;

use super::marked::marks_the_target;
use crate::classify::{Case, Confidence, Row, rule};
use crate::clouds::BUSY_PROSE;
use crate::clouds::missing::code_says_so;
use crate::clouds::writes::runs_a_script;
use crate::model::{Arrival, Class::*, Verdict, Verdict::*};

const PATIENT: Verdict = Verdict::PATIENT;
const BRIEF: Verdict = Verdict::BRIEF;

const BUSY_CODES: [&str; 14] = [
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
    "Directory_ConcurrencyViolation",
    "*NotAllowedWhenUpdatingOrDeleting",
];
const BUSY_MESSAGES: [&str; 4] = [
    "another operation",
    "in progress",
    "is busy",
    "is transitioning",
];

/// The rows for known errors, the guesses, and the defaults. The shared rows go between them.
pub(crate) fn rules() -> [Vec<Row>; 3] {
    [known(), guesses(), defaults()]
}

#[rustfmt::skip]
fn known() -> Vec<Row> {
    vec![
        rule("azure.script-failed", Other, Fail)
            .when_arrival(Arrival::InOperation)
            .because("The message quotes your own program's output, and a repeat would run the program again.")
            .only_if("the operation ran a script or a command", ran_a_script).never_caused_by_own_writes(),
        rule("azure.wrong-url", Invalid, Fail)
            .when_status([404]).when_code(["SubscriptionNotFound", "InvalidResourceType", "InvalidResourceNamespace", "InvalidApiVersion*", "NoRegisteredProviderFound", "MissingSubscription", "InvalidSubscriptionId", "NoHttpResourceFound", "InvalidUri"])
            .because("These fault the URL, and say nothing of the resource."),
        rule("azure.not-found", NotFound, Fail)
            .when_method([Method::GET, Method::HEAD, Method::DELETE]).when_status([404])
            .because("The outcome is `Gone`, also under a missing group or parent."),
        rule("azure.missing", NotFound, Gone)
            .when_method([Method::GET, Method::HEAD, Method::DELETE]).when_status([400, 409])
            .because("Some providers report a missing item so, as with `RoleAssignmentDoesNotExist`.")
            .only_if("a code says that a resource of the call's own type is not found", code_says_so),
        rule("azure.missing-reference", NotFound, Gone)
            .when_method([Method::DELETE]).when_status([400]).when_message(["removed object references do not exist"])
            .because("Graph answers so when the member or owner to remove is not there."),

        rule("azure.429-busy-code", Busy, Wait)
            .when_status([429]).when_code(BUSY_CODES)
            .because("Network sends contention as 429 (hashicorp/terraform#7986)."),
        rule("azure.429-busy-message", Busy, Wait)
            .when_status([429]).when_message(BUSY_MESSAGES)
            .because("So does App Service (microsoft/Partner-Smart-Office#1)."),
        rule("azure.throttled", Throttled, Wait)
            .when_status([429])
            .because("Compute throttles under the code `OperationNotAllowed` (Azure/aks-engine#2295)."),
        rule("azure.retry-with", Busy, Wait)
            .when_status([449])
            .because("Cosmos DB documents it as a race between two writes, which is safe to repeat."),

        rule("azure.quota-code", Quota, Fail)
            .when_code(["*QuotaExceeded*", "*QuotaReached*", "*ExceededQuota*", "Insufficient*Quota"])
            .because("Only a person can raise it.").proves_refusal(&["QuotaExceeded"]),
        rule("azure.capacity-code", Capacity, Fail)
            .when_code(["*AllocationFailed", "Overconstrained*AllocationRequest", "SkuNotAvailable", "Insufficient*Capacity"])
            .because("It may say to retry later, and has lasted days (Azure/azure-cli#2401).").proves_refusal(&["AllocationFailed", "ZonalAllocationFailed", "SkuNotAvailable"]),
        rule("azure.vault-not-empty", InUse, Fail)
            .when_code(["BMSUserErrorVaultDeletionNot*", "ServiceResourceNotEmpty*"])
            .because("Soft-deleted items hold a vault for 14 days or more (MicrosoftDocs/azure-docs#42016).").never_caused_by_own_writes(),
        rule("azure.name-held-code", NameHeld, Fail)
            .when_code(["ObjectIsDeletedButRecoverable", "FlagMustBeSetForRestore", "*InSoftDeletedState", "NameUnavailable"])
            .because("To restore or purge is the caller's choice (Azure/azure-cli#18146, external-secrets/external-secrets#3519)."),
        rule("azure.superseded", Stale, Fail)
            .when_code(["CanceledAndSuperseded*", "OperationPreempted"])
            .because("A newer write won, and may have been a delete (kubernetes/kubernetes#81282, osbuild/osbuild-composer#1447).").superseded(),
        rule("azure.group-deleting", Deleting, Fail)
            .when_code(["ResourceGroupBeingDeleted"])
            .because("Waiting only turns it into a 404 (Azure/azure-cli#28679)."),
        rule("azure.locked", WrongState, Fail)
            .when_code(["ScopeLocked"])
            .because("It says to try again, once someone removes the lock (Azure/apiops#606)."),
        rule("azure.leased", WrongState, Fail)
            .when_code(["LeaseId*", "LeaseNotPresent*", "LeaseLost", "LeaseAlreadyPresent"])
            .because("Storage sends it as 412, but a fresh read does not mend it, and a lease may have no end."),
        rule("azure.deployment-failed", Other, Fail)
            .when_code(["DeploymentFailed"])
            .because("A repeat runs the whole template again (microsoft/openshift-origin#42).").never_caused_by_own_writes(),
        rule("azure.already-exists", AlreadyExists, Fail)
            .when_code(["*AlreadyExists", "*AlreadyTaken", "*NameUnavailable", "*NameNotAvailable", "*NameAlreadyInUse", "RoleAssignmentExists"])
            .because("The name is taken (Azure/azure-cli#8599)."),
        rule("azure.not-registered", WrongState, Fail)
            .when_code(["MissingSubscriptionRegistration", "MissingRegistrationForResourceProvider", "Subscription*Not*Registered"])
            .because("To register the provider would be a write that nobody asked for (Azure/azure-sdk-for-java#1154)."),

        rule("azure.superseded-message", Stale, Fail)
            .when_message(["superseded by", "preempted by"])
            .because("The same, under another code.").superseded(),
        rule("azure.dependency-failed", WrongState, Fail)
            .when_message(["is in Failed state", "failed provisioning state"])
            .because("Someone must repair or delete the dependency (gardener/gardener-extension-provider-azure#2)."),
        rule("azure.target-marked-for-deletion", Deleting, Fail)
            .when_method([Method::PUT, Method::PATCH]).when_message(["marked for deletion"])
            .because("The write would create it again (Azure/azure-sdk-for-python#2702).")
            .only_if("the marked resource is the call's, or its parent", marks_the_target),
        rule("azure.target-deleting", Deleting, Fail)
            .when_method([Method::PUT, Method::PATCH]).when_message(["operation (Deleting) is in progress", "in progress delete managed cluster"])
            .because("AKS words it as busy, but once the delete has ended the write would create the cluster again."),

        rule("azure.busy-code", Busy, Wait)
            .when_code(BUSY_CODES)
            .because("Network, SQL, Storage, Key Vault and others (Azure/terraform-provider-azapi#503, Azure/azure-service-operator#737, pulumi/pulumi-azure-native#4343).")
            .proves_refusal(&["AnotherOperationInProgress", "RetryableErrorDueToAnotherOperation", "ServerBusy", "ServiceBusy", "ServiceLocked", "StorageAccountOperationInProgress", "Directory_ConcurrencyViolation"]),

        rule("azure.quota", Quota, Fail)
            .when_message(["exceeding approved", "exceeding quota", "exceeded*quota", "quota exceeded"])
            .because("Compute sends it as `OperationNotAllowed` (Azure/karpenter-provider-azure#192)."),
        rule("azure.capacity", Capacity, Fail)
            .when_message(["experiencing high demand"])
            .because("The failed account refuses a second create (microsoft/vscode-cosmosdb#1820)."),
        rule("azure.name-held", NameHeld, Fail)
            .when_message(["soft-deleted", "soft deleted", "exists in deleted state", "deleted but recoverable"]).unless_message(["in parallel", "currently being"])
            .because("Machine Learning says so only in words (Azure/ResourceModules#3596)."),

        rule("azure.retry-after", Busy, Wait)
            .because("Resource Manager's contract tells clients to repeat such a call.")
            .only_if("a 4xx other than 401 and 412 has `Retry-After`", asks_for_a_repeat),
        rule("azure.marked-for-deletion", Busy, BUSY_PROSE)
            .when_message(["marked for deletion"])
            .because("A NIC cannot be updated until its VM has gone, which took up to 261 s (hashicorp/terraform-provider-azurerm#4330)."),
        rule("azure.busy-conflict", Busy, BUSY_PROSE)
            .when_code(["Conflict", "PreconditionFailed", "EtagMismatch"])
            .when_message(["another operation", "in progress", "operations like*queued", "conflict with a concurrent request"])
            .because("These codes mean busy only with such a message (DNSControl/dnscontrol#4363, Azure/azure-cli#15765)."),
        rule("azure.cluster-busy", Busy, Wait)
            .when_type(["managedClusters", "managedClusters/*"]).when_status([409]).when_code(["OperationNotAllowed"]).when_message(["in progress"])
            .because("AKS has no code for busy, and an upgrade holds a cluster for much longer than ten minutes (Azure/AKS#2341)."),
        rule("azure.busy-message", Busy, BUSY_PROSE)
            .when_status([409, 412]).when_message(BUSY_MESSAGES)
            .because("Cosmos DB sends it as 412 (hashicorp/terraform-provider-azurerm#15842)."),
        rule("azure.busy-in-operation", Busy, BUSY_PROSE)
            .when_arrival(Arrival::InOperation).when_message(BUSY_MESSAGES)
            .because("The same words end an accepted operation (Azure/bicep-registry-modules#4451)."),
        rule("azure.try-later", Busy, BUSY_PROSE)
            .when_status([409])
            .because("\"Retry\" or \"try again\" alone often needs a person first (kubernetes/kubernetes#96706).")
            .only_if("a sentence asks to try or retry later", asks_to_try_later),

        rule("azure.in-use", InUse, PATIENT)
            .when_method([Method::DELETE]).when_code(["NicInUse", "InUseSubnetCannotBeDeleted", "PublicIPAddressCannotBeDeleted", "CannotDeleteResource"])
            .because("A teardown race, or a holder that never leaves (Azure/ARO-RP#1292, Azure/azure-rest-api-specs#26000)."),
        rule("azure.delete-in-use", InUse, PATIENT)
            .when_method([Method::DELETE]).when_code(["*InUse*", "*CannotBeDeleted*"])
            .because("The same, for other types."),
        rule("azure.not-replicated", Propagation, PATIENT)
            .when_code(["PrincipalNotFound", "AccountProvisioningStateInvalid"])
            .because("Replication and a wrong id read the same (Azure/avdaccelerator#76, hashicorp/terraform-provider-azurerm#31712)."),
        rule("azure.parent-not-visible", Propagation, BRIEF)
            .when_code(["ResourceGroupNotFound", "ParentResourceNotFound"])
            .because("A new group is not at once visible in every region (hashicorp/terraform-provider-azurerm#18268)."),
        rule("azure.firewall-busy", Busy, PATIENT)
            .when_code(["IpGroupsUpdateFailed"])
            .because("It blames a faulted firewall when two of the firewall's groups are updated at once.").with_confidence(Confidence::Guess),
        rule("azure.failed-dependency", Propagation, PATIENT)
            .when_status([424])
            .because("HashiCorp's SDK repeats it for every type."),
    ]
}

#[rustfmt::skip]
fn guesses() -> Vec<Row> {
    vec![
        rule("azure.dependency-pending", Propagation, BRIEF)
            .when_code([
                "InvalidResourceReference", "FailedIdentityOperation", "DependentResourceNotFound", "SubjectNotFound", "AzfwAddToFirewallPolicyFailed",
                "NodePoolMcVersionIncompatible", "VulnerabilityAssessmentADSIsDisabled", "NetworkSecurityGroupNotFoundForFlowLog", "VmssGatewayDeploymentFailed",
                "ManagedEnvironmentNotFound", "ServicePrincipalNotFound", "RoleDefinitionDoesNotExist", "Policy*DefinitionNotFound",
                "AADSTS65001", "AADSTS70001", "AADSTS70021", "AADSTS500011", "AADSTS700016", "AADSTS7000215",
            ])
            .because("azure-service-operator and terraform-provider-azurerm have seen such errors clear once a dependency was finished. Entra ID's are for a new application, consent or credential."),
        rule("azure.dependency-pending-message", Propagation, BRIEF)
            .when_phrase([
                "at least one enabled origin", "invalid private link service id", "insufficient access", "unable to pull image using managed",
                "backing application", "valid reference update", "associated worker environments", "valid application object", "federated identity credentials not enabled",
            ])
            .because("The same, for errors whose code is only `BadRequest`."),
        rule("azure.new-grant", Propagation, BRIEF)
            .when_code(["LinkedAuthorizationFailed", "CustomKubeletIdentityMissingPermissionError", "AuthorizationPermissionMismatch", "ClientIpAddressNotAuthorized", "KeyVaultAuthenticationFailure", "KeyVaultAccessForbidden"])
            .because("A role assignment or a firewall rule takes a minute or two to arrive."),
        rule("azure.concurrent-create", Busy, BRIEF)
            .when_type(["Microsoft.ApiManagement/service/subscriptions"]).when_status([412])
            .because("terraform-provider-azurerm repeats it: two subscriptions cannot be made at once."),
    ]
}

#[rustfmt::skip]
fn defaults() -> Vec<Row> {
    vec![
        rule("azure.stale", Stale, Fail)
            .when_code(["PreconditionFailed", "EtagMismatch", "ConditionNotMet"])
            .because("Private DNS reports it inside the operation."),
        rule("azure.not-allowed", WrongState, Fail)
            .when_code(["OperationNotAllowed"])
            .because("A stopped or generalised VM, an attached disk: time changes nothing (hashicorp/terraform-provider-azurerm#477).")
            .only_if("the status is not a 5xx", is_no_server_error).with_confidence(Confidence::Default),
    ]
}

/// Such an operation is known by its code, by the output that it quotes, or by its action. An action
/// that the service itself calls busy has not begun.
fn ran_a_script(case: &Case<'_>) -> bool {
    const CODES: [&str; 4] = [
        "vmextensionprovisioningerror",
        "vmextensionhandlernontransienterror",
        "vmextensionprovisioningtimeout",
        "deploymentscripterror",
    ];
    const OUTPUT: [&str; 4] = ["stdout", "stderr", "exit code", "exit status"];
    let is_busy = |code: &String| code.ends_with("operationinprogress") || code.ends_with("busy");
    case.codes.iter().any(|it| CODES.contains(&&**it))
        || (case.messages.iter()).any(|message| OUTPUT.iter().any(|it| message.contains(it)))
        || (runs_a_script(case.call) && !case.codes.first().is_some_and(is_busy))
}

fn is_no_server_error(case: &Case<'_>) -> bool {
    !case.error.status.is_some_and(|it| it.is_server_error())
}

fn asks_to_try_later(case: &Case<'_>) -> bool {
    let mut sentences = case.messages.iter().flat_map(|it| it.split(". "));
    sentences.any(|sentence| {
        let mut words = sentence.split(|c: char| !c.is_alphabetic());
        words.any(|word| matches!(word, "try" | "retry")) && words.any(|word| word == "later")
    })
}

fn asks_for_a_repeat(case: &Case<'_>) -> bool {
    let status = case.error.status.map(|it| it.as_u16());
    case.error.has_retry_after
        && status.is_some_and(|it| (400..500).contains(&it) && !matches!(it, 401 | 408 | 412))
}
