"""Pools that someone else added are named, so that nobody takes the plan for the whole cluster."""

from collections.abc import AsyncIterator

from aksctl.checks.survey import Survey
from aksctl.kinds import aks, kind_for
from aksctl.model import ids
from aksctl.model.report import Finding


async def check(survey: Survey) -> AsyncIterator[Finding]:
    for cluster in survey.of_type(ids.CLUSTER):
        situation = cluster.situation
        if situation.desired.existing or not situation.desired.origin:
            continue
        pools = [pool.situation for pool in survey.planned_pools(situation.id)]
        known = {ids.name_of(one) for pool in pools for one in (pool.id, *kind_for(ids.POOL).covers(pool))}
        if others := [pool["name"] for pool in aks.pools_of(situation.live) if pool["name"] not in known]:
            yield situation.finding("note", "unmanaged", f"Undeclared pools are left unmanaged: {', '.join(others)}.")
