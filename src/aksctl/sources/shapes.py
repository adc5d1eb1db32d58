"""The keys of a stack file: Azure's own fields, and the few short ones that do the wiring.

Types are spelled as in `aksctl.model.fields`, and besides: `name` is text that is known before anything exists,
`apiVersion` and `version` an API's and a Kubernetes version, `range` an address range, `count` a whole number
from 0, and `open MODEL` a block that takes any key.
"""

from functools import cache

from aksctl.model.fields import models

FORMAT_VERSION = 1

_PLACE = {"name": "name", "resourceGroup": "name", "subscription": "name", "location": "name", "tags": "{string}"}
_MANAGED = {"apiVersion": "apiVersion", "protect": "boolean", "dependsOn": "[name]"}
WIRING = {*_PLACE, *_MANAGED, "properties"}

# For each kind of entry: the table's model of its properties, and its keys beside those.
_ENTRIES: dict[str, tuple[str, dict[str, str]]] = {
    "Network": (
        "NetworkVirtualNetworkPropertiesFormat",
        _PLACE | {"addressPrefixes": "[range]", "subnets": "{Subnet}", "peerings": "{Peering}"},
    ),
    "Subnet": (
        "NetworkSubnetPropertiesFormat",
        {"name": "name", "addressPrefix": "range", "addressPrefixes": "[range]"},
    ),
    "Peering": ("NetworkVirtualNetworkPeeringPropertiesFormat", {"name": "name", "remote": "string"}),
    "Identity": ("", _PLACE | {"isolationScope": "|None|Regional", "federatedCredentials": "{FederatedCredential}"}),
    "FederatedCredential": (
        "",
        dict.fromkeys(("issuer", "subject", "cluster"), "string")
        | {"name": "name", "serviceAccount": "name", "audiences": "[string]"},
    ),
    "Cluster": (
        "ManagedClusterProperties",
        _PLACE
        | {
            "kubernetesVersion": "version",
            "identity": "identity",
            "subnet": "string",
            "podSubnet": "string",
            "autoGrants": "boolean",
            "sku": "ManagedClusterSKU",
            "kind": "string",
            "extendedLocation": "ExtendedLocation",
            "pools": "{Pool}",
            "maintenanceConfigurations": "{Maintenance}",
        },
    ),
    "Pool": (
        "AgentPoolManagedClusterAgentPoolProfileProperties",
        dict.fromkeys(("count", "minCount", "maxCount"), "count")
        | {"name": "name", "subnet": "string", "podSubnet": "string", "orchestratorVersion": "version"},
    ),
    "Maintenance": ("MaintenanceConfigurationProperties", {"name": "name"}),
}
ELSEWHERE = {"agentPoolProfiles": "pools", "virtualNetworkPeerings": "peerings", "subnets": "subnets"}
"""Children that are written at their own address, and the key under which they are declared."""

_OWN: dict[str, dict[str, str]] = {
    "Stack": {
        "formatVersion": "integer",
        "stack": "name",
        "parameters": "{any}",
        "autoGrants": "boolean",
        **{key: spelled for key, spelled in _PLACE.items() if key != "name"},
        "networks": "{Network}",
        "identities": "{Identity}",
        "servicePrincipals": "{ServicePrincipal}",
        "clusters": "{Cluster}",
        "resources": "{Resource}",
        "grants": "[Grant]",
        "outputs": "{any}",
    },
    "ServicePrincipal": {"name": "name", "displayName": "name", "protect": "boolean"},
    "ClusterIdentity": {
        "clientId": "string",
        "secret": "string",
        "type": "|SystemAssigned|UserAssigned",
        "userAssignedIdentities": "{any}",
    },
    "Grant": {
        **dict.fromkeys(("principal", "role", "scope", "description", "condition", "conditionVersion"), "string"),
        "principalType": "|ServicePrincipal|User|Group|ForeignGroup|Device",
    },
    "Resource": {
        **_PLACE,
        **_MANAGED,
        **dict.fromkeys(("type", "parent", "scope"), "name"),
        **dict.fromkeys(("properties", "sku", "identity", "plan", "extendedLocation", "placement"), "open any"),
        **dict.fromkeys(("kind", "managedBy"), "string"),
        "zones": "[string]",
    },
}
ENTRY_SHAPES = {*_ENTRIES, "ServicePrincipal", "Resource"}
"""Shapes of the things that are declared by name, for which a bare `name:` is a whole declaration."""


@cache
def shapes() -> dict[str, dict[str, str]]:
    table = {
        model: {name: spelled for name, spelled in fields.items() if name not in ELSEWHERE}
        for model, fields in models().items()
    }
    entries = {
        shape: table.get(model, {}) | _MANAGED | {"properties": f"open {model or 'any'}"} | keys
        for shape, (model, keys) in _ENTRIES.items()
    }
    return table | entries | _OWN
