"""Prints a case for each stable type that has create, get, list and delete, one JSON object a line.

The cases come from the discovery documents, and use none of the logic behind the kit's table. A
create offers its id in every place that could be meant, and the sweep finds out what it made.
"""

import json
import re
import sys
from pathlib import Path

from documents import Api, Json, Method, about, is_writable, load

ID = "sweep"


def url(method: Method, path: str) -> str:
    whole = method.api.raw["servicePath"] + method.pattern()
    root = whole[: whole.index(method.version) + len(method.version)]
    return str(method.api.raw["rootUrl"] + root + re.sub(r"\*+", "x", path))


def is_id(name: str, field: Json) -> bool:
    is_text = field.get("type") == "string" and "format" not in field and "enum" not in field
    is_named = re.fullmatch(r"\w+(Id|_id)|id", name) and not re.match("request|project", name)
    return bool(is_text and is_named and is_writable(field))


def resource(api: Api, fields: Json) -> Json:
    body: Json = {name: ID for name, it in fields.items() if is_id(name, it)}
    for name, field in fields.items():
        if name in ("name", "clusterName", "type") and field.get("type") == "string":
            is_own = name != "type" or "DNS" in about(field)
            body |= {name: ID} if is_own and is_writable(field) else {}
        elif name.endswith("Reference") or name == "metadata":
            inner = api.fields(field)
            body[name] = {it: ID for it in inner if it == "name" or is_id(it, inner[it])}
    return body


def cases(api: Api) -> list[Json]:
    found = []
    for get in (it for it in api.methods if it.name == "get" and it.path.endswith("*")):
        collection = get.path.rstrip("*/")
        creates = [api.by_path.get(it) for it in (("POST", collection), ("PUT", get.path))]
        create = next((it for it in creates if it and it.name in ("create", "insert")), None)
        if not (
            create and ("GET", collection) in api.by_path and ("DELETE", get.path) in api.by_path
        ):
            continue
        body = resource(api, create.body)
        for name, field in create.body.items():
            if create.takes != get.gives and field.get("$ref") == get.gives:
                body[name] = resource(api, get.response)
        query = [
            f"{name}={ID}" for name, it in create.query.items() if is_id(name, it) or name == "name"
        ]
        steps = re.finditer(r"\*+(?=/|$)", collection)
        found.append(
            {
                "type": f"{api.service} {get.version} {get.path}",
                "parents": [url(get, collection[: it.end()]) for it in steps],
                "method": create.verb,
                "create": "?".join(
                    filter(None, [url(create, re.sub(r"\*+$", ID, create.path)), "&".join(query)])
                ),
                "body": body,
                "collection": url(get, collection),
            }
        )
    return found


def main() -> None:
    for api in load(Path(sys.argv[1])):
        if re.fullmatch(r"v\d+", api.raw["version"]):
            for case in cases(api):
                print(json.dumps(case))


if __name__ == "__main__":
    main()
