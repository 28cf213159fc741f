"""The example's stack on both clouds, with and without random faults."""

import json
import shutil
from pathlib import Path

import pytest

STACK = Path(__file__).parents[2] / "examples/provider/stack.tf"
PERMANENT = [
    "Allocation failed: the region lacks capacity.",
    "The configuration is not supported.",
    "The zone does not have enough resources available to fulfill the request.",
]


def apply_and_destroy(kit, tofu, run):
    shutil.copy(STACK, tofu.folder)
    (tofu.folder / "terraform.tfvars").write_text('subscription = "s"\nproject = "p"\n')

    run("apply")
    paths = [path_of(it["attributes"]) for it in tofu.saved()]
    assert [kit.state(it) for it in paths] == ["live"] * 13
    tofu.assert_no_changes()

    run("destroy")
    assert [kit.state(it) for it in paths] == ["absent"] * 13
    assert (tofu.saved(), kit.ledger()["duplicates"]) == ([], [])
    return paths


def path_of(attributes):
    version = attributes["type"].split("@")[1]
    return attributes["id"] if attributes["id"][0] == "/" else f"/{version}/{attributes['id']}"


def is_beyond_retrying(error):
    """Chaos fails some operations for good. Others leave a broken resource, which a POST cannot
    write over. Both must be reported, and the next run must put them right."""
    is_left = error["detail"].startswith("The create left a resource")
    return error["summary"] in PERMANENT or (is_left and "Request: POST" in error["detail"])


@pytest.mark.parametrize("flags", [["--chaos=0.15", f"--seed={it}"] for it in range(10)])
def test_chaos_fails_only_what_the_cloud_failed_and_leaves_nothing(kit, tofu):
    def failed_operations():
        return sum(it["fate"] == "failed" for it in kit.ledger()["writes"])

    def run(command):
        before = failed_operations()
        with tofu.start(command, "-auto-approve", "-json") as process:
            lines = map(json.loads, process.communicate(timeout=300)[0].splitlines())
        errors = [it["diagnostic"] for it in lines if it["@level"] == "error"]
        print(f"{command} under chaos: {[it['summary'] for it in errors]}")
        assert [it for it in errors if not is_beyond_retrying(it)] == []
        assert len(errors) <= failed_operations() - before
        assert process.returncode == (1 if errors else 0)
        if errors:
            run(command)

    # Chaos leaves some requests unanswered, and each would cost 100 seconds.
    tofu.configure_provider(request_timeout="3s")
    apply_and_destroy(kit, tofu, run)
    assert kit.ledger()["faults"] > 0


def test_each_resource_is_created_once_and_deleted_once(kit, tofu):
    for path in apply_and_destroy(kit, tofu, lambda command: tofu.run(command, "-auto-approve")):
        create = "PUT" if path.startswith("/subscriptions") else "POST"
        assert kit.writes(path) == [f"{create} took_effect", "DELETE took_effect"]
