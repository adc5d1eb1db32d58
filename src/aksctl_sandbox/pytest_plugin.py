"""pytest fixtures. Both take switches, and the server its `speed`, through indirect parametrisation."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from aksctl_sandbox.background_server import ServedSandbox
    from aksctl_sandbox.sandbox import Sandbox


@pytest.fixture
def azure_sandbox(request: pytest.FixtureRequest) -> "Sandbox":
    """An empty simulated Azure in this process."""
    from aksctl_sandbox.sandbox import Sandbox

    return Sandbox(**getattr(request, "param", {}))


@pytest.fixture
def azure_sandbox_server(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator["ServedSandbox"]:
    """An empty simulated Azure, served over HTTPS on a free loopback port."""
    from aksctl_sandbox.background_server import served_in_background

    with served_in_background(tmp_path_factory.mktemp("azure-sandbox"), **getattr(request, "param", {})) as server:
        yield server
