"""Every body that aksctl sends for the examples is valid for the SDK's models."""

import copy
import json
import shutil
from dataclasses import dataclass

import pytest

from tests.peers.lab import HERE, ROOT, Lab, open_lab


@dataclass(frozen=True)
class Example:
    files: list[str]
    group: str
    cluster: str
    networks: dict
    """An update that fits its networks."""


def grown(name: str) -> dict:
    subnets = {"nodes": {"serviceEndpoints": [{"service": "Microsoft.Storage"}]}}
    return {name: {"addressPrefixes": ["10.2.0.0/16", "10.9.0.0/16"], "subnets": subnets}}


EXAMPLES = [
    Example(["minimal.yaml"], "hello", "hello", {}),
    Example(["shop.yaml", "batch-pool.yaml"], "shop-dev", "shop", grown("main")),
    Example(["service-principal.yaml"], "legacy", "legacy", grown("spoke")),
]
SPOT = {"vmSize": "Standard_D4s_v5", "scaleSetPriority": "Spot", "spotMaxPrice": 0.5, "count": 1}


def live_through(lab: Lab, example: Example) -> None:
    def aksctl(command: str) -> None:
        with lab.writes() as writes:
            lab.run(f"aksctl {command} --yes")
        assert writes, f"`aksctl {command}` sent nothing to check"

    def apply(fields: dict, options: str = "") -> None:
        overlay = {"tags": {"cost": "42"}, "networks": example.networks, "clusters": {example.cluster: fields}}
        (lab.work / "overlay.json").write_text(json.dumps(overlay))
        aksctl(f"apply {files} -f overlay.json {options}")

    files = " ".join(f"-f {name}" for name in example.files)
    cluster = f"-g {example.group} -n {example.cluster}"
    aksctl(f"apply {files}")
    if example.cluster == "hello":
        aksctl("apply -f existing-cluster.yaml")
    system = {"count": 4, "nodeLabels": {"tier": "base"}, "upgradeSettings": {"maxSurge": "50%"}}
    apply({"autoScalerProfile": {"scan-interval": "20s"}, "pools": {"system": system, "spot": SPOT}})
    aksctl(f"scale {cluster} --pool spot --count 0")
    aksctl(f"upgrade {cluster} --to 1.37 --ignore-disruption-budgets")
    lab.azure.set_switches(node_image=f"2027{EXAMPLES.index(example) + 1:02}.01.0")
    aksctl(f"upgrade {cluster} --node-image-only")
    apply({"pools": {"system": system | {"vmSize": "Standard_D8s_v5"}}}, "--replace-pools")
    aksctl(f"stop {cluster}")
    aksctl(f"start {cluster}")
    if example.cluster == "legacy":
        aksctl(f"rotate-secret {files}")
    apply({"pools": {"system": system | {"vmSize": "Standard_D8s_v5"}}}, "--prune")
    aksctl(f"destroy {files}")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with open_lab(tmp_path_factory.mktemp("bodies")) as lab:
        lab.use("sdk")
        shutil.copytree(ROOT / "examples", lab.work, dirs_exist_ok=True)
        yield lab


@pytest.fixture(scope="module")
def sent(served):
    with served.writes() as writes:
        for example in EXAMPLES:
            live_through(served, example)
    return [{"method": one.method, "path": one.path, "body": one.body} for one in writes if one.body is not None]


def problems(lab: Lab, requests: list[dict]) -> list[list[str]]:
    (lab.work / "requests.json").write_text(json.dumps(requests))
    return lab.json(f"python '{HERE}/clients/validate.py' <requests.json")


def test_every_body_is_valid(served, sent):
    found = zip(sent, problems(served, sent), strict=True)
    invalid = {f"{request['method']} {request['path']}: {one}" for request, some in found for one in some}
    assert not invalid, "\n".join(sorted(invalid))


SPOILED = [
    ("/managedClusters/shop", "properties.dnsPrefx", "shop", "ManagedCluster.properties.dnsPrefx: unknown"),
    ("/managedClusters/shop", "properties.fqdn", "shop.example", "ManagedCluster.properties.fqdn: read-only"),
    ("/managedClusters/shop", "location", None, "ManagedCluster.location: missing"),
    (
        "/managedClusters/shop",
        "identity.userAssignedIdentities",
        {"id": {"principalId": "0"}},
        "ManagedCluster.identity.userAssignedIdentities.id.principalId: read-only",
    ),
    (
        "/managedClusters/shop",
        "properties.agentPoolProfiles",
        [{"name": "system", "count": True}],
        "ManagedCluster.properties.agentPoolProfiles[].count: wrong type",
    ),
    ("/agentPools/system", "properties.count", "3", "AgentPool.properties.count: wrong type"),
    ("/agentPools/system", "properties.mode", "system", "AgentPool.properties.mode: not in the enum"),
    ("/agentPools/system", "properties.nodeTaints", "a=b:NoSchedule", "AgentPool.properties.nodeTaints: wrong type"),
    ("/subnets/nodes", "properties.ipConfigurations", [], "Subnet.properties.ipConfigurations: read-only"),
    ("/userAssignedIdentities/web", "properties", {"clientId": "0"}, "Identity.properties.clientId: read-only"),
    (
        "/roleAssignments/",
        "properties.principalType",
        "Robot",
        "RoleAssignmentCreateParameters.properties.principalType: not in the enum",
    ),
    ("/v1.0/applications(", "displayName", 1, "Application.displayName: wrong type"),
    ("/addPassword", "passwordCredential.ends", "", "AddPasswordPostRequestBody.passwordCredential.ends: unknown"),
]


def test_a_spoiled_body_is_caught(served, sent):
    requests = []
    for address, field, value, _ in SPOILED:
        request = copy.deepcopy(next(one for one in sent if address in one["path"]))
        *parents, name = field.split(".")
        home = request["body"]
        for parent in parents:
            home = home[parent]
        home[name] = value
        requests.append(request)
    requests.append({"method": "PUT", "path": "/resourceGroups/shop/providers/Some.Other/things/one", "body": {}})
    assert problems(served, requests) == [*([row[-1]] for row in SPOILED), ["no model for this address"]]
