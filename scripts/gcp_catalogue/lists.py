"""Where a list has its items and its tokens."""

import re
from collections.abc import Iterator

from documents import Method, about

ASKS = "pageToken|page_token|nextPageToken|continue"
GIVES = ("nextPageToken", "next_page_token", "pageToken")
# The fields in which a page says that it is incomplete.
GAPS = re.compile(
    r"unreachable.*|missingZones|failedLocations?|(partial|execution)Errors|warnings?|jobComplete"
)


def lists_in(method: Method) -> list[str]:
    return [
        name
        for name, it in method.response.items()
        if it.get("type") == "array" and not (GAPS.fullmatch(name) or name.endswith("Warnings"))
    ]


def items(method: Method) -> str | None:
    lists = lists_in(method)
    collection = method.path.rpartition("/")[2].partition(":")[0]
    current = [it for it in lists if not method.response[it].get("deprecated")] or lists
    if "items" in method.response:
        return "items"
    if len(lists) == 1:
        return lists[0]
    named = next((it for it in (collection, "results", "rows") if it in lists), None)
    objects = [it for it in current if "$ref" in method.response[it]["items"]]
    return named or (objects[0] if len(objects) == 1 else None)


def listing(method: Method) -> Iterator[str]:
    asks = method.place(ASKS)
    gives = next((it for it in GIVES if it in method.response), "")
    if "continue" in method.api.fields(method.response.get("metadata", {})):
        gives = "metadata.continue"
    is_list = method.name in ("list", "aggregatedList") or asks or gives
    if not is_list or method.verb not in ("GET", "POST"):
        return
    field = items(method)
    yield "list" if field == method.action else f"list={field or '?'}"
    for other in (it for it in lists_in(method) if field and it != field):
        ours, theirs = method.response[str(field)], method.response[other]
        # Where one of two is deprecated, either may hold the items.
        if ours.get("deprecated") == theirs.get("deprecated"):
            yield f"beside={other}"
    if gives != "nextPageToken":
        yield f"next={gives}"
    if gives and asks != "?pageToken":
        yield f"page={asks or ''}"
    yield from (f"gap={it}" for it in method.response if GAPS.fullmatch(it) and it != field)
    if "startKey" in method.query:
        limit = re.search(r"limit is (\d+)", about(method.query.get("count", {})), re.I)
        yield f"limit={limit[1] if limit else 100}"
