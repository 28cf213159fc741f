"""Prints the test kit's table of Resource Manager's methods, from a folder of azure-mgmt wheels.

An SDK has a function that builds each request, and a method that sends it. If the operation is
long-running, that method's name ends with `_initial`. `.ci/kit-tables` runs this.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

HEADER = """\
# Made by scripts/kit_tables/arm_table.py from the azure-mgmt packages in arm_packages.txt
# (MIT, (c) Microsoft Corporation). `table/mod.rs` describes the rows."""
URL = re.compile(r"""url['"]?(?: =|:) (?:kwargs\.pop\(\s*"template_url",|\()?\s*['"](/[^'"]+)""")


def path_of(url: str) -> str:
    """The URL from its provider onwards, with `*` for each name but a fixed last one."""
    _, found, rest = url.lower().split("?")[0].rstrip("/").rpartition("providers/")
    segments = ["*" if "{" in it else it for it in rest.split("/")]
    segments[2:-1:2] = ["*"] * len(segments[2:-1:2])
    return "/".join(segments) if found and segments[0] != "*" and len(segments) > 1 else ""


def facts(source: str) -> Iterator[tuple[str, str]]:
    """Pairs of a path and a word about it."""
    functions = re.split(r"^(?:    )?def ", source, flags=re.M)[1:]
    requests = {}
    for text in functions:
        name = text.partition("(")[0]
        url = URL.search(text)
        verb = re.search(r'(?:method="|_client\.)(get|head|put|patch|post|delete)\b', text, re.I)
        if url and verb:
            requests[name] = path_of(url[1]), verb[1].lower()
        # The methods of older SDKs build their own requests.
        call = re.search(r"= (build_\w+)\(", text)
        if not name.startswith("build_") and (request := requests.get(call[1] if call else name)):
            path, method = request
            yield path, method
            if name.endswith("_initial"):
                yield path, f"slow-{method}"
            if method == "put" and re.search(r"status_code not in \[[^]]*201", text):
                yield path, "201"


def main() -> None:
    rows: dict[str, set[str]] = defaultdict(set)
    for wheel in map(ZipFile, Path(sys.argv[1]).glob("*.whl")):
        for name in wheel.namelist():
            if "/operations/" in name and "/aio/" not in name:
                for path, word in facts(wheel.read(name).decode()):
                    rows[path].add(word)
    print(HEADER)
    for path, words in sorted(rows.items()):
        if path:
            print(path, *sorted(words))


if __name__ == "__main__":
    main()
