//! Telling an Azure URL from any other.

use crate::http::{Call, text::is_in_domain};
use crate::model::Cloud;
use crate::protocols::azure::is_graph;

const RESOURCE_MANAGER: [&str; 3] = [
    "management.azure.com",
    "management.usgovcloudapi.net",
    "management.chinacloudapi.cn",
];

/// `cloudapp.azure.com`, `azure-api.net` and `trafficmanager.net` are left out on purpose: they
/// front customers' own servers.
const DATA_PLANE: [&str; 38] = [
    "core.windows.net",
    "core.usgovcloudapi.net",
    "core.chinacloudapi.cn",
    "servicebus.windows.net",
    "servicebus.usgovcloudapi.net",
    "servicebus.chinacloudapi.cn",
    "vault.azure.net",
    "vault.usgovcloudapi.net",
    "vault.azure.cn",
    "documents.azure.com",
    "documents.azure.us",
    "documents.azure.cn",
    "azurecr.io",
    "azurecr.us",
    "azurecr.cn",
    "dev.azuresynapse.net",
    "dev.azuresynapse.usgovcloudapi.net",
    "dev.azuresynapse.azure.cn",
    "api.adu.microsoft.com",
    "api.cognitive.microsoft.com",
    "atlas.microsoft.com",
    "azconfig.io",
    "azuredatabricks.net",
    "azuredatalakestore.net",
    "cognitiveservices.azure.com",
    "communication.azure.com",
    "digitaltwins.azure.net",
    "managedhsm.azure.net",
    "purview.azure.com",
    "search.windows.net",
    "services.ai.azure.com",
    "batch.azure.com",
    "dev.azure.com",
    "api.fabric.microsoft.com",
    "graph.windows.net",
    "login.microsoftonline.com",
    "login.microsoftonline.us",
    "login.chinacloudapi.cn",
];

pub(crate) fn by_host(host: &str) -> Option<Cloud> {
    if RESOURCE_MANAGER.contains(&host) {
        return Some(Cloud::Azure);
    }
    (is_graph(host) || DATA_PLANE.iter().any(|it| is_in_domain(host, it)))
        .then_some(Cloud::AzureDataPlane)
}

/// No list of hosts is complete, but every Azure API wants `api-version`.
pub(crate) fn by_shape(call: &Call<'_>) -> Option<Cloud> {
    call.parameter("api-version")?;
    let root = call.segments().next().unwrap_or_default();
    let mut arm_roots = ["subscriptions", "providers"].iter();
    Some(if arm_roots.any(|it| it.eq_ignore_ascii_case(root)) {
        Cloud::Azure
    } else {
        Cloud::AzureDataPlane
    })
}

/// Whether the call is to Azure Storage, whose responses are the user's own data.
pub(super) fn is_storage(call: &Call<'_>) -> bool {
    let is_cosmos_db = || call.host().contains(".documents.azure.");
    call.host().contains(".core.")
        || (call.parameter("api-version").is_none()
            && call.has_header("x-ms-version")
            && !is_cosmos_db())
}
