"""Finding clusters and pools, and refusing a write that comes at the wrong time."""

from aksctl_sandbox import arm, operations
from aksctl_sandbox.cloud import Cloud
from aksctl_sandbox.errors import Refusal, aks_refusal
from aksctl_sandbox.providers import locks
from aksctl_sandbox.providers.aks.shapes import POOL, invalid, not_allowed
from aksctl_sandbox.routing import Target
from aksctl_sandbox.state import Resource
from aksctl_sandbox.wire import Json

# For this long after a delete, Resource Manager may still pass reads on to AKS, whose 404 has another shape.
REMEMBERED_SECONDS = 60


def not_found(what: str) -> Refusal:
    message = f"Could not find {what}."
    return aks_refusal("NotFound", message, 404, details=[{"code": "Unspecified", "message": message}])


def find_cluster(cloud: Cloud, target: Target) -> Resource:
    return arm.top_level(cloud, target)


def find_pool(cloud: Cloud, target: Target) -> tuple[Resource, Resource]:
    cluster, pool = find_cluster(cloud, target), cloud.get(target.id(2))
    if pool is None:
        raise not_found(f"the agent pool {target.names[1]} in the cluster {cluster.name}")
    return cluster, pool


def pools_of(cloud: Cloud, cluster: Resource) -> list[Resource]:
    return cloud.children(cluster.key, POOL)


def is_stopped(properties: Json) -> bool:
    return bool(properties["powerState"]["code"] == "Stopped")


def check_idle(cloud: Cloud, *resources: Resource) -> None:
    for resource in resources:
        if operation := cloud.operation_on(resource):
            what = f"{'agent pool' if resource.kind == POOL else 'cluster'} {resource.name}"
            state = operation.data.get("state", resource.properties["provisioningState"])
            message = f"Another operation ({state}) is in progress on the {what}. Wait for it to end."
            if operation.data.get("conflict") == "EtagMismatch":
                details = [{"code": "Unspecified", "message": message}]
                raise aks_refusal("EtagMismatch", message, 409, subcode="PutManagedCluster_Conflict", details=details)
            raise aks_refusal("OperationNotAllowed", message, 409)


def check_running(cluster: Resource) -> None:
    if is_stopped(cluster.properties):
        raise not_allowed(f"The cluster {cluster.name} is stopped: it can only be started or deleted.")


def check_cluster_writable(cloud: Cloud, cluster: Resource) -> None:
    check_idle(cloud, cluster, *pools_of(cloud, cluster))
    check_running(cluster)


def check_pool_writable(cloud: Cloud, cluster: Resource, pool: Resource | None, *, preempts: bool = False) -> None:
    rivals = [pool] if cloud.switches.parallel_pool_operations else pools_of(cloud, cluster)
    check_idle(cloud, cluster, *(each for each in rivals if each and not (preempts and each is pool)))
    check_running(cluster)


def check_echoed_state(existing: Resource | None, sent: Json) -> None:
    state = existing.properties["provisioningState"] if existing else None
    if state and str(sent.get("provisioningState", state)).lower() != state.lower():
        raise invalid("provisioningState", f"provisioningState is read-only, and is now {state}.")


def node_group_key(cluster: Resource) -> str:
    return f"/subscriptions/{cluster.subscription}/resourcegroups/{cluster.properties['nodeResourceGroup']}".lower()


def check_node_group_unlocked(cloud: Cloud, cluster: Resource) -> None:
    """Any lock in the node group stops nodes from being removed. Azure names the group, not the lock."""
    if locks.around(cloud, node_group_key(cluster)):
        message = f"Nodes cannot be removed: the resource group '{cluster.properties['nodeResourceGroup']}' is locked."
        raise aks_refusal("ScopeLocked", message, 409)


def preempt(cloud: Cloud, *resources: Resource) -> None:
    for resource in resources:
        if running := cloud.operation_on(resource):
            error = {"code": "AKSOperationPreemptedByDelete", "message": "A delete took this operation's place."}
            operations.cancel(cloud, running, error)
