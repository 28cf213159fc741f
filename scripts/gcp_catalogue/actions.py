"""What a method does, and whether a key makes it safe to repeat. Both are told from wording."""

import re
from collections.abc import Iterator

from documents import Method, about

PROMISE = re.compile(
    r"ignores? the (second )?request|(is|are|be) ignored|idempoten|duplicat|de-dup", re.I
)
NO_PROMISE = re.compile("has no effect|generated in the API responses|concurrent workflow|if both")
# These first words mean a read in Google's own naming, which is camel case. A method that another
# project has named, as Prometheus has `query_range`, is left as a write.
READS = re.compile(
    r"(batchGet|check|count|fetch|find|get|lint|list|lookup|query|read|retrieve|search"
    r"|testIamPermissions|troubleshoot)(?![a-z_]|(Or|And|In|Out)([A-Z]|$))"
)
# A query of these runs the caller's own statements or code. Identity Toolkit's `get` sends mail.
WRITES_AFTER_ALL = re.compile(r"(bigquery|aiplatform) query|identitytoolkit getOob.*")
DELETED = {"DELETED", "DELETE_REQUESTED", "DESTROY_SCHEDULED", "SOFT_DELETED"}


def key(method: Method) -> Iterator[str]:
    place = method.place("requestId")
    if not place or method.verb == "GET":
        return
    text = about((method.body | method.query)["requestId"])
    if not PROMISE.search(text) or NO_PROMISE.search(text):
        return
    yield "key" if place == "?requestId" else f"key={place}"
    if (life := re.search(r"(\d+) minutes", text)) and life[1] != "60":
        yield f"minutes={life[1]}"
    if "recommended" in text and not re.search("must be a (valid )?UUID", text, re.I):
        yield "anyKey"


def reads(method: Method) -> Iterator[str]:
    is_action = method.verb == "POST" and method.name not in ("create", "insert")
    is_read = any(map(READS.match, (method.action, method.name)))
    if is_action and is_read:
        # A query that has an operation stores its result.
        stores = method.name.startswith("query") and method.gives.endswith("Operation")
        if not (stores or WRITES_AFTER_ALL.fullmatch(f"{method.api.service} {method.name}")):
            yield "reads"
    elif is_action and method.name == "wait":
        yield "reads"
        if timeout := method.place("timeout"):
            yield f"timeout={timeout}"


def undelete(method: Method) -> Iterator[str]:
    # Elsewhere `restore` overwrites a live resource from a backup.
    is_restore = method.name == "restore" and method.api.service in ("cloudkms", "storage")
    if method.name != "undelete" and not is_restore:
        return
    yield "undelete"
    yield from (f"needs={name}" for name, it in method.query.items() if it.get("required"))
    getter = method.getter(method.owner)
    if not getter:
        yield "unread"
        return
    states = (getter.response.get(it, {}).get("enum", []) for it in ("state", "lifecycleState"))
    if {"deleted", "deleteTime"} & getter.response.keys() or any(map(DELETED.intersection, states)):
        yield "marked"
