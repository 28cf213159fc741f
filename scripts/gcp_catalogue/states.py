"""Each type's state field and its words. Only the proto files give the words' numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from documents import Api, Json

USUAL_FIELDS = ["state", "lifecycleState", "status", "currentState", "terminalCondition"]
NOT_THE_STATE = re.compile("last|latest|previous|desired|requested|target|initial|default")
IS_UNDER_WAY = re.compile("ING$|IN_PROGRESS")
HAS_ENDED = re.compile("FAIL|ERROR|SUCCE|COMPLETE|ACTIVE|READY|DONE")


def enums(schema: Json, schemas: Json) -> Iterator[tuple[str, list[str]]]:
    """The fields that may hold a resource's state, each with its words."""
    for name, field in schema.get("properties", {}).items():
        if name in USUAL_FIELDS or re.search("(State|Status|^phase|^stage)$", name):
            inner = schemas.get(field.get("$ref"), {}).get("properties", {})
            nested = [
                (f"{name}.{key}", inner[key]) for key in ("state", "code", "status") if key in inner
            ]
            yield from (
                (path, found["enum"]) for path, found in [(name, field), *nested] if "enum" in found
            )


def state_field(schema: Json, schemas: Json) -> tuple[str, list[str]] | None:
    """A field of a usual name, or else the first whose words both start and end some work."""
    fields = [
        (path, words) for path, words in enums(schema, schemas) if not NOT_THE_STATE.match(path)
    ]
    usual = [field for name in USUAL_FIELDS for field in fields if field[0].split(".")[0] == name]
    others = [
        (path, words)
        for path, words in sorted(fields, key=lambda field: len(field[0]))
        if any(map(IS_UNDER_WAY.search, words)) and any(map(HAS_ENDED.search, words))
    ]
    return next(iter(usual + others), None)


def proto_enums(folder: Path) -> dict[str, list[dict[str, int]]]:
    """Every enum of each API, which the `default_host` of a file in the same folder names."""
    by_api: dict[str, list[dict[str, int]]] = defaultdict(list)
    for package in sorted({file.parent for file in folder.rglob("*.proto")}):
        text = "".join(
            re.sub("//.*", "", file.read_text()) for file in sorted(package.glob("*.proto"))
        )
        bodies = re.findall(r"enum \w+ \{([^}]*)\}", text)
        found = [
            {word: int(number) for word, number in re.findall(r"(\w+) = (\d+)", body)}
            for body in bodies
        ]
        for api in set(re.findall(r'default_host\) =\s*"(\w+)\.', text)):
            by_api[api] += found
    return by_api


def numbers(words: list[str], candidates: list[dict[str, int]]) -> dict[str, int]:
    """The numbers on which the proto enums that are most like these words all agree."""
    alike = [enum for enum in candidates if list(enum) == [word for word in words if word in enum]]
    longest = max(map(len, alike), default=0)
    best = [enum for enum in alike if len(enum) == longest >= 0.75 * len(words)]
    return (
        {
            word: number
            for word, number in best[0].items()
            if all(e.get(word) == number for e in best)
        }
        if best
        else {}
    )


def rows(apis: list[Api], protos_folder: Path) -> dict[str, list[str]]:
    """For each service, the collection, the field and the words of each type."""
    protos = proto_enums(protos_folder)
    # Each word's numbers in all the versions of an API, and in all its types of one name.
    found: dict[tuple[str, str, str], dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for api in apis:
        schemas = api.raw.get("schemas", {})
        for method in (it for it in api.methods if it.verb == "GET" and it.name == "get"):
            state = state_field(schemas.get(method.gives, {}), schemas)
            collections = [it for it in method.path.split("/") if it and "*" not in it]
            if state and collections and collections[-1] != "operations":
                field, words = state
                known = numbers(words, protos[api.service])
                for word in (it for it in words if "UNSPECIFIED" not in it):
                    its = found[api.service, collections[-1], field][word]
                    its.update([known[word]] if word in known else [])

    lines = defaultdict(list)
    for (service, collection, field), row in sorted(found.items()):
        taken = [number for its in row.values() for number in its]
        cells = [
            f"{word}={min(its)}" if len(its) == 1 and taken.count(min(its)) == 1 else word
            for word, its in row.items()
        ]
        lines[service].append(" ".join([collection, field, *cells]))
    return lines
