"""The role of each method of one API: create, list, update and so on."""

import re

from documents import Api, Method, about, is_writable
from gcp_actions import action, copies
from gcp_types import Cells, Type, collection_of

Row = tuple[str, Cells]

# In these services the client names whatever it creates in a project.
NAMED = {"compute", "container"}
POLICY_ROLES = {
    "getIamPolicy": "get-policy",
    "setIamPolicy": "set-policy",
    "testIamPermissions": "test-permissions",
}
# What the documents say only in prose, by the end of a method's id. `at` is the collection that a
# create adds to, below the method's own target.
EXCEPTIONS: dict[str, Row] = {
    "bigquery.jobs.getQueryResults": ("get", {"gives": "query"}),
    "bigquery.jobs.insert": ("create", {"id": "jobReference.jobId", "gives": "job"}),
    "bigquery.jobs.query": ("create", {"id": "-", "gives": "query"}),
    "cryptoKeys.updatePrimaryVersion": ("set", {"set": "cryptoKeyVersionId>primary.name"}),
    "dns.changes.create": ("create", {"id": "-"}),
    "getNamespaced": ("lookup", {"tail": "1", "key": "namespacedName"}),
    "metricDescriptors.create": ("create", {"id": "type"}),
    "resourceRecordSets.create": ("create", {"id": "name", "is": "named"}),
    "rrsets.create": ("create", {"id": "name", "is": "named"}),
    "secrets.addVersion": ("create", {"id": "-", "at": "versions"}),
    "servicenetworking.services.connections.create": ("create", {"id": "network"}),
    "servicenetworking.services.connections.deleteConnection": (
        "delete",
        {"id": "consumerNetwork"},
    ),
    "servicenetworking.services.connections.patch": ("update", {"id": "network", "is": "upsert"}),
    "serviceusage.services.batchEnable": ("enable-services", {}),
    "versions.access": ("access", {}),
}


def is_custom(method: Method) -> bool:
    return ":" in method.path


def is_operation(method: Method) -> bool:
    fields = method.response.keys()
    return method.gives.endswith("Operation") and bool({"done", "status"} & fields)


def items_field(method: Method) -> str:
    arrays = [
        it
        for it, field in method.response.items()
        if field.get("items", {}).get("type") != "string" and field.get("type") == "array"
    ]
    usual = [it for it in (method.action, "items") if it in method.response]
    return next(iter(usual + arrays), "")


def is_get(method: Method) -> bool:
    if method.verb != "GET" or is_custom(method) or method.name in POLICY_ROLES:
        return False
    if method.path.endswith("*"):
        return not method.name.startswith("list")
    # Otherwise it reads a singleton, such as a project's `billingInfo`.
    is_report = method.api.service == "compute" or method.gives.endswith("Response")
    is_report = is_report or not method.owner.endswith("*")
    return method.name.startswith("get") and not is_report


