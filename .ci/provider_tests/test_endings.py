"""What is saved for each way that an operation can end."""

import json
import re

import pytest

from subjects import CACHE, GROUP, IDENTITY_POOL, NETWORK, VAULT

on_each_cloud = pytest.mark.parametrize("it", [NETWORK, CACHE], ids=["azure", "google"])
INVALID = {"status": 400, "code": "InvalidParameter", "message": "The size is not valid."}
UNAVAILABLE = {"status": 503, "code": "ServiceUnavailable", "message": "Try again."}

# Long enough that an operation outlasts the next start of OpenTofu on a busy machine.
SLOW_S = 20


@pytest.fixture(autouse=True)
def group(kit):
    kit.seed(GROUP)


def interrupt_create(kit, tofu, it):
    it.configure(tofu)
    kit.operations_take(SLOW_S)
    with tofu.start("apply", "-auto-approve") as process:
        kit.wait_for(it.path, "creating")
        assert "still running, and has been saved" in tofu.press_ctrl_c(process)
    assert kit.state(it.path) == "creating"
    [saved] = tofu.saved()
    assert (saved.get("status"), saved["attributes"]["status"]) == (None, "creating")
    kit.operations_take(0.5)


def assert_replaced(kit, tofu, it, first):
    assert kit.writes(it.path) == [
        f"{it.create} {first}",
        "DELETE took_effect",
        f"{it.create} took_effect",
    ]
    tofu.assert_no_changes()


@on_each_cloud
@pytest.mark.parametrize("has_ended", [False, True], ids=["running", "ended"])
def test_ctrl_c_then_apply_finishes_the_same_create(kit, tofu, it, has_ended):
    interrupt_create(kit, tofu, it)
    if has_ended:
        kit.wait_for(it.path, "live")
    tofu.apply()
    assert kit.writes(it.path) == [f"{it.create} took_effect"]
    tofu.assert_no_changes()


@on_each_cloud
def test_ctrl_c_before_the_response_then_apply_finishes_the_same_create(kit, tofu, it):
    kit.fault("hangs")
    interrupt_create(kit, tofu, it)
    tofu.apply()
    assert kit.writes(it.path) == [f"{it.create} took_effect"]
    tofu.assert_no_changes()


@on_each_cloud
def test_ctrl_c_then_destroy_leaves_nothing(kit, tofu, it):
    interrupt_create(kit, tofu, it)
    tofu.destroy()
    assert kit.writes(it.path) == [f"{it.create} took_effect", "DELETE took_effect"]


@on_each_cloud
def test_ctrl_c_then_a_failure_that_leaves_a_resource_is_replaced(kit, tofu, it):
    kit.fault("fails_in_its_operation", error=INVALID, leaving="broken")
    interrupt_create(kit, tofu, it)
    kit.wait_for(it.path, "broken")
    assert "must be replaced" in tofu.apply()
    assert_replaced(kit, tofu, it, "failed")


@on_each_cloud
def test_ctrl_c_then_a_failure_during_the_next_apply_is_replaced(kit, tofu, it):
    kit.fault("fails_in_its_operation", error=INVALID, leaving="broken")
    interrupt_create(kit, tofu, it)
    assert INVALID["message"] in tofu.apply(status=1)
    assert "must be replaced" in tofu.apply()
    assert_replaced(kit, tofu, it, "failed")


@on_each_cloud
def test_ctrl_c_then_a_failure_that_leaves_nothing_is_created_again(kit, tofu, it):
    kit.fault("fails_in_its_operation", error=INVALID, leaving="nothing")
    interrupt_create(kit, tofu, it)
    kit.wait_for(it.path, "absent")
    tofu.apply()
    assert kit.writes(it.path) == [f"{it.create} failed", f"{it.create} took_effect"]
    tofu.assert_no_changes()


@on_each_cloud
def test_a_failed_create_that_leaves_a_resource_is_tainted_and_replaced(kit, tofu, it):
    it.configure(tofu)
    kit.fault("fails_in_its_operation", error=INVALID, leaving="broken")
    assert INVALID["message"] in tofu.apply(status=1)
    assert [saved["status"] for saved in tofu.saved()] == ["tainted"]
    tofu.apply()
    assert_replaced(kit, tofu, it, "failed")


@on_each_cloud
def test_a_failed_create_that_leaves_nothing_saves_nothing(kit, tofu, it):
    it.configure(tofu)
    kit.fault("fails_in_its_operation", error=INVALID, leaving="nothing")
    assert INVALID["message"] in tofu.apply(status=1)
    assert tofu.saved() == []


@on_each_cloud
def test_a_lost_response_and_a_503_do_not_fail_the_apply(kit, tofu, it):
    attributes = it.attributes | {"body": json.dumps(it.body)}
    tofu.configure(it.kind, it=attributes, other=attributes | {"name": "other"})
    kit.fault("loses_its_answer")
    kit.fault("is_refused", error=UNAVAILABLE)
    tofu.apply()
    assert kit.ledger()["faults"] == 2
    for path in it.path, it.path.rsplit("/", 1)[0] + "/other":
        assert kit.writes(path) == [f"{it.create} took_effect"]
    tofu.assert_no_changes()


