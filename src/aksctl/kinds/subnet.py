"""Subnets. A PUT replaces one whole, so it carries the route table and all else that others attached."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from aksctl.cloud.errors import CloudError
from aksctl.kinds.base import Kind, ids_outside, is_under
from aksctl.kinds.network import API_VERSION, Range, ranges
from aksctl.kinds.patience import MINUTE, Patience
from aksctl.kinds.reader import Reader
from aksctl.model import ids
from aksctl.model.documents import Json, listed, prop, without
from aksctl.model.step import Difference, Review, Situation, Step, Task

_PREFIX_FIELDS = ("addressPrefix", "addressPrefixes")
_USER_FIELDS = ("ipConfigurations", "ipConfigurationProfiles", "privateEndpoints", "applicationGatewayIPConfigurations")


def subnet_ranges(subnet: Json | None) -> list[Range]:
    return ranges(prop(subnet, "addressPrefix")) or ranges(prop(subnet, "addressPrefixes"))


class Subnet(Kind):
    type = ids.SUBNET
    api_version = API_VERSION
    model = "NetworkSubnet"
    parent_type = ids.NETWORK
    listed_as = "subnets"
    tags_path = None
    unechoed: ClassVar[Mapping[str, Any]] = {"defaultOutboundAccess": True}
    guards_create = True
    deleted_first = True
    holds_what_it_uses = True

    def differences(self, situation: Situation) -> list[Difference]:
        # Azure echoes a lone prefix under whichever of the two fields its writer used.
        live = subnet_ranges(situation.live)
        agrees = set(subnet_ranges(situation.desired.body)) == set(live)
        return [
            replace(one, before=", ".join(map(str, live)) or None) if is_under(one, *_PREFIX_FIELDS) else one
            for one in super().differences(situation)
            if not (agrees and is_under(one, *_PREFIX_FIELDS))
        ]

    def review(self, situation: Situation) -> Review:
        review = super().review(situation)
        declared = subnet_ranges(situation.desired.body)
        removed = [str(one) for one in subnet_ranges(situation.live) if declared and one not in declared]
        if not removed or situation.options.change_address_space:
            return review
        refusal = situation.finding(
            "error",
            "address-space",
            f"The declaration would remove the address range {', '.join(removed)} from the subnet.",
            "Declare the range that it has, or pass --change-address-space.",
        )
        return replace(review, findings=(*review.findings, refusal))

    def expected(self, situation: Situation, tasks: tuple[Task, ...]) -> Json:
        return _with_one_prefix_field(super().expected(situation, tasks), tasks)

    def update_body(self, situation: Situation, task: Task) -> Json:
        return _with_one_prefix_field(super().update_body(situation, task), (task,))

    async def foreign(self, reader: Reader, situation: Situation, going: Collection[str]) -> list[str]:
        return ids_outside([user for field in _USER_FIELDS for user in listed(prop(situation.live, field))], going)

    def patience(self, error: CloudError, situation: Situation, step: Step) -> Patience | None:
        if error.has_code("InUseSubnetCannotBeDeleted"):
            return Patience("deleted nodes to let go of the subnet", 5 * MINUTE)
        return super().patience(error, situation, step)


def _with_one_prefix_field(subnet: Json, tasks: tuple[Task, ...]) -> Json:
    changed = {one.name for task in tasks for one in task.differences} & set(_PREFIX_FIELDS)
    return without(subnet, *(("properties", name) for name in _PREFIX_FIELDS if changed and name not in changed))
