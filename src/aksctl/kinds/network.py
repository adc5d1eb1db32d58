"""Virtual networks. An existing one is written only for its own fields, and with its subnets and peerings intact."""

from collections.abc import Collection, Iterable
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any

from aksctl.kinds.base import Kind, ids_outside, is_under
from aksctl.kinds.reader import Reader
from aksctl.model import ids
from aksctl.model.documents import Json, get, listed, prop, text, with_value, without
from aksctl.model.report import Finding
from aksctl.model.step import Difference, Review, Situation, Step, Task

API_VERSION = "2026-05-01"
SERVICE_ADDRESSES = "routeServiceVips"
"""A peering's field that Azure fills in and the SDK does not list."""
Range = IPv4Network | IPv6Network


def ranges(prefixes: Any) -> list[Range]:
    """The prefixes that parse. Azure has the last word on the rest."""
    found = []
    for prefix in listed(prefixes) or [prefixes]:
        try:
            found.append(ip_network(text(prefix), strict=False))
        except ValueError:
            continue
    return found


def address_space(network: Json | None) -> list[Range]:
    return ranges(prop(network, "addressSpace", "addressPrefixes"))


def contains(outer: Range, inner: Range) -> bool:
    return outer.version == inner.version and inner[0] in outer and inner[-1] in outer


class Network(Kind):
    type = ids.NETWORK
    api_version = API_VERSION
    model = "NetworkVirtualNetwork"
    server_id_path = ("properties", "resourceGuid")
    listable = True
    guards_create = True

    def review(self, situation: Situation) -> Review:
        if situation.live is None and not prop(situation.desired.body, "addressSpace"):
            message = "The network does not exist, and creating it needs addressPrefixes."
            return Review(findings=(situation.finding("error", "address-space", message, "Declare them."),))
        return super().review(situation)

    def refusals(self, situation: Situation, differences: list[Difference]) -> Iterable[Finding]:
        yield from super().refusals(situation, differences)
        for difference in (one for one in differences if is_under(one, "addressSpace.addressPrefixes")):
            # Azure takes this without complaint, peered or not, so the guard has to be ours.
            removed = [str(one) for one in ranges(difference.before) if one not in ranges(difference.after)]
            if removed and not situation.options.change_address_space:
                yield situation.finding(
                    "error",
                    "address-space",
                    f"The declaration would remove the address range {', '.join(removed)} from the network.",
                    "Add it to addressPrefixes, or pass --change-address-space.",
                )
            if peers := [text(get(one, "name")) for one in listed(prop(situation.live, "virtualNetworkPeerings"))]:
                yield situation.finding(
                    "warning",
                    "address-space",
                    f"Peers see the new address space only once their side is synced: {', '.join(peers)}.",
                    "Peerings in this stack are synced for you; the others' owners must sync theirs.",
                )

    def echo(self, live: Json) -> Json:
        body = super().echo(live)
        peerings = [
            without(one, ("properties", SERVICE_ADDRESSES)) for one in listed(prop(body, "virtualNetworkPeerings"))
        ]
        return with_value(body, ("properties", "virtualNetworkPeerings"), peerings) if peerings else body

    def step(self, situation: Situation, task: Task) -> Step:
        if task.action == "update" and all(one.path[0] == "tags" for one in task.differences):
            return self.tags_step(situation, task)
        return super().step(situation, task)

    async def foreign(self, reader: Reader, situation: Situation, going: Collection[str]) -> list[str]:
        children = [
            {"id": f"{situation.id}/{field}/{get(child, 'name')}"}
            for field in ("subnets", "virtualNetworkPeerings")
            for child in listed(prop(situation.live, field))
        ]
        return ids_outside(children, going)
