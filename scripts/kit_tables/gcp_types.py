"""What a resource of each type shows, from its schema."""

import re

from documents import Json, Method, about

Cells = dict[str, str]

# The fields that the fake fills in, if the schema has them.
FILLED = """
    createTime creationTime creationTimestamp deleteTime deleted etag expireTime fingerprint
    labelFingerprint lastModifiedTime metageneration projectNumber reconciling selfLink
    timeCreated uid updateTime updated
""".split()  # noqa: SIM905
STATE_FIELDS = ["state", "lifecycleState", "status", "status.state", "terminalCondition.state"]
# The words for each stage of a resource's life, with the likeliest first.
CREATING = "CREATING PROVISIONING PENDING_CREATE RESERVING RECONCILING PENDING STARTING"
READY = """
    ACTIVE READY RUNNABLE ENABLED AVAILABLE RESERVED ESTABLISHED SUCCEEDED SUCCESS SUCCESSFUL
    COMPLETED COMPLETE DONE FINISHED RUNNING CREATED PROVISIONED DEPLOYED
"""
UPDATING = "UPDATING RECONCILING"
DELETING = "DELETING PENDING_DELETE STOPPING DEPROVISIONING"
FAILED = "FAILED ERROR"
DELETED = "DELETE_REQUESTED DELETED"
# These services put only the id in `name`, although their paths take a whole name.
SHORT_NAMES = {"apigee", "container"}
# Where these types have their id, which nothing in their documents says.
ID_FIELDS = {"apidoc": "id", "datastore": "self", "ingressRule": "priority"}
# In these services, a type that cannot be created or deleted is part of a fixed catalogue.
CATALOGUES = {"compute", "serviceusage"}


def singular(collection: str) -> str:
    return re.sub("(?<=ss)es$|(?<=x)es$|s$", "", re.sub("ies$", "y", collection))


def collection_of(path: str) -> str:
    return next((it for it in reversed(path.split("/")) if "*" not in it), "")


def word(choices: str, words: list[str]) -> str:
    """The first of the choices that an enum has, perhaps behind a prefix such as `STATE_`."""
    spellings = [f"(.*(STATE|STATUS|CONDITION)_)?{choice}" for choice in choices.split()]
    return next((it for one in spellings for it in words if re.fullmatch(one, it)), "")


class Type:
    """A type of resource. `sample` is a method whose path ends at one, or else its create."""

    def __init__(self, path: str, sample: Method, schema: str) -> None:
        self.path, self.sample, self.schema = path, sample, schema
        self.api = sample.api
        self.fields = self.api.fields({"$ref": schema})
        self.singular = singular(collection_of(path))
        # The roles of the methods that act on it.
        self.roles: set[str] = set()

    def field(self, path: str) -> Json:
        outer, _, inner = path.partition(".")
        found: Json = self.fields.get(outer, {})
        return self.api.fields(found).get(inner, {}) if inner else found

    def state(self) -> tuple[str, list[str]]:
        enums = [(path, self.field(path).get("enum", [])) for path in STATE_FIELDS]
        return next(((path, words) for path, words in enums if word(READY, words)), ("", []))

    def has_whole_name(self) -> bool:
        parameters = self.sample.raw.get("parameters", {}).values()
        takes_name = any("/" in it.get("pattern", "").replace("[^/]", "") for it in parameters)
        return takes_name and "name" in self.fields and self.api.service not in SHORT_NAMES

    def id_field(self) -> str:
        """The field that has the last segment of the name."""
        variable = self.sample.raw["path"].rpartition("{")[2].strip("+}")
        names = [
            f"{self.singular}Reference.{variable}",
            f"{self.singular}Reference.{self.singular}Id",
        ]
        names += [f"{self.singular}Id"]
        if not self.has_whole_name():
            if self.singular in ID_FIELDS:
                return ID_FIELDS[self.singular]
            by_id = variable.endswith("Id") and "format" not in self.field("id")
            names += [f"{self.singular}Name", *(["id"] if by_id else []), "name", variable]
            names += ["id", "metadata.name"]
        found = (it for it in names if self.field(it).get("type") in ("string", "integer"))
        return next(found, "") if self.path.endswith("*") else ""

    def always_exists(self) -> bool:
        is_fixed = "update" in self.roles or self.api.service in CATALOGUES
        is_fixed |= self.path.count("/") == 2 or collection_of(self.path) == "locations"
        is_fixed &= "delete" not in self.roles
        return "create" not in self.roles and (is_fixed or not self.path.endswith("*"))

    def cells(self, takes_id_parameter: bool) -> Cells:
        field, words = self.state()
        stages = [word(it, words) for it in (CREATING, READY, UPDATING, DELETING, FAILED, DELETED)]
        # An enum with no word for a failure shows its default.
        stages[4] = stages[4] or next((it for it in words if "UNSPECIFIED" in it), "")
        filled = [it for it in FILLED if self.field(it).get("type") in ("string", "boolean")]
        if self.field("id").get("format") == "uint64":
            filled.append("id")
        is_marked = stages[5] or {"deleted", "deleteTime"} & set(filled)
        kind = re.search(
            r"\w+#\w+", f"{self.field('kind').get('default')} {about(self.field('kind'))}"
        )
        flags = {
            "created": "create" in self.roles,
            "implicit": self.always_exists(),
            "retained": "undelete" in self.roles and is_marked,
        }
        return {
            "is": ",".join(flag for flag, holds in flags.items() if holds),
            "name": ("whole" if takes_id_parameter else "sent") if self.has_whole_name() else "",
            "id": self.id_field(),
            "kind": kind[0] if kind else "",
            "state": field,
            "words": ",".join(stages) if field else "",
            "shows": ",".join(filled),
        }
