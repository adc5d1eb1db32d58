"""Networks as they will be after the run, whether the stack declares them or only stands in them."""

from dataclasses import dataclass

from aksctl.checks.survey import Survey
from aksctl.cloud.errors import Cause, CloudError
from aksctl.kinds.network import API_VERSION, Range, address_space, ranges
from aksctl.model import ids
from aksctl.model.documents import Json, get, is_word, listed, prop, text


@dataclass(frozen=True)
class Network:
    id: str
    space: list[Range]
    subnets: dict[str, Json]
    peerings: dict[str, Json]
    """Both by lower-case name."""


async def network_afterwards(survey: Survey, network_id: str) -> Network:
    document = await _afterwards(survey, network_id)
    subnets = _children(survey, network_id, document, "subnets", ids.SUBNET)
    peerings = _children(survey, network_id, document, "virtualNetworkPeerings", ids.PEERING)
    return Network(network_id, address_space(document), subnets, peerings)


async def subnet_afterwards(survey: Survey, subnet_id: str) -> Json:
    """Read at its own address, since a role on one subnet gives no right to read its network."""
    return await _afterwards(survey, subnet_id)


def remote_of(peering: Json) -> str:
    """The network that a peering joins whole, if it does."""
    is_whole = prop(peering, "peerCompleteVnets") is not False
    is_joined = not is_word(prop(peering, "peeringState"), "Disconnected")
    return text(prop(peering, "remoteVirtualNetwork", "id")) if is_whole and is_joined else ""


async def remote_space(survey: Survey, peering: Json) -> list[Range]:
    remote, reported = remote_of(peering), ranges(prop(peering, "remoteAddressSpace", "addressPrefixes"))
    if not remote:
        return []
    # The peering's own copy needs no right on the other network.
    return reported if reported and not survey.find(remote) else address_space(await _afterwards(survey, remote))


async def _afterwards(survey: Survey, resource_id: str) -> Json:
    if (planned := survey.find(resource_id)) and (document := planned.expected or planned.situation.live):
        return document
    if ids.ResourceId.parse(resource_id) and (document := await survey.reader.get(resource_id, API_VERSION)):
        return document
    raise CloudError(404, [Cause("", f"{resource_id} was not found.")])


def _children(survey: Survey, network_id: str, network: Json, field: str, child_type: str) -> dict[str, Json]:
    children = {text(get(child, "name")).lower(): child for child in listed(prop(network, field))}
    for planned in survey.children(network_id, child_type):
        name = ids.name_of(planned.situation.id).lower()
        if planned.does("delete"):
            children.pop(name, None)
        else:
            children[name] = planned.expected
    return children
