"""The record in a local file, under a lock that dies with its process."""

import hashlib
import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from aksctl.model.errors import AksctlError, RefusedError
from aksctl.model.files import write_atomically
from aksctl.model.record import RecordName


class FileStore:
    def __init__(self, directory: Path, name: RecordName) -> None:
        identity = "\n".join([name.stack, name.cloud, name.subscription, name.group]).lower()
        readable = re.sub("[^a-z0-9_-]+", "-", name.stack.lower())[:40]
        self._path = directory / f"{readable}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}.json"
        self.where = str(self._path)

    def load(self) -> bytes | None:
        try:
            return self._path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise AksctlError(f"Could not read the record {self._path}: {error.strerror}.") from error

    def save(self, content: bytes) -> None:
        write_atomically(self._path, content)

    @contextmanager
    def lock(self) -> Iterator[None]:
        lock, holder = FileLock(self._path.with_suffix(".lock")), self._path.with_suffix(".holder")
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0)
            holder.write_text(f"process {os.getpid()} on {socket.gethostname()}")
        except Timeout as error:
            who = holder.read_text() if holder.exists() else "another process"
            raise RefusedError(f"The stack is being changed by {who}. Try again when it has finished.") from error
        except OSError as error:
            raise AksctlError(f"Could not lock the record {self._path}: {error.strerror}.") from error
        try:
            yield
        finally:
            holder.unlink(missing_ok=True)
            lock.release()
