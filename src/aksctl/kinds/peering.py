"""One side of a peering between two networks."""

from dataclasses import replace

from aksctl.kinds.base import Kind
from aksctl.kinds.network import API_VERSION, SERVICE_ADDRESSES, address_space, ranges
from aksctl.model import ids
from aksctl.model.documents import Json, is_word, prop, text, without
from aksctl.model.step import Difference, Review, Situation, Step, Task

_REMOTE_SPACE = ("properties", "remoteAddressSpace", "addressPrefixes")
# The SDK calls these writable, but they report the other side's state.
_REPORTED = (
    SERVICE_ADDRESSES,
    "peeringState",
    "peeringSyncLevel",
    "remoteAddressSpace",
    "remoteVirtualNetworkAddressSpace",
)


class Peering(Kind):
    type = ids.PEERING
    api_version = API_VERSION
    model = "NetworkVirtualNetworkPeering"
    parent_type = ids.NETWORK
    listed_as = "virtualNetworkPeerings"
    create_only = ("remoteVirtualNetwork",)
    tags_path = None
    guards_create = True
    deleted_first = True

    def differences(self, situation: Situation) -> list[Difference]:
        found = super().differences(situation)
        remote = situation.needs.get(text(prop(situation.live, "remoteVirtualNetwork", "id")).lower())
        seen, real = ranges(prop(situation.live, *_REMOTE_SPACE[1:])), address_space(remote)
        if seen and real and set(seen) != set(real) and prop(situation.live, "peerCompleteVnets") is not False:
            found.append(Difference(_REMOTE_SPACE, list(map(str, seen)), list(map(str, real))))
        return found

    def review(self, situation: Situation) -> Review:
        review = super().review(situation)
        if not is_word(prop(situation.live, "peeringState"), "Disconnected"):
            return review
        message = "The peering is Disconnected: the other side was deleted."
        warning = situation.finding("warning", "peering", message, "Delete this side too, then make both again.")
        return replace(review, findings=(*review.findings, warning))

    def update_body(self, situation: Situation, task: Task) -> Json:
        return without(super().update_body(situation, task), *(("properties", name) for name in _REPORTED))

    def step(self, situation: Situation, task: Task) -> Step:
        step = super().step(situation, task)
        if any(one.path == _REMOTE_SPACE for one in task.differences):
            return replace(step, request=replace(step.request, query={"syncRemoteAddressSpace": "true"}))
        return step
