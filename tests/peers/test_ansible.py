import json
import re

from tests.peers.lab import HERE, Lab
from tests.peers.lifecycle import GOALS, NEW, SIZE, Goal, walk


class Ansible:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        lab.use("ansible")

    def take(self, step: str, goal: Goal) -> None:
        assert self._play("present", goal) == (2 if step == "create" else 1)

    def repeat(self, goal: Goal) -> None:
        with self.lab.writes() as writes:
            assert self._play("present", goal) == 0
        assert writes == []

    def delete(self) -> None:
        assert self._play("absent", Goal(NEW, {"system": 1})) == 2

    def _play(self, state: str, goal: Goal) -> int:
        """Gives the number of tasks that report a change."""
        pools = [
            {
                "name": name,
                "mode": "System" if name == "system" else "User",
                "type": "VirtualMachineScaleSets",
                "vm_size": SIZE,
                "count": count,
                "orchestrator_version": goal.version,
            }
            for name, count in goal.counts.items()
        ]
        (self.lab.work / "vars.json").write_text(json.dumps({"state": state, "version": goal.version, "pools": pools}))
        recap = self.lab.run(f"ansible-playbook -e @vars.json '{HERE}/clients/playbook.yaml'")
        return int(re.search(r" changed=(\d+) ", recap)[1])


def test_a_clusters_life(lab):
    steps = walk(lab, Ansible(lab))
    for name in GOALS:
        assert "Ansible" in steps[name].writes[-1].headers["user-agent"]
