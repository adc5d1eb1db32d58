"""One step of a cluster's life through the Azure SDK for Python: sdk.py STEP SIZE VERSION COUNTS."""

import json
import os
import sys

from azure.identity import ClientSecretCredential
from azure.mgmt.containerservice import ContainerServiceClient, models
from azure.mgmt.resource.resources import ResourceManagementClient

step, size, version, counts = *sys.argv[1:4], json.loads(sys.argv[4])
base, subscription = os.environ["AKSCTL_CLOUD"], os.environ["AZURE_SUBSCRIPTION_ID"]
credential = ClientSecretCredential(
    os.environ["AZURE_TENANT_ID"],
    os.environ["AZURE_CLIENT_ID"],
    os.environ["AZURE_CLIENT_SECRET"],
    authority=base,
    disable_instance_discovery=True,
)
where = {"base_url": base, "credential_scopes": [f"{base}/.default"]}
groups = ResourceManagementClient(credential, subscription, **where).resource_groups
aks = ContainerServiceClient(credential, subscription, **where)
shop = ("peers", "shop")

match step:
    case "create":
        groups.create_or_update("peers", {"location": "westeurope"})
        system = models.ManagedClusterAgentPoolProfile(
            name="system", mode="System", vm_size=size, count=counts["system"], enable_auto_scaling=False
        )
        cluster = models.ManagedCluster(
            location="westeurope",
            identity=models.ManagedClusterIdentity(type="SystemAssigned"),
            properties=models.ManagedClusterProperties(
                dns_prefix="shop", kubernetes_version=version, agent_pool_profiles=[system]
            ),
        )
        aks.managed_clusters.begin_create_or_update(*shop, cluster).result()
    case "scale":
        pool = aks.agent_pools.get(*shop, "system")
        pool.properties.count = counts["system"]
        aks.agent_pools.begin_create_or_update(*shop, "system", pool).result()
    case "add pool":
        pool = models.AgentPool(
            properties=models.AgentPoolManagedClusterAgentPoolProfileProperties(
                mode="User", vm_size=size, count=counts["work"]
            )
        )
        aks.agent_pools.begin_create_or_update(*shop, "work", pool).result()
    case "upgrade":
        cluster = aks.managed_clusters.get(*shop)
        cluster.properties.kubernetes_version = version
        for profile in cluster.properties.agent_pool_profiles:
            profile.orchestrator_version = version
        aks.managed_clusters.begin_create_or_update(*shop, cluster).result()
    case "delete pool":
        aks.agent_pools.begin_delete(*shop, "work").result()
    case "delete":
        aks.managed_clusters.begin_delete(*shop).result()
        groups.begin_delete("peers").result()
    case _:
        sys.exit(f"There is no step '{step}'.")
