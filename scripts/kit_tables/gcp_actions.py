"""What a custom method does to its resource, where its request shows that."""

import re

from documents import Method
from gcp_types import Cells, Type, word

# The fields of a request that say what it is for, and change nothing.
IDENTIFIERS = {"name", "projectId", "zone", "clusterId", "nodePoolId", "etag", "kind", "id"}
SETTER = re.compile("set|update|resize|expand|upgrade|change|move")
# Requests whose field has another name than the resource's. `?` marks a query parameter.
RENAMED = {
    "?size": "targetSize",
    "destinationParent": "parent",
    "labels.labels": "config.labels",
    "masterVersion": "currentMasterVersion",
    "nodeCount": "initialNodeCount",
    "nodeVersion": "version",
    "resourceLabels.labels": "config.resourceLabels",
    "tags.tags": "config.tags",
    "taints.taints": "config.taints",
}
# The state that each verb leaves. An undone destruction leaves a key disabled.
STATES = {
    "activate": "ACTIVE ENABLED",
    "cancel": "CANCELLED CANCELED",
    "destroy": "DESTROY_SCHEDULED DESTROYED",
    "disable": "DISABLED",
    "enable": "ENABLED ACTIVE",
    "pause": "PAUSED",
    "resume": "RUNNING ENABLED ACTIVE",
    "start": "RUNNING ACTIVE READY",
    "stop": "TERMINATED STOPPED",
    "suspend": "SUSPENDED",
}
# They take time, and change nothing that a read shows.
NO_CHANGE = {"failover", "generateServiceIdentity", "reset", "restart", "updateDdl"}
# Compute's lists that are edited an item at a time: the list, and the field that tells items apart.
LISTS = {
    "Association": ("associations", "name"),
    "Peering": ("peerings", "name"),
    "ResourcePolicies": ("resourcePolicies", ""),
    "Rule": ("rules", "priority"),
}


def has(method: Method, place: str) -> bool:
    if place.startswith("?"):
        return place[1:] in method.query
    outer, _, inner = place.partition(".")
    return outer in method.body and (not inner or inner in method.api.fields(method.body[outer]))


def copies(method: Method, of: Type) -> Cells:
    """Which of the request's fields go where in the resource, and which is a fingerprint."""
    whole = [name for name, it in of.fields.items() if it.get("$ref") == method.takes]
    if whole:
        guard = f"fingerprint>{whole[0]}.fingerprint" if "fingerprint" in method.body else ""
        fields = sorted(method.body.keys() - {"fingerprint", "kind"})
        return {"set": ",".join(f"{it}>{whole[0]}.{it}" for it in fields), "guard": guard}
    pairs = {old: to for old, to in RENAMED.items() if has(method, old) and of.field(to)}
    for name in sorted(method.body.keys() - IDENTIFIERS - {it.split(".")[0] for it in pairs}):
        if to := next(filter(of.field, (name, f"config.{name}")), ""):
            pairs[name] = to
    guard = next((it for it in ("labelFingerprint", "fingerprint") if pairs.pop(it, None)), "")
    return {
        "set": ",".join(f"{old}>{to}" for old, to in pairs.items()),
        "guard": guard and f"{guard}>{guard}",
    }


def new_state(method: Method, of: Type) -> str:
    """The change of a verb such as `disable`. `=` marks a value in JSON."""
    field, words = of.state()
    choices = "DISABLED" if method.name == "restore" and "DESTROY_SCHEDULED" in words else ""
    if found := word(choices or STATES.get(method.name, ""), words):
        return f'="{found}">{field}'
    if method.name in ("enable", "disable") and of.field("disabled"):
        return f"={str(method.name == 'disable').lower()}>disabled"
    return ""


def list_edit(method: Method, of: Type) -> tuple[str, Cells] | None:
    found = re.fullmatch(f"(add|get|patch|update|remove)({'|'.join(LISTS)})", method.name)
    if not found or method.api.service != "compute":
        return None
    field, key = LISTS[found[2]]
    source = next((it for it in ("networkPeering", field) if it in method.body), "")
    role = {"update": "patch"}.get(found[1], found[1]) + "-item"
    return (role, {"items": field, "key": key, "body": source}) if field in of.fields else None


def action(method: Method, of: Type | None) -> tuple[str, Cells]:
    """The role of a custom method. It is `unmodelled` if the document does not show its effect."""
    if method.name in NO_CHANGE:
        return "no-change", {}
    if of and (edit := list_edit(method, of)):
        return edit
    if of and method.verb != "GET":
        if method.name == "undelete":
            return "undelete", {}
        if change := new_state(method, of):
            return "set", {"set": change}
        is_setter = SETTER.match(method.name) or method.api.service == "container"
        if is_setter and (cells := copies(method, of))["set"]:
            return "set", cells
    reads = method.verb == "GET" or re.match("(get|list|test|fetch|search|query)", method.name)
    return "unmodelled-read" if reads else "unmodelled", {}
