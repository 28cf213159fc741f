"""Prints the test kit's table of Google's methods, from a folder of discovery documents.

The library's catalogue comes from the same documents. The two scripts share only their loader, so
that a mistake in one shows against the other. `.ci/kit-tables` runs this.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from documents import Api, Method, load
from gcp_methods import Methods
from gcp_types import Cells

HEADER = """\
# Made by scripts/kit_tables/gcp_table.py from Google's discovery documents
# (Apache-2.0, (c) Google LLC). `table/mod.rs` describes the rows."""


def root_and_path(method: Method, path: str) -> tuple[str, str]:
    """Splits a path where the resource's name starts. Pub/Sub Lite has a word after the version."""
    whole = method.api.raw["servicePath"] + method.pattern()
    root, path = whole[: whole.index(method.version) + len(method.version)], path[1:]
    if method.api.service == "pubsublite":
        word, _, path = path.partition("/")
        root = f"{root}/{word}"
    return root, path


def rows(api: Api) -> Iterator[tuple[str, tuple[str, str, str]]]:
    """Each row with the root of the URLs that it is for, such as `compute/v1`."""

    def text(*words: str, cells: Cells) -> str:
        return " ".join([*words, *(f"{key}={value}" for key, value in cells.items() if value)])

    methods = Methods(api)
    for method in methods.methods:
        role, cells = methods.row(method)
        root, path = root_and_path(method, method.path)
        yield root, (path, method.verb, text(role, cells=cells))
    for of in methods.types.values():
        root, path = root_and_path(of.sample, of.path)
        if "poll" not in of.roles:
            yield root, (path, "type", text(cells=of.cells(of.path in methods.with_id_parameter)))


def is_usable(api: Api) -> bool:
    """Compute's preview has the URLs of its v1. A document that has only operations is a stub."""
    is_stub = all("/operations" in it.path for it in api.methods)
    return api.raw["version"] != "preview" and not is_stub


def main() -> None:
    services: dict[str, dict[tuple[str, str, str], set[str]]] = defaultdict(
        lambda: defaultdict(set)
    )
    for api in load(Path(sys.argv[1])):
        for root, row in rows(api) if is_usable(api) else []:
            services[api.service][row].add(root)
    print(HEADER)
    for service, roots_by_row in sorted(services.items()):
        every = set().union(*roots_by_row.values())
        print("service", service, *sorted(every))
        for (path, verb, rest), roots in sorted(roots_by_row.items()):
            print(
                f"{verb} {'*' if roots == every else ','.join(sorted(roots))} {path} {rest}".strip()
            )


if __name__ == "__main__":
    main()
