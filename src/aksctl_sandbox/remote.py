"""Controlling a sandbox from another process: the running server, or the embedded state."""

import json
import os
import ssl
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from http.client import HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from aksctl_sandbox import storage
from aksctl_sandbox.errors import ConnectionLost, SandboxError
from aksctl_sandbox.faults import parse_fault
from aksctl_sandbox.wire import CONTROL_PREFIX, Headers, LogEntry, Response


class Control(ABC):
    """What can be done to a sandbox from outside, through its control routes."""

    def stage(self, *faults: Mapping[str, Any]) -> None:
        self._call("POST", "faults", [parse_fault(fault).model_dump(mode="json") for fault in faults])

    def clear_faults(self) -> None:
        self._call("DELETE", "faults")

    def set_switches(self, **switches: Any) -> None:
        self._call("PATCH", "switches", switches)

    def advance(self, seconds: float) -> None:
        self._call("POST", "advance", {"seconds": seconds})

    def settle(self) -> None:
        self._call("POST", "settle")

    def clear_log(self) -> None:
        self._call("DELETE", "log")

    @property
    def log(self) -> list[LogEntry]:
        """A copy of the request log."""
        return [LogEntry(**entry | {"headers": Headers(entry["headers"])}) for entry in self._call("GET", "log")]

    def request(
        self, method: str, path: str, json: Any = None, *, headers: Mapping[str, str] | None = None
    ) -> Response:
        sent = {"method": method, "path": path, "json": json, "headers": dict(headers or {})}
        answer = self._call("POST", "request", sent)
        return Response(answer["status"], Headers(answer["headers"]), answer["body"].encode())

    def _call(self, method: str, name: str, document: Any = None) -> Any:
        response = self._send(method, CONTROL_PREFIX + name, document)
        if response.status != 200:
            raise SandboxError(response.json()["error"]["message"])
        return response.json()

    @abstractmethod
    def _send(self, method: str, path: str, document: Any) -> Response: ...


class RunningServer(Control):
    def __init__(self, directory: Path) -> None:
        if not _is_served(directory):
            raise SandboxError(f"No sandbox server is running in {directory}. Start one with `aksctl sandbox serve`.")
        try:
            address = json.loads((directory / storage.ADDRESS).read_text())
        except (OSError, ValueError):
            raise SandboxError(f"The sandbox server in {directory} is not ready yet.") from None
        self.url: str = address["url"]
        self.speed: float = address["speed"]
        self.ca_path = directory.resolve() / storage.CA_CERTIFICATE
        self._token = address["token"]

    def _send(self, method: str, path: str, document: Any) -> Response:
        context = ssl.create_default_context(cafile=self.ca_path)
        body = None if document is None else json.dumps(document)
        try:
            with closing(HTTPSConnection("127.0.0.1", urlsplit(self.url).port, context=context, timeout=60)) as link:
                link.request(method, path, body, {"Authorization": f"Bearer {self._token}"})
                reply = link.getresponse()
                return Response(reply.status, {}, reply.read())
        except (OSError, HTTPException) as error:
            if path == f"{CONTROL_PREFIX}request" and isinstance(error, ConnectionResetError):
                raise ConnectionLost("The server dropped the connection.") from None
            raise SandboxError(f"The sandbox server at {self.url} does not answer: {error}") from None


@contextmanager
def control(directory: str | os.PathLike[str], *, served: bool) -> Iterator[Control]:
    """Control of the server that runs in a directory, or of the embedded state kept there."""
    if served:
        yield RunningServer(Path(directory))
        return
    from aksctl_sandbox.sandbox import Sandbox

    with Sandbox.open(directory) as sandbox:

        class Embedded(Control):
            def _send(self, method: str, path: str, document: Any) -> Response:
                return sandbox.request(method, path, document)

        yield Embedded()


def reset(directory: str | os.PathLike[str]) -> None:
    """Empties the embedded state and the served one. A running server keeps its switches."""
    home = Path(directory)
    _discard(home / storage.EMBEDDED)
    if _is_served(home):
        RunningServer(home)._call("POST", "reset")
    else:
        _discard(home / storage.SERVED)


def _discard(file: Path) -> None:
    if file.exists():
        with storage.locked(file, storage.LOCK_WAIT):
            file.unlink(missing_ok=True)


def _is_served(directory: Path) -> bool:
    """A server holds its state's lock for as long as it lives; a killed one leaves only its address behind."""
    if not (directory / storage.ADDRESS).exists():
        return False
    try:
        with storage.locked(directory / storage.SERVED, 0):
            return False
    except SandboxError:
        return True
