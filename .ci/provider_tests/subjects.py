"""Single resources for the tests to manage."""

import json
from dataclasses import dataclass
from typing import Any

from tofu import Tofu

GROUP = "/subscriptions/s/resourceGroups/g"


@dataclass
class Subject:
    kind: str
    attributes: dict[str, str]
    body: dict[str, Any]
    path: str
    """Its path on the kit's port."""
    create: str
    """The method that creates it."""
    labels: str
    """A field that holds a map of strings."""

    def configure(self, tofu: Tofu, body: Any = None, **attributes: Any) -> None:
        text = json.dumps(self.body | (body or {}))
        tofu.configure(self.kind, it=self.attributes | {"body": text} | attributes)


def azure(kind: str, version: str, **body: Any) -> Subject:
    attributes = {"type": f"{kind}@{version}", "parent": GROUP, "name": "it"}
    body |= {"location": "westeurope"}
    path = f"{GROUP}/providers/{kind}/it"
    return Subject("settle_azure_resource", attributes, body, path, "PUT", "tags")


def google(service: str, parent: str, collection: str, parameter: str, **body: Any) -> Subject:
    kind = f"{service}/{collection}@v1"
    attributes = {"type": kind, "parent": parent, "name": "main", "name_parameter": parameter}
    path = f"/v1/{parent}/{collection}/main"
    return Subject("settle_google_resource", attributes, body, path, "POST", "labels")


NETWORK = azure("Microsoft.Network/virtualNetworks", "2024-05-01")
VAULT = azure(
    "Microsoft.KeyVault/vaults",
    "2023-07-01",
    properties={"sku": {"family": "A", "name": "standard"}},
)
CACHE = google(
    "redis", "projects/p/locations/us-central1", "instances", "instanceId", memorySizeGb=1
)
IDENTITY_POOL = google(
    "iam", "projects/p/locations/global", "workloadIdentityPools", "workloadIdentityPoolId"
)
