"""How a write is made from a read of its resource."""

import re
from collections.abc import Iterator

from documents import Method, about, is_writable

MASK = r"update\w*(Mask|Fields)(\.fieldPaths)?|fieldMask"
# The parameters that are conditions on a write, and the field that has each one's value.
CONDITIONS = {
    "ifGenerationMatch": "generation",
    "ifMetagenerationMatch": "metageneration",
    "currentDocument.updateTime": "updateTime",
}
# Parameters that a read must not get, since they hide fields or have another meaning there.
NOT_FOR_READS = re.compile(
    r"if[A-Z].*|allowMissing|clientOperationId|.*[mM]ask(\..*)?|paths|selectedFields|action"
    r"|header\..*|requestOptions\..*|userProject"
)
# These show every writable field by default. Monitoring's full view rewrites an objective.
WHOLE_BY_DEFAULT = ("bigquery", "compute", "monitoring")
SETTER = re.compile(
    "set(Labels|ResourceLabels|Metadata|CommonInstanceMetadata|Tags|NamedPorts|TargetPools)"
)


def update(method: Method) -> Iterator[str]:
    if method.name == "setIamPolicy":
        yield from policy(method)
    elif method.verb == "POST" and SETTER.fullmatch(method.name):
        has_guard = any(it.lower().endswith("fingerprint") for it in method.body)
        if not (has_guard and method.getter(method.owner)):
            yield "opaque"
    elif method.verb in ("PATCH", "PUT"):
        yield from resource(method)


def resource(method: Method) -> Iterator[str]:
    getter = method.getter(method.path)
    wrapper = method.wrapper(getter) if getter else None
    # The `updateMask` of a body that is the resource is one of the resource's own fields.
    mask = method.place(MASK)
    if mask and (mask.startswith("?") or wrapper != ""):
        if "to be cleared" in about(method.query.get(mask[1:], {})):
            yield f"clears={mask}"
        else:
            yield "mask" if mask == "?updateMask" else f"mask={mask}"
    if not getter or wrapper is None:
        yield "opaque"
        return
    if wrapper:
        yield f"in={wrapper}"
        for name, field in method.body.items():
            if name != wrapper and name in getter.response and about(field).startswith("Required"):
                yield f"copy={name}"
    if mask:
        yield from nested_paths(method, getter, mask)
    yield from guards(method, getter)
    yield from read_parameters(method, getter)


def nested_paths(method: Method, getter: Method, mask: str) -> Iterator[str]:
    """The paths below the top that the mask's description names, and that the resource has."""
    text = about((method.body | method.query).get(mask.removeprefix("?"), {}))
    for path in sorted(set(re.findall(r"\b[a-z]\w*(?:\.[a-z]\w*)+", text))):
        names = re.sub("_(.)", lambda it: it[1].upper(), path).split(".")
        fields = getter.response
        for name in names[:-1]:
            fields = method.api.fields(fields.get(name, {}))
        # A field that the description also names whole needs no nested path.
        if names[-1] in fields and f"`{path.partition('.')[0]}`" not in text:
            yield f"path={path}"


def guards(method: Method, getter: Method) -> Iterator[str]:
    """The guards that differ from those of the method's service."""
    conditions = [f"if={name}:{it}" for name, it in CONDITIONS.items() if name in method.query]
    yield from conditions
    etag = getter.response.get("etag")
    is_usable = etag and is_writable(etag) and not conditions
    if is_usable and method.api.service == "compute" and "fingerprint" not in getter.response:
        yield "guard=etag"
    elif is_usable and method.api.service == "storage":
        yield "guard=etag" if method.verb == "PUT" else "ifMatch=etag"


def read_parameters(method: Method, getter: Method) -> Iterator[str]:
    for name, field in getter.query.items():
        if NOT_FOR_READS.fullmatch(name):
            continue
        yield f"both={name}" if name in method.query else f"read={name}"
        if field.get("required"):
            yield f"needs={name}"
        full = [it for it in field.get("enum", []) if re.fullmatch(r"(\w+_)?FULL(_VIEW)?|full", it)]
        if full and method.api.service not in WHOLE_BY_DEFAULT:
            yield f"view={name}={full[0]}"


def policy(method: Method) -> Iterator[str]:
    path = method.path.replace("setIamPolicy", "getIamPolicy")
    getter = method.getter(path) or method.getter(path, "POST")
    if not getter:
        yield "opaque"
        return
    if getter.verb == "POST":
        yield "byPost"
    version = getter.place(r"options(\.r|R)equestedPolicyVersion|options")
    # The usual place follows from the form of the URL and of the read.
    usual = "?options.requestedPolicyVersion" if ":" in path else "?optionsRequestedPolicyVersion"
    if version != ("options" if getter.verb == "POST" else usual):
        yield f"version={version or ''}"
    if "updateMask" in method.body:
        yield "mask=updateMask"
    if "generation" in getter.query:
        yield "both=generation"
