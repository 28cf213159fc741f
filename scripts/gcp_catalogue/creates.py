"""Where a create has its id and its resource."""

import re
from collections.abc import Iterator

from documents import Json, Method, about, is_writable

# In these services a resource's `name` is the last segment of its URL.
NAMED = ("compute", "container", "deploymentmanager", "dns", "sqladmin", "storage")
# These POSTs replace what is there, so a second one does not fail.
REPLACES = re.compile(r"storage .*/(o|acl|defaultObjectAcl)|monitoring .*/metricDescriptors")
CHOSEN = re.compile(
    r"(user|client).(assigned|specified|defined)|provided by the client|^Required\.", re.I
)
GENERATED = re.compile("generated|assigned by|server|ignored|display name", re.I)


def singulars(collection: str) -> list[str]:
    plural = collection.lower()
    stems = [plural.removesuffix("s"), plural.removesuffix("es"), re.sub("ies$", "y", plural)]
    return [*stems, plural]


def is_id(name: str, field: Json, collection: str) -> bool:
    """Whether this is named as the id of a new member of the collection, or described so."""
    stem = re.sub("(Id|_id|Name)$", "", name)
    if stem == name or stem == "request" or name.startswith("replace"):
        return False
    stem = stem.replace("_", "").lower()
    is_named = any(it.endswith(stem) or stem.endswith(it) for it in singulars(collection))
    is_described = re.search("(final|last) component", about(field))
    return is_named or (name.endswith("Id") and bool(is_described))


def own_ids(method: Method, getter: Method, collection: str) -> Iterator[tuple[str, bool]]:
    """The resource's fields that hold its id, and whether the client surely chooses that."""
    for name, field in getter.response.items():
        is_own = name == "name" or any(
            name.lower() in (f"{it}id", f"{it}name") or (name == "ruleName" and it == "rule")
            for it in singulars(collection)
        )
        if is_own and is_writable(field) and field.get("type") == "string":
            text = about(field)
            is_chosen = bool(CHOSEN.search(text)) and not GENERATED.search(text)
            yield name, is_chosen or (name == "name" and method.api.service in NAMED)


def create(method: Method) -> Iterator[str]:
    if not re.fullmatch("create(Async|LongRunning|secondary)?|insert", method.name):
        return
    if method.verb == "PUT":
        yield "create"
    path = method.path.partition(":")[0]
    getter = method.getter(f"{path}/*")
    if method.verb != "POST" or REPLACES.fullmatch(f"{method.api.service} {path}"):
        return
    yield "create"
    if not getter:
        return
    collection, wrapper = path.rpartition("/")[2], method.wrapper(getter)
    if wrapper:
        yield f"in={wrapper}"
    ids = [
        f"?{name}"
        for name, it in method.query.items()
        if is_id(name, it, collection) or (name == "name" and method.api.service == "apigee")
    ]
    if wrapper != "":
        ids += [name for name, it in method.body.items() if is_id(name, it, collection)]
    yield from (f"id={it}" for it in ids)
    own = list(own_ids(method, getter, collection))
    # Beside a field such as `projectId`, `name` is only a label.
    own = [it for it in own if it[0] != "name" and it[1]] or own
    for name, is_certain in own if wrapper is not None and not ids else []:
        place = f"{wrapper}.{name}" if wrapper else name
        yield f"id={place}" if is_certain else f"guess={place}"
    # A response is searched for `name` and for ids such as `projectId` without being told to.
    variable = re.findall(r"\{\+?(\w+)\}", getter.raw["path"])[-1]
    is_field = getter.response.get(variable, {}).get("type") == "string"
    if is_field and variable != "name" and method.api.service != "compute":
        yield f"named={variable}"
