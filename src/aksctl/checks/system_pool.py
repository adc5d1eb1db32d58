"""A cluster keeps at least one System pool, and only some pools can be one."""

from collections.abc import AsyncIterator

from aksctl.checks.survey import Survey
from aksctl.kinds import aks
from aksctl.model import ids
from aksctl.model.documents import is_word, prop
from aksctl.model.report import Finding


async def check(survey: Survey) -> AsyncIterator[Finding]:
    deleted = {cluster.situation.id.lower() for cluster in survey.of_type(ids.CLUSTER) if cluster.does("delete")}
    for pool in survey.of_type(ids.POOL):
        situation = pool.situation
        if not pool.tasks or ids.parent_of(situation.id).lower() in deleted:
            continue
        if aks.is_system(pool.expected):
            if (
                aks.is_spot(pool.expected)
                or is_word(prop(pool.expected, "osType"), "Windows")
                or aks.is_stopped(pool.expected)
            ):
                message = "A System pool must run Linux, and can be neither spot nor stopped."
                yield situation.finding("error", "system-pool", message, "Declare it with `mode: User`.")
        elif aks.is_system(situation.live) and situation.parent:
            remaining = survey.pools_afterwards(situation.parent).values()
            if not any(map(aks.is_system, remaining)):
                message = "The cluster would be left without a System pool."
                yield situation.finding("error", "system-pool", message, "Declare another pool with `mode: System`.")
