"""The `identities` and `servicePrincipals` sections."""

import hashlib
import re

from aksctl.model import ids
from aksctl.model.desired import Desired
from aksctl.model.documents import merged, prop
from aksctl.model.values import Reference
from aksctl.sources.wiring import Wiring, properties

_AUDIENCE = {"properties": {"audiences": ["api://AzureADTokenExchange"]}}
_OIDC_ISSUER = {"properties": {"oidcIssuerProfile": {"enabled": True}}}


def declare(wiring: Wiring) -> None:
    for name, block in wiring.section("identities").items():
        identity = wiring.top_level("identities", name, block, ids.IDENTITY, properties(block, "federatedCredentials"))
        for child, credential in block.get("federatedCredentials", {}).items():
            body = properties(credential, "cluster", "serviceAccount")
            wiring.child(identity, "federatedCredentials", child, credential, ids.FEDERATED_CREDENTIAL, body)
    for name, block in wiring.section("servicePrincipals").items():
        # A directory spans subscriptions, so the unique name tells this stack's application from its namesakes'.
        owner = "\n".join(
            [wiring.root["stack"], wiring.subscription, wiring.root.get("resourceGroup", ""), name]
        ).lower()
        readable = re.sub("[^a-z0-9]+", "-", f"{wiring.root['stack']}-{name}".lower())[:60]
        unique_name = f"aksctl-{readable}-{hashlib.sha256(owner.encode()).hexdigest()[:10]}"
        body = {"displayName": block.get("displayName") or block.get("name", name)}
        wiring.add(Desired(f"servicePrincipals.{name}", ids.APPLICATION, f"/applications/{unique_name}", body), block)
        wiring.name(name, f"servicePrincipals.{name}")


def connect(wiring: Wiring) -> None:
    for key, desired in list(wiring.resources.items()):
        if desired.type == ids.FEDERATED_CREDENTIAL and key.startswith("identities."):
            _connect_credential(wiring, key)


def _connect_credential(wiring: Wiring, key: str) -> None:
    block = wiring.blocks[key]
    wiring.amend(key, on_create=_AUDIENCE)
    if "serviceAccount" in block:
        if not re.fullmatch("[^/:]+/[^/:]+", block["serviceAccount"]):
            raise block.at("serviceAccount").error("serviceAccount takes NAMESPACE/NAME, such as default/web.")
        subject = f"system:serviceaccount:{block['serviceAccount'].replace('/', ':')}"
        wiring.amend(key, body={"properties": {"subject": subject}})
    if "cluster" in block:
        cluster = wiring.target(block["cluster"], block.at("cluster"), ids.CLUSTER)
        if cluster.key:
            wiring.amend(cluster.key, on_create=merged(_OIDC_ISSUER, wiring.resources[cluster.key].on_create))
        source = cluster.key or wiring.add(Desired(f"{key}.cluster", ids.CLUSTER, cluster.id, existing=True), block).key
        wiring.amend(key, body={"properties": {"issuer": Reference(source, ("oidcIssuerProfile", "issuerURL"))}})
    if not all(prop(wiring.resources[key].body, field) for field in ("issuer", "subject")):
        raise block.node.error(
            "a federated credential needs `cluster` and `serviceAccount`, or `issuer` and `subject`."
        )
