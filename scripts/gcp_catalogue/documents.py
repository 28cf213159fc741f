"""Google's discovery documents, for the APIs that take the cloud-platform scope."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

SCOPE = "https://www.googleapis.com/auth/cloud-platform"
VERSION = re.compile(r"(?:^|/)(v\d[0-9a-z]*|alpha|beta)(?=[/:]|$)")


def about(field: Json) -> str:
    return " ".join(field.get("description", "").split())


def is_writable(field: Json) -> bool:
    return not field.get("readOnly") and not re.search("output.only", about(field), re.I)


class Api:
    """One version of one service."""

    def __init__(self, raw: Json) -> None:
        self.raw = raw
        # As `Route` in the library reads it from a host.
        host = raw["rootUrl"].split("/")[2].split(".")[0].split("-")[-1]
        self.service: str = raw["name"] if host == "www" else host
        self.methods = [it for it in self.walk(raw) if it.version]
        self.by_path = {(it.verb, it.path): it for it in self.methods}

    def walk(self, node: Json) -> Iterator["Method"]:
        yield from (Method(self, it) for it in node.get("methods", {}).values())
        for child in node.get("resources", {}).values():
            yield from self.walk(child)

    def fields(self, of: Json) -> Json:
        """The fields of the type that `of` refers to."""
        return dict(self.raw.get("schemas", {}).get(of.get("$ref"), {}).get("properties", {}))


class Method:
    def __init__(self, api: Api, raw: Json) -> None:
        self.api, self.raw = api, raw
        self.verb: str = raw["httpMethod"]
        self.name: str = raw["id"].rpartition(".")[2]
        parameters = raw.get("parameters", {})
        self.query = {name: it for name, it in parameters.items() if it["location"] == "query"}
        self.takes, self.gives = (raw.get(it, {}).get("$ref", "") for it in ("request", "response"))
        self.body, self.response = (api.fields(raw.get(it, {})) for it in ("request", "response"))
        whole = api.raw["servicePath"] + self.pattern()
        found = VERSION.search(whole)
        self.version = found[1] if found else ""
        # What follows the version, with `*` for an id and `**` for one that may have slashes.
        self.path = whole[found.end() :].rstrip("/") if found else ""

    def pattern(self) -> str:
        flat = re.sub(r"\{[^}]*\}", "*", self.raw.get("flatPath") or self.raw["path"]).split("/")
        for name, parameter in self.raw.get("parameters", {}).items():
            before, variable, _ = self.raw["path"].partition(f"{{+{name}}}")
            pattern = parameter.get("pattern", "").replace("[^/]", "")
            if variable and pattern.endswith(".*$"):
                last = before.count("/") + pattern.count("/")
                if last < len(flat) and flat[last].startswith("*"):
                    flat[last] = "*" + flat[last]
        return "/".join(flat)

    @property
    def action(self) -> str:
        """The custom verb, or else the last segment."""
        return re.split("[/:]", self.path)[-1]

    @property
    def owner(self) -> str:
        """The path without its action."""
        return self.path[: -len(self.action) - 1]

    def getter(self, path: str, verb: str = "GET") -> "Method | None":
        # Two methods of one resource may disagree on whether its id can have slashes.
        paths = (path, path.replace("**", "*"), re.sub(r"/\*$", "/**", path))
        return next(filter(None, (self.api.by_path.get((verb, it)) for it in paths)), None)

    def wrapper(self, getter: "Method") -> str | None:
        """The body's field with the resource: "" if the body is it, and None if it has none."""
        if self.takes == getter.gives:
            return ""
        return next(
            (name for name, it in self.body.items() if it.get("$ref") == getter.gives), None
        )

    def place(self, pattern: str) -> str | None:
        """A parameter, as `?name`, or else a field of the body, whose name matches."""
        places = [f"?{it}" for it in self.query] + list(self.body)
        return next((it for it in places if re.fullmatch(pattern, it.removeprefix("?"))), None)


def load(folder: Path) -> Iterator[Api]:
    seen = set()
    for file in sorted(folder.glob("*.*.json")):
        raw = json.loads(file.read_bytes())
        scopes = raw.get("auth", {}).get("oauth2", {}).get("scopes", {})
        if SCOPE in scopes and raw["id"] not in seen:
            seen.add(raw["id"])
            yield Api(raw)


def served(apis: list[Api]) -> Iterator[Method]:
    """Compute's preview shares the URLs of its v1, so only its new methods count."""
    stable = next(it for it in apis if it.raw["id"] == "compute:v1")
    for api in apis:
        is_preview = api.raw["id"] == "compute:preview"
        yield from (
            it for it in api.methods if not (is_preview and (it.verb, it.path) in stable.by_path)
        )
