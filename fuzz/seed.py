#!/usr/bin/env python3
"""Writes a first corpus for each target, from the scenarios and the golden files."""

import base64
import json
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SEPARATOR = "\x1e"


def save(target, name, text):
    folder = ROOT / "fuzz/corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)


def answer(reply):
    head = [str(reply.get("status")), *(f"{k}: {v}" for k, v in reply.get("headers", {}).items())]
    body = json.dumps(reply["body"]) if "body" in reply else reply.get("text", "")
    return "\n".join(head) + "\n\n" + body


for path in (ROOT / "mocks/scenarios").rglob("*.json"):
    scenario = json.loads(path.read_text())
    call = " ".join(scenario["call"][key] for key in ("method", "url", "until") if key in scenario["call"])
    answers = [answer(reply) for route in scenario["routes"] for reply in route["replies"]]
    save("answers", path.stem, SEPARATOR.join([call, *answers]))
    save("files", path.stem, json.dumps(scenario))

save("files", "policy", (ROOT / "tests/golden/policy-v1.json").read_text())
for name, token in json.loads((ROOT / "tests/golden/tokens-v1.json").read_text()).items():
    state = base64.urlsafe_b64decode(token.split(".")[-1] + "==").decode()
    save("token", name, SEPARATOR.join([state, '200\n\n{"status": "Running"}', "503\n\n", "404\n\n"]))
