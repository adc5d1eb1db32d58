"""The life of one cluster, which every client goes through, checked against the sandbox after each step."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from aksctl_sandbox import LogEntry
from aksctl_sandbox.state import SUBSCRIPTION_ID
from tests.peers.lab import Lab

GROUP = f"/subscriptions/{SUBSCRIPTION_ID}/resourceGroups/peers"
CLUSTER = f"{GROUP}/providers/Microsoft.ContainerService/managedClusters/shop"
SIZE = "Standard_D4s_v5"
OLD, NEW = "1.35.6", "1.36.3"


@dataclass(frozen=True)
class Goal:
    version: str
    counts: dict[str, int]


GOALS = {
    "create": Goal(OLD, {"system": 2}),
    "scale": Goal(OLD, {"system": 3}),
    "add pool": Goal(OLD, {"system": 3, "work": 1}),
    "upgrade": Goal(NEW, {"system": 3, "work": 1}),
    "delete pool": Goal(NEW, {"system": 3}),
}


class Client(Protocol):
    def take(self, step: str, goal: Goal) -> None: ...

    def repeat(self, goal: Goal) -> None:
        """Runs again, and fails if the client reports a change."""

    def delete(self) -> None: ...


@dataclass(frozen=True)
class Step:
    before: Path
    """The sandbox's saved state, from which aksctl can take the same step."""
    cluster: dict | None
    """The cluster in that state."""
    writes: list[LogEntry]


def walk(lab: Lab, client: Client) -> dict[str, Step]:
    steps = {}
    for name, goal in GOALS.items():
        before = lab.directory / f"before {name}.json"
        lab.azure.settle()
        shutil.copy(lab.directory / "sandbox/served.json", before)
        cluster = lab.read(CLUSTER)
        with lab.writes() as writes:
            client.take(name, goal)
        assert_reached(lab, goal)
        steps[name] = Step(before, cluster, writes)
        if name == "create":
            created = lab.read(CLUSTER)
            client.repeat(goal)
            assert _without_etags(lab.read(CLUSTER)) == _without_etags(created)
    with lab.writes():
        client.delete()
    assert lab.read(CLUSTER) is None
    assert lab.read(GROUP) is None
    return steps


def assert_reached(lab: Lab, goal: Goal) -> None:
    cluster = lab.read(CLUSTER)["properties"]
    assert (cluster["provisioningState"], cluster["currentKubernetesVersion"]) == ("Succeeded", goal.version)
    pools = {
        pool["name"]: (pool["provisioningState"], pool["currentOrchestratorVersion"], pool["vmSize"], pool["count"])
        for pool in cluster["agentPoolProfiles"]
    }
    assert pools == {name: ("Succeeded", goal.version, SIZE, count) for name, count in goal.counts.items()}


def _without_etags(value):
    if isinstance(value, dict):
        return {key: _without_etags(item) for key, item in value.items() if key != "eTag"}
    return [_without_etags(item) for item in value] if isinstance(value, list) else value
