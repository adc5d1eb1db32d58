import json
import shlex

from tests.peers.lab import HERE, Lab
from tests.peers.lifecycle import GOALS, NEW, SIZE, Goal, walk


class Sdk:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        lab.use("sdk")

    def take(self, step: str, goal: Goal) -> None:
        script = str(HERE / "clients/sdk.py")
        self.lab.run(shlex.join(["python", script, step, SIZE, goal.version, json.dumps(goal.counts)]))

    def repeat(self, goal: Goal) -> None:
        # The SDK compares nothing, so the same PUT has to leave the cluster as it was.
        self.take("create", goal)

    def delete(self) -> None:
        self.take("delete", Goal(NEW, {}))


def test_a_clusters_life(lab):
    steps = walk(lab, Sdk(lab))
    for name in GOALS:
        assert "azsdk-python-mgmt-containerservice" in steps[name].writes[-1].headers["user-agent"]
