"""The cloud-settle-mock binary, and its control endpoints."""

import json
import os
import subprocess
import time
from typing import Any
from urllib.request import urlopen

PATIENCE_S = 300


class Kit:
    def __init__(self, *flags: str) -> None:
        # The library tells Google's services apart by host, so the kit answers on every loopback
        # address. The network namespace has no others.
        command = [os.environ["CLOUD_SETTLE_MOCK"], "--listen=0.0.0.0:0", *flags]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert self._process.stdout
        self._port = int(self._process.stdout.readline().rsplit(":", 1)[1])

    def stop(self) -> None:
        self._process.kill()
        self._process.communicate()

    def url(self, host: int = 1) -> str:
        return f"http://127.0.0.{host}:{self._port}"

    def seed(self, resource: str, body: Any = None) -> None:
        self._control("resources", {"resource": resource, "json": body or {}})

    def operations_take(self, seconds: float) -> None:
        self._control("operations", {"take_s": seconds})

    def fault(self, fault: str, on: str = "write", **details: Any) -> None:
        self._control("faults", {"next": on, "fault": fault, **details})

    def state(self, resource: str) -> Any:
        return self._control(f"resources?resource={resource}")["state"]

    def json(self, resource: str) -> Any:
        return self._control(f"resources?resource={resource}")["json"]

    def ledger(self) -> Any:
        return self._control("ledger")

    def writes(self, resource: str) -> list[str]:
        """The method and the fate of each write to a resource that the kit did not refuse."""
        writes = self._control(f"ledger?resource={resource}")["writes"]
        return [f"{it['method']} {it['fate']}" for it in writes if it["fate"] != "refused"]

    def wait_for(self, resource: str, *states: str) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while self.state(resource) not in states:
            assert time.monotonic() < deadline, f"{resource} is {self.state(resource)}"
            time.sleep(0.1)

    def timeline(self) -> str:
        with urlopen(f"{self.url()}/_mock/timeline", timeout=PATIENCE_S) as response:
            return str(response.read().decode())

    def _control(self, endpoint: str, body: Any = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        with urlopen(f"{self.url()}/_mock/{endpoint}", data, timeout=PATIENCE_S) as response:
            return json.loads(response.read() or "null")
