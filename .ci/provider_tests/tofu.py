"""A folder in which the real OpenTofu runs the provider against the kit."""

import json
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from kit import PATIENCE_S, Kit

SOURCE = "example.com/cloud-settle/settle"
SERVICES = ["compute", "container", "redis", "iam"]


class Tofu:
    def __init__(self, folder: Path, kit: Kit) -> None:
        self.folder = folder
        overrides = f'dev_overrides {{ "{SOURCE}" = "{os.environ["PROVIDER_DIR"]}" }}'
        (folder / "tofurc").write_text(f"provider_installation {{\n{overrides}\n}}\n")
        self._settings = {
            "azure_endpoint": kit.url(),
            "azure_token": "unused",
            "google_endpoints": {it: kit.url(host) for host, it in enumerate(SERVICES, 2)},
            "google_token": "unused",
        }
        self.configure_provider()

    def configure_provider(self, **more: str) -> None:
        config = {"provider": {"settle": self._settings | more}}
        (self.folder / "provider.tf.json").write_text(json.dumps(config))

    def configure(self, kind: str, **resources: Any) -> None:
        terraform = {"required_providers": {"settle": {"source": SOURCE}}}
        config = {"terraform": terraform, "resource": {kind: resources}}
        (self.folder / "main.tf.json").write_text(json.dumps(config))

    def run(self, command: str, *arguments: str, status: int = 0) -> str:
        with self.start(command, *arguments) as process:
            output = self.finish(process)
        assert process.returncode == status, f"tofu {command}"
        return output

    def apply(self, status: int = 0) -> str:
        return self.run("apply", "-auto-approve", status=status)

    def destroy(self, status: int = 0) -> str:
        return self.run("destroy", "-auto-approve", status=status)

    def plan(self) -> str:
        """A plan that must have changes."""
        return self.run("plan", "-detailed-exitcode", status=2)

    def assert_no_changes(self) -> None:
        self.run("plan", "-detailed-exitcode")

    def saved(self) -> list[Any]:
        """The instances in the state file."""
        path = self.folder / "terraform.tfstate"
        state = json.loads((path.exists() and path.read_text()) or "{}")
        return [it for resource in state.get("resources", []) for it in resource["instances"]]

    @contextmanager
    def start(self, command: str, *arguments: str) -> Iterator[subprocess.Popen[str]]:
        # No variable is inherited, so no real credential can be found.
        env = {"HOME": str(self.folder), "TF_CLI_CONFIG_FILE": "tofurc", "TF_INPUT": "0"}
        with subprocess.Popen(
            [os.environ["TOFU"], command, "-no-color", *arguments],
            cwd=self.folder,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)

    def finish(self, process: subprocess.Popen[str]) -> str:
        """The output, on one line, since OpenTofu wraps it."""
        output, _ = process.communicate(timeout=PATIENCE_S)
        print(output)
        return " ".join(output.split())

    def press_ctrl_c(self, process: subprocess.Popen[str]) -> str:
        """As in a terminal, the provider gets the signal too."""
        os.killpg(process.pid, signal.SIGINT)
        return self.finish(process)
