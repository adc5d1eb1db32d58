"""Replacing a pool without losing capacity. Each stage is told from live state, so any of them resumes.

A stand-in comes up, the old pool is drained and deleted, the pool returns under its own name, the stand-in goes.
"""

import hashlib
from dataclasses import replace

from aksctl.kinds import aks
from aksctl.kinds.compare import applied
from aksctl.kinds.pool_body import TAINTS, echo_pool, taints_of
from aksctl.model import ids
from aksctl.model.documents import Json, get, is_word, merged, prop, text, with_value, without
from aksctl.model.record import MARKER_TAG
from aksctl.model.step import Difference, Situation

_STANDS_IN_FOR = ("properties", "tags", "aksctl-stands-in-for")
_MARKER = ("properties", "tags", MARKER_TAG)
_SPOT_LABEL = "kubernetes.azure.com/scalesetpriority"


def stand_in_name(name: str) -> str:
    """Short enough for Windows when the pool's own name is."""
    digest = hashlib.sha256(name.encode()).hexdigest()
    return f"{name[:2]}{digest[:4]}" if len(name) <= 6 else f"{name[:8]}{digest[:4]}"


def stand_in_id(situation: Situation) -> str:
    return f"{ids.parent_of(situation.id)}/agentPools/{stand_in_name(ids.name_of(situation.id))}"


def is_our_stand_in(pool: Json | None, situation: Situation) -> bool:
    stack = situation.marker.rpartition(":")[0]
    stands_in = is_word(get(pool, *_STANDS_IN_FOR), ids.name_of(situation.id))
    return stands_in and text(get(pool, *_MARKER)).rpartition(":")[0] == stack


def stand_in_of(situation: Situation) -> Situation:
    """The stand-in as a resource of its own, which the record owns like any other."""
    desired = replace(situation.desired, id=stand_in_id(situation), key=f"{situation.desired.key}.stand-in")
    return replace(situation, desired=desired, id=desired.id, live=situation.facts.get("standIn"), entry=None)


def successor(situation: Situation, model: Json, differences: tuple[Difference, ...], *, stands_in: bool) -> Json:
    """A new pool like the model in all that is not declared otherwise."""
    body = merged(
        applied(echo_pool(model), differences), without(situation.desired.body, TAINTS, ("properties", "count"))
    )
    body = without(body, ("properties", "powerState"), ("properties", "nodeLabels", _SPOT_LABEL), _STANDS_IN_FOR)
    if taints_of(body):  # AKS adds the spot label and taint where they belong.
        body = with_value(body, TAINTS, [taint for taint in taints_of(body) if not taint.startswith(_SPOT_LABEL)])
    if not aks.is_spot(body):
        body = without(body, ("properties", "spotMaxPrice"), ("properties", "scaleSetEvictionPolicy"))
    if any(one.name == "osType" for one in differences) and not prop(situation.desired.body, "osSKU"):
        body = without(body, ("properties", "osSKU"))
    if prop(body, "enableAutoScaling"):
        low, high = aks.number(prop(body, "minCount")), aks.number(prop(body, "maxCount"))
        body = with_value(body, ("properties", "count"), min(max(aks.node_count(model), low), high))
    body = with_value(body, _MARKER, situation.marker)
    return with_value(body, _STANDS_IN_FOR, ids.name_of(situation.id)) if stands_in else body