class Methods:
    def __init__(self, api: Api) -> None:
        self.methods = [it for it in api.methods if it.path.startswith("/")]
        self.types: dict[str, Type] = {}
        for it in filter(is_get, self.methods):
            self.types[it.path] = Type(it.path, it, it.gives)
        for it in self.methods:
            deep = ("DELETE", f"{it.path}/**") in api.by_path
            path = it.path if it.path.endswith("*") else f"{it.path}/{'**' if deep else '*'}"
            is_new = not is_custom(it) and not self.item_type(it.path) and it.path not in self.types
            if is_new and it.name in ("create", "insert"):
                self.types[path] = Type(path, it, it.takes)
        for it in self.methods:
            if it.path.endswith("*") and not is_custom(it) and it.name in ("delete", "patch"):
                self.types.setdefault(it.path, Type(it.path, it, it.takes))
        self.with_id_parameter: set[str] = set()

    def item_type(self, collection: str) -> Type | None:
        paths = (collection + end for end in ("/*", "/**", "/*/*"))
        return next((self.types[it] for it in paths if it in self.types), None)

    def type_at(self, path: str) -> Type | None:
        """Compute leaves `global` out of the paths of a few methods."""
        paths = (path, path + "*", path[:-1], path.replace("/projects/*/", "/projects/*/global/"))
        return next((self.types[it] for it in paths if it in self.types), None)

    def row(self, method: Method) -> Row:
        role, cells, of = self.classify(method)
        for end, (own_role, own_cells) in EXCEPTIONS.items():
            if f".{method.raw['id']}".endswith(f".{end}"):
                role, cells = own_role, own_cells
                if "at" in cells:
                    of = self.item_type(f"{method.owner}/{cells['at']}")
        if of:
            of.roles.add(role)
        gives = "operation" if is_operation(method) else "empty" if not method.response else ""
        key = {**method.body, **method.query}.get("requestId")
        flags = [cells.get("is"), "keyed" if key and "no effect" not in about(key) else ""]
        return role, {
            "gives": gives if method.gives else "nothing",
            **cells,
            "is": ",".join(filter(None, flags)),
            "query": ",".join(sorted({*method.query, *method.body.keys() & {"updateMask"}})),
        }

    def classify(self, method: Method) -> tuple[str, Cells, Type | None]:
        path, name = method.path, method.name
        own, member = self.types.get(path), self.item_type(path)
        tail = {} if is_custom(method) else {"tail": "1"}
        if name in POLICY_ROLES:
            below = {"tail": "2"} if path.endswith("/iam/testPermissions") else tail
            return POLICY_ROLES[name], below, None
        if is_get(method):
            is_poll = collection_of(path) == "operations" and is_operation(method)
            return "poll" if is_poll else "get", {}, own
        is_list = name.startswith("list") and (bool(member) or method.action == "operations")
        is_list |= name == "aggregatedList"
        is_list |= name == "search" and bool(self.item_type(method.owner))
        if method.verb == "GET" and is_list and items_field(method):
            return "list", {"items": items_field(method)}, None
        if not is_custom(method) and (standard := self.standard_write(method, own, member)):
            return standard
        if method.verb == "POST" and (new := self.item_type(method.owner)) and is_custom(method):
            cells = self.create(method, new)
            if (
                cells["id"].startswith((f"?{new.singular}Id", f"{new.singular}Id"))
                or name == "submit"
            ):
                return "create", cells, new
        if path.endswith("*") and not is_custom(method):
            return "unmodelled-read" if method.verb == "GET" else "unmodelled", {}, None
        owner = self.type_at(method.owner)
        if owner and name in ("delete", "update"):
            return name, tail | (self.update(method, owner) if name == "update" else {}), owner
        role, cells = action(method, owner)
        return role, tail | cells, owner

    def standard_write(
        self, method: Method, own: Type | None, member: Type | None
    ) -> tuple[str, Cells, Type] | None:
        name = method.name
        if method.verb == "GET" or (own and is_get(own.sample) and is_operation(own.sample)):
            return None
        if own:
            if method.verb == "DELETE" or name.startswith("delete"):
                return "delete", {}, own
            if name in ("create", "insert"):
                return "create", {"body": wrapper(method, own)}, own
            if method.verb != "POST" or re.match("update|patch|set", name):
                return "update", self.update(method, own), own
        if member and method.verb == "POST" and not re.match("list|get|query|update", name):
            return "create", self.create(method, member), member
        # A few methods of Compute and Cloud SQL name their resource in the query.
        places = (
            [f"?{it}" for it in (member.singular, "name") if it in method.query] if member else []
        )
        if member and places:
            cells = {"id": f"{places[0]},name"}
            return "delete" if method.verb == "DELETE" else "update", cells, member
        return None

    def create(self, method: Method, of: Type) -> Cells:
        inner = wrapper(method, of)
        parameters = {f"?{it}": field for it, field in method.query.items()}
        if method.takes != of.schema:
            parameters |= method.body
        place = id_parameter(list(parameters), of.singular)
        if place:
            self.with_id_parameter.add(of.path)
        names = [of.id_field(), "id" if of.has_whole_name() else "", "name"]
        fields = [it for it in dict.fromkeys(names) if of.field(it) and is_writable(of.field(it))]
        fields = [it for it in fields if it != "id" or "format" not in of.field(it)]
        # Nearly every `name` holds the id if it is sent, whatever the document says of it.
        if place and "name" not in fields:
            fields.append("name")
        places = [place] * bool(place) + [f"{inner}.{it}".lstrip(".") for it in fields]
        is_named = place and about(parameters[place]).startswith("Required")
        is_named = is_named or "annotations" in of.field("name")
        is_named = is_named or (of.api.service in NAMED and of.path.startswith("/projects/"))
        return {
            "id": ",".join(places) or "-",
            "body": inner,
            "is": "named" if is_named and places else "",
        }

    def update(self, method: Method, of: Type) -> Cells:
        inner = wrapper(method, of)
        return {"body": inner} if inner or method.takes == of.schema else copies(method, of)


def wrapper(method: Method, of: Type) -> str:
    """The request's field that holds the resource, unless the request is the resource."""
    holders = [name for name, it in method.body.items() if it.get("$ref") == of.schema]
    return holders[0] if holders and method.takes != of.schema else ""


def id_parameter(places: list[str], singular: str) -> str:
    """The parameter in which a create takes the new id, such as `?instanceId`."""

    def stem(place: str) -> str:
        return place.lstrip("?").replace("_", "").lower().removesuffix("id")

    ids = [it for it in places if re.fullmatch(r"\??(\w+(Id|_id)|id)", it)]
    alike = [it for it in ids if singular.lower().endswith(stem(it))]
    others = [
        it for it in ids if not re.match("request|project|cluster|parent|source|customer", stem(it))
    ]
    named = [it for it in places if it in ("?name", f"?{singular}Name")]
    return next(iter(sorted(alike, key=len, reverse=True) + others + named), "")
