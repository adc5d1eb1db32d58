"""aksctl works on a cluster that OpenTofu built, and OpenTofu judges what it did."""

from tests.peers.lifecycle import CLUSTER, NEW, Goal, assert_reached
from tests.peers.tofu import Tofu

SHOP, WORK = "azurerm_kubernetes_cluster.shop", "azurerm_kubernetes_cluster_node_pool.work"


def differences(before, after, path=""):
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before.keys() | after.keys():
            yield from differences(before.get(key), after.get(key), f"{path}.{key}")
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for old, new in zip(before, after, strict=True):
            yield from differences(old, new, path)
    elif before != after:
        yield path, (before, after)


def changed(resources):
    found = {}
    for resource in resources:
        change = resource["change"]
        assert change["actions"] in (["no-op"], ["update"]), resource["address"]
        found.update(differences(change["before"], change["after"], resource["address"]))
    return found


def test_opentofu_sees_the_scale_and_the_upgrade_and_nothing_else(lab):
    tofu = Tofu(lab, "peered.tf")
    tofu.set(kubernetes_version="1.35", pool_version="1.35", work_count=1)
    tofu.apply()
    tofu.assert_no_change()
    # The state takes in what later resources did to earlier ones, such as a network's subnets.
    lab.run("tofu apply -no-color -refresh-only -auto-approve")

    with lab.writes() as writes:
        lab.run("aksctl scale -g peers -n shop --pool work --count 4 --yes")
        lab.run("aksctl upgrade -g peers -n shop --to 1.36 --yes")
    assert_reached(lab, Goal(NEW, {"system": 2, "work": 4}))
    assert all(one.path.lower().startswith(CLUSTER.lower()) and one.status < 300 for one in writes)

    # A pool's version may be written as the alias or as the patch that it stands for.
    pool_version = lab.read(f"{CLUSTER}/agentPools/work")["properties"]["orchestratorVersion"]
    assert pool_version in ("1.36", NEW)
    plan = tofu.plan()
    assert changed(plan["resource_changes"]) == {
        f"{SHOP}.kubernetes_version": ("1.36", "1.35"),
        f"{SHOP}.default_node_pool.orchestrator_version": (pool_version, "1.35"),
        f"{WORK}.orchestrator_version": (pool_version, "1.35"),
        f"{WORK}.node_count": (4, 1),
    }
    # Drift also covers the fields that the configuration leaves to Azure.
    assert changed(plan["resource_drift"]).keys() == changed(plan["resource_changes"]).keys() | {
        f"{SHOP}.current_kubernetes_version"
    }

    tofu.set(kubernetes_version="1.36", pool_version=pool_version, work_count=4)
    tofu.assert_no_change()
