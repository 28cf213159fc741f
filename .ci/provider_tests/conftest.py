"""A kit and an OpenTofu folder for each test."""

import signal
import socket
from collections.abc import Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tofu")
from kit import Kit  # noqa: E402
from tofu import Tofu  # noqa: E402

# So that the children are stopped when the run is.
signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.fixture
def flags() -> list[str]:
    """More of the kit's flags."""
    return []


@pytest.fixture
def kit(flags: list[str]) -> Iterator[Kit]:
    interfaces = [name for _, name in socket.if_nameindex()]
    assert interfaces == ["lo"], "run these tests with .ci/provider"
    kit = Kit("--operation-time=500ms", *flags)
    try:
        yield kit
        print(kit.timeline())
    finally:
        kit.stop()


@pytest.fixture
def tofu(kit: Kit, tmp_path: Path) -> Tofu:
    return Tofu(tmp_path, kit)
