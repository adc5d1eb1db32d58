"""What a check is given: the planned resources, and a reader that asks for each address once."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from aksctl.kinds import aks
from aksctl.kinds.reader import Reader
from aksctl.model import ids
from aksctl.model.desired import Options
from aksctl.model.documents import Json
from aksctl.model.step import Planned


class Survey:
    def __init__(self, reader: Reader, planned: Sequence[Planned], options: Options) -> None:
        self.reader = reader
        self.planned = planned
        self.options = options

    def of_type(self, resource_type: str) -> list[Planned]:
        return [one for one in self.planned if one.situation.desired.type.lower() == resource_type.lower()]

    def planned_pools(self, cluster_id: str) -> list[Planned]:
        return self._pools_by_cluster.get(cluster_id.lower(), [])

    def pools_afterwards(self, cluster: Json) -> dict[str, Json]:
        """A cluster's pools by name once the plan is carried out, declared or not."""
        pools = {pool["name"]: pool for pool in aks.pools_of(cluster)}
        for pool in self.planned_pools(cluster["id"]):
            name = ids.name_of(pool.situation.id)
            if pool.does("delete"):
                pools.pop(name, None)
            else:
                pools[name] = pool.expected
        return pools

    @cached_property
    def _pools_by_cluster(self) -> dict[str, list[Planned]]:
        pools = defaultdict(list)
        for pool in self.of_type(ids.POOL):
            pools[ids.parent_of(pool.situation.id).lower()].append(pool)
        return pools
