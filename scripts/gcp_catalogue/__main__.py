"""Writes the catalogue of Google's methods, from Google's own descriptions of its APIs.

`.ci/catalogue` fetches the pinned sources and runs this. The library's `catalogue/mod.rs` says what
the table's lines and facts mean.
"""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import actions
import creates
import documents
import lists
import states
import updates

ROOT = Path(__file__).resolve().parents[2]
TABLE = ROOT / "crates/cloud-settle-core/src/catalogue/data/generated.txt"
HEADER = """\
# Made by scripts/gcp_catalogue. Do not edit it.
# From the discovery documents in google-api-python-client and the proto files in
# google-proto-files, at the versions that .ci/catalogue names (Apache-2.0, (c) Google LLC).
"""
RULES = [
    actions.reads,
    actions.key,
    actions.undelete,
    creates.create,
    updates.update,
    lists.listing,
]


@dataclass
class Node:
    """A path, with the facts of each HTTP method at it in each version."""

    methods: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    children: dict[str, "Node"] = field(default_factory=dict)

    def add(self, method: documents.Method, facts: list[str]) -> None:
        node = self
        for step in re.findall("[/:][^/:]+", method.path):
            node = node.children.setdefault(step, Node())
        versions = node.methods.setdefault(method.verb, {})
        # Where two methods share a URL, only what holds for both is known.
        versions[method.version] = [it for it in versions.get(method.version, facts) if it in facts]

    def entries(self, every_version: set[str]) -> Iterator[str]:
        for verb, versions in sorted(self.methods.items()):
            alike = defaultdict(list)
            for version, facts in sorted(versions.items()):
                alike[tuple(facts)].append(version)
            for shared, names in alike.items():
                name = verb if set(names) == every_version else f"{verb}@{','.join(names)}"
                yield " ".join([name, *shared])

    def lines(self, every_version: set[str], depth: int = 1) -> Iterator[str]:
        for path, node in sorted(self.children.items()):
            while not node.methods and len(node.children) == 1:
                [(step, node)] = node.children.items()
                path += step
            yield f"{' ' * depth}{path} {'|'.join(node.entries(every_version))}".rstrip()
            yield from node.lines(every_version, depth + 1)


def table(documents_folder: Path, protos_folder: Path) -> str:
    apis = list(documents.load(documents_folder))
    roots: dict[str, Node] = defaultdict(Node)
    versions: dict[str, set[str]] = defaultdict(set)
    for method in documents.served(apis):
        facts = [fact for rule in RULES for fact in rule(method)]
        versions[method.api.service].add(method.version)
        # A write is listed even without facts, since it then surely has no key.
        if facts or method.verb != "GET":
            roots[method.api.service].add(method, facts)
    state_rows = states.rows(apis, protos_folder)
    lines = []
    for service, names in sorted(versions.items()):
        lines.append(f"{service} versions={','.join(sorted(names))}")
        lines += roots[service].lines(names)
        lines += (f" ={it}" for it in state_rows[service])
    return HEADER + "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", type=Path, help="the folder of discovery documents")
    parser.add_argument("protos", type=Path, help="the folder of proto files")
    parser.add_argument("--check", action="store_true", help="compare, and write nothing")
    args = parser.parse_args()
    for folder, pattern in ((args.documents, "*.*.json"), (args.protos, "**/*.proto")):
        if not any(folder.glob(pattern)):
            parser.error(f"{folder} has no file like {pattern}")
    text = table(args.documents, args.protos)
    if not args.check:
        TABLE.write_bytes(text.encode())
    elif TABLE.read_text(encoding="utf-8") != text:
        sys.exit(f"{TABLE.name} is not what the script makes: run .ci/catalogue --write")


if __name__ == "__main__":
    main()
