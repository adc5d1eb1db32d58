"""User-assigned identities and their federated credentials."""

from aksctl.kinds.base import Kind
from aksctl.model import ids
from aksctl.model.documents import Json, without

_API_VERSION = "2024-11-30"


class Identity(Kind):
    type = ids.IDENTITY
    api_version = _API_VERSION
    server_id_path = ("properties", "principalId")
    listable = True

    def echo(self, live: Json) -> Json:
        return without(super().echo(live), *(("properties", name) for name in ("tenantId", "principalId", "clientId")))


class FederatedCredential(Kind):
    type = ids.FEDERATED_CREDENTIAL
    api_version = _API_VERSION
    parent_type = ids.IDENTITY
    tags_path = None
    goes_with_parent = True
    deleted_first = True  # An issuer and subject may stand on an identity only once.
