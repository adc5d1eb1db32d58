"""One module for each resource type, and a generic one: how it is read, compared, written and ordered."""

from aksctl.kinds.application import Application, Principal
from aksctl.kinds.base import Kind
from aksctl.kinds.cluster import Cluster
from aksctl.kinds.generic import Generic
from aksctl.kinds.grant import Grant
from aksctl.kinds.group import Group
from aksctl.kinds.identity import FederatedCredential, Identity
from aksctl.kinds.lock import Lock
from aksctl.kinds.maintenance import Maintenance
from aksctl.kinds.network import Network
from aksctl.kinds.peering import Peering
from aksctl.kinds.pool import Pool
from aksctl.kinds.subnet import Subnet

_KINDS: dict[str, Kind] = {
    kind.type.lower(): kind
    for kind in (
        Application(),
        Cluster(),
        FederatedCredential(),
        Grant(),
        Group(),
        Identity(),
        Lock(),
        Maintenance(),
        Network(),
        Peering(),
        Pool(),
        Principal(),
        Subnet(),
    )
}


def kind_for(resource_type: str) -> Kind:
    return _KINDS.get(resource_type.lower()) or Generic(resource_type)
