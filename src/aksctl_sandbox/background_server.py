"""A server on a thread of its own, for tests."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from aksctl_sandbox.remote import RunningServer
from aksctl_sandbox.server import run
from aksctl_sandbox.shell import environment
from aksctl_sandbox.state import CLIENT_ID, CLIENT_SECRET, SUBSCRIPTION_ID, TENANT_ID


class ServedSandbox(RunningServer):
    tenant_id = TENANT_ID
    subscription_id = SUBSCRIPTION_ID
    client_id = CLIENT_ID
    client_secret = CLIENT_SECRET

    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self.directory = directory
        self.env = environment(directory)


@contextmanager
def served_in_background(directory: Path, *, speed: float = 60.0, **switches: Any) -> Iterator[ServedSandbox]:
    ready: Future[Callable[[], object]] = Future()

    async def main() -> None:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()

        def on_ready(url: str) -> None:
            ready.set_result(lambda: loop.call_soon_threadsafe(stop.set))

        await run(directory, 0, speed, (), switches, on_ready, stop)

    with ThreadPoolExecutor(1, "azure-sandbox") as thread:
        finished: Future[Any] = thread.submit(asyncio.run, main())
        wait([ready, finished], return_when=FIRST_COMPLETED)
        if finished.done():
            finished.result()
        try:
            yield ServedSandbox(directory)
        finally:
            ready.result()()
        finished.result()
