"""AKS detaches only the route tables that it attached. One attached by hand leaves the cluster `Deleting` for good."""

from collections.abc import AsyncIterator

from aksctl.checks.survey import Survey
from aksctl.cloud.errors import CloudError
from aksctl.kinds import aks
from aksctl.kinds.network import API_VERSION
from aksctl.model import ids
from aksctl.model.documents import Json, get, is_word, listed, prop, text
from aksctl.model.report import Finding


async def check(survey: Survey) -> AsyncIterator[Finding]:
    for cluster in survey.clusters:
        if not (cluster.does("delete") and (node_group := aks.node_group_id(cluster.before))):
            continue
        own = {text(prop(pool.before, "vnetSubnetID")).lower() for pool in cluster.pools.values()} - {""}
        try:
            subnets = await _with_siblings(survey, own)
        except CloudError as error:
            yield cluster.situation.finding("unchecked", "route-table", f"Its subnets could not be read. {error}")
            continue
        is_kubenet = is_word(prop(cluster.before, "networkProfile", "networkPlugin"), "kubenet")
        for subnet in subnets:
            subnet_id, table = text(get(subnet, "id")), text(prop(subnet, "routeTable", "id"))
            if table and ids.is_within(table, node_group):
                # Nothing shows who attached a kubenet cluster's table to that cluster's own subnet.
                how = "If that was done by hand, the" if is_kubenet and subnet_id.lower() in own else "The"
                message = (
                    f"The route table {ids.name_of(table)} of its node resource group is attached to {subnet_id}. "
                    f"{how} delete will not finish until it is detached."
                )
                yield cluster.situation.finding("warning", "route-table", message, "Detach it from the subnet.")


async def _with_siblings(survey: Survey, subnet_ids: set[str]) -> list[Json]:
    networks = [await survey.reader.get(one, API_VERSION) for one in sorted(set(map(ids.parent_of, subnet_ids)))]
    return [subnet for network in networks for subnet in listed(prop(network, "subnets"))]