@on_each_cloud
def test_an_existing_resource_is_left_alone_and_can_be_imported(kit, tofu, it):
    kit.seed(it.path, it.body | {it.labels: {"owner": "them"}})
    it.configure(tofu)
    advice = re.search(r"import it with this id: (\S+)", tofu.apply(status=1))
    assert tofu.saved() == []

    tofu.run("import", f"{it.kind}.it", advice[1])
    assert "0 added, 1 changed, 0 destroyed" in tofu.apply()
    assert kit.ledger()["writes"] == []
    tofu.assert_no_changes()


def soft_delete(kit, tofu, it, body):
    it.configure(tofu, body)
    tofu.apply()
    tofu.destroy()
    assert kit.state(it.path) == "soft_deleted"
    it.configure(tofu)
    assert "A soft-deleted resource holds the name" in tofu.apply(status=1)
    assert (kit.state(it.path), tofu.saved()) == ("soft_deleted", [])


@pytest.mark.parametrize(
    ("choice", "tags"), [("restore", {"old": "1", "new": "2"}), ("purge", {"new": "2"})]
)
def test_a_soft_deleted_vault_is_restored_or_purged(kit, tofu, choice, tags):
    soft_delete(kit, tofu, VAULT, {"tags": {"old": "1"}})
    VAULT.configure(tofu, {"tags": {"new": "2"}}, on_soft_deleted=choice)
    tofu.apply()
    assert (kit.state(VAULT.path), kit.json(VAULT.path)["tags"]) == ("live", tags)
    tofu.assert_no_changes()


def test_a_soft_deleted_identity_pool_is_restored(kit, tofu):
    soft_delete(kit, tofu, IDENTITY_POOL, {"description": "old"})
    IDENTITY_POOL.configure(tofu, {"displayName": "new"}, on_soft_deleted="restore")
    tofu.apply()
    pool = kit.json(IDENTITY_POOL.path)
    assert kit.state(IDENTITY_POOL.path) == "live"
    assert (pool["description"], pool["displayName"]) == ("old", "new")
    tofu.assert_no_changes()


@on_each_cloud
def test_a_create_that_times_out_is_tainted_and_replaced(kit, tofu, it):
    kit.operations_take(SLOW_S)
    it.configure(tofu, timeouts={"create": "8s"})
    assert "still running" in tofu.apply(status=1)
    assert (kit.state(it.path), [saved["status"] for saved in tofu.saved()]) == (
        "creating",
        ["tainted"],
    )

    kit.operations_take(0.5)
    it.configure(tofu)
    tofu.apply()
    assert_replaced(kit, tofu, it, "took_effect")


@on_each_cloud
def test_a_read_that_times_out_keeps_the_state(kit, tofu, it):
    it.configure(tofu, timeouts={"read": "4s"})
    tofu.apply()
    kit.fault("hangs", on="read")
    assert "deadline" in tofu.apply(status=1)
    tofu.assert_no_changes()


@on_each_cloud
def test_an_update_that_times_out_is_not_sent_again(kit, tofu, it):
    it.configure(tofu)
    tofu.apply()
    kit.operations_take(SLOW_S)
    it.configure(tofu, {it.labels: {"a": "1"}}, timeouts={"update": "8s"})
    assert "deadline" in tofu.apply(status=1)
    assert kit.state(it.path) == "updating"

    it.configure(tofu, {it.labels: {"a": "1"}})
    tofu.apply()
    assert (kit.json(it.path)[it.labels], len(kit.writes(it.path))) == ({"a": "1"}, 2)
    tofu.assert_no_changes()


@on_each_cloud
def test_a_delete_that_times_out_keeps_the_state(kit, tofu, it):
    it.configure(tofu, timeouts={"delete": "8s"})
    tofu.apply()
    kit.operations_take(SLOW_S)
    assert "deadline" in tofu.destroy(status=1)
    assert (kit.state(it.path), len(tofu.saved())) == ("deleting", 1)

    kit.wait_for(it.path, "absent")
    tofu.destroy()
    assert (tofu.saved(), len(kit.writes(it.path))) == ([], 2)


@on_each_cloud
def test_drift_is_mended_and_other_fields_are_kept(kit, tofu, it):
    it.configure(tofu, {it.labels: {"changed": "1", "removed": "2"}})
    tofu.apply()
    kit.seed(it.path, it.body | {it.labels: {"changed": "9", "theirs": "3"}})
    assert "1 to change" in tofu.plan()
    tofu.apply()
    assert kit.json(it.path)[it.labels] == {"changed": "1", "removed": "2", "theirs": "3"}
    tofu.assert_no_changes()


@on_each_cloud
def test_a_resource_that_someone_deleted_is_created_again(kit, tofu, it):
    it.configure(tofu)
    tofu.apply()
    state = (tofu.folder / "terraform.tfstate").read_text()
    tofu.destroy()
    (tofu.folder / "terraform.tfstate").write_text(state)
    assert "1 added" in tofu.apply()
    assert_replaced(kit, tofu, it, "took_effect")
