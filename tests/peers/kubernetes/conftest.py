import pytest

from tests.peers.kubernetes.control_plane import started
from tests.world import SIZE, pool, stack


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    with started(tmp_path_factory.mktemp("kubernetes")) as plane:
        yield plane


@pytest.fixture
def kube(control_plane, world):
    """The API server of the world's cluster, with a node for each of its pools."""
    control_plane.clear()
    world.azure.switches.kubeconfig = control_plane.kubeconfig()
    world.build(stack(pools={"work": pool(count=2, nodeLabels={"tier": "work"})}))
    size = {"node.kubernetes.io/instance-type": SIZE, "kubernetes.io/os": "linux"}
    control_plane.add_node("system", size | {"node.kubernetes.io/instance-type": "Standard_D2s_v5"})
    control_plane.add_node("work", size | {"tier": "work"})
    return control_plane
