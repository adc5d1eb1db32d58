"""The built-in roles that clusters commonly meet. Their actions are cut down to those the sandbox checks."""

from typing import NamedTuple


class Role(NamedTuple):
    name: str
    actions: tuple[str, ...] = ()
    not_actions: tuple[str, ...] = ()


_AKS = "Azure Kubernetes Service"
_CLUSTERS = "Microsoft.ContainerService/managedClusters"
_USER_CREDENTIAL = (f"{_CLUSTERS}/listClusterUserCredential/action",)
_IDENTITIES = "Microsoft.ManagedIdentity/userAssignedIdentities"

BUILT_IN = {
    "8e3af657-a8ff-443c-a75c-2fe8c4bcb635": Role("Owner", ("*",)),
    "b24988ac-6180-42a0-ab88-20f7382dd24c": Role(
        "Contributor", ("*",), ("Microsoft.Authorization/*/Delete", "Microsoft.Authorization/*/Write")
    ),
    "acdd72a7-3385-48ef-bd42-f606fba81ae7": Role("Reader", ("*/read",)),
    "18d7d88d-d35e-4fb5-a5c3-7773c20a72d9": Role("User Access Administrator", ("*/read", "Microsoft.Authorization/*")),
    "4d97b98b-1d4f-4787-a291-c67834d212e7": Role("Network Contributor", ("Microsoft.Network/*",)),
    "f1a07417-d97a-45cb-824c-7a7467783830": Role(
        "Managed Identity Operator", (f"{_IDENTITIES}/read", f"{_IDENTITIES}/assign/action")
    ),
    "b12aa53e-6015-4669-85d0-8515ebb3ae7f": Role(
        "Private DNS Zone Contributor", ("Microsoft.Network/privateDnsZones/*",)
    ),
    "befefa01-2a29-4197-83a8-272ff33ce314": Role("DNS Zone Contributor", ("Microsoft.Network/dnsZones/*",)),
    "7f951dda-4ed3-4680-a7ca-43fe172d538d": Role("AcrPull", ("Microsoft.ContainerRegistry/registries/pull/read",)),
    "8311e382-0749-4cb8-b61a-304f252e45ec": Role("AcrPush", ("Microsoft.ContainerRegistry/registries/push/write",)),
    "ed7f3fbd-7b88-4dd4-9017-9adb7ce333f8": Role(f"{_AKS} Contributor Role", (f"{_CLUSTERS}/*",)),
    "0ab0b1a8-8aac-4efd-b8c2-3ee1fb270be8": Role(
        f"{_AKS} Cluster Admin Role", (f"{_CLUSTERS}/listClusterAdminCredential/action",)
    ),
    "4abbcc35-e782-43d8-92c5-2d3f1bd2253f": Role(f"{_AKS} Cluster User Role", _USER_CREDENTIAL),
    "b1ff04bb-8a4e-4dc4-8eb5-8693973ce19b": Role(f"{_AKS} RBAC Cluster Admin", _USER_CREDENTIAL),
    "3498e952-d568-435e-9b2c-8d77e338d7f7": Role(f"{_AKS} RBAC Admin", _USER_CREDENTIAL),
    "a7ffa36f-339b-4b5c-8bdf-e2c188b2c0eb": Role(f"{_AKS} RBAC Writer"),
    "7f6c6a51-bcf8-42ba-9220-52d62157d7db": Role(f"{_AKS} RBAC Reader"),
    "4633458b-17de-408a-b874-0445c86b69e6": Role("Key Vault Secrets User"),
    "b86a8fe4-44ce-4948-aee5-eccb2c155cd7": Role("Key Vault Secrets Officer"),
    "a4417e6f-fecd-4de8-b567-7b0420556985": Role("Key Vault Certificates Officer"),
    "21090545-7ca7-4776-b22c-e363652d74d2": Role("Key Vault Reader"),
    "9980e02c-c2be-4d73-94e8-173b1dc7cf3c": Role("Virtual Machine Contributor", ("Microsoft.Compute/*",)),
    "17d1049b-9a84-46fb-8f53-869881c3d3ab": Role("Storage Account Contributor", ("Microsoft.Storage/*",)),
    "ba92f5b4-2d11-453d-a403-e96b0029c9fe": Role("Storage Blob Data Contributor"),
    "2a2b9908-6ea1-4ae2-8e65-a410df84e7d1": Role("Storage Blob Data Reader"),
    "43d0d8ad-25c7-4714-9337-8ba259a9fe05": Role("Monitoring Reader", ("*/read",)),
    "3913510d-42f4-4e42-8a64-420c390055eb": Role("Monitoring Metrics Publisher"),
    "b0d8363b-8ddd-447d-831f-62ca05bff136": Role("Monitoring Data Reader"),
    "22926164-76b3-42b3-bc55-97df8dab3e41": Role("Grafana Admin"),
}
