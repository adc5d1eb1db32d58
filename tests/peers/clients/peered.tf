provider "azurerm" {
  features {}
}

variable "kubernetes_version" { type = string }
variable "pool_version" { type = string }
variable "work_count" { type = number }

locals {
  ranges = { hub = "10.1.0.0/16", spoke = "10.2.0.0/16" }
}

resource "azurerm_resource_group" "peers" {
  name     = "peers"
  location = "westeurope"
}

resource "azurerm_virtual_network" "all" {
  for_each            = local.ranges
  name                = each.key
  resource_group_name = azurerm_resource_group.peers.name
  location            = azurerm_resource_group.peers.location
  address_space       = [each.value]
}

resource "azurerm_subnet" "nodes" {
  name                 = "nodes"
  resource_group_name  = azurerm_resource_group.peers.name
  virtual_network_name = azurerm_virtual_network.all["spoke"].name
  address_prefixes     = ["10.2.0.0/20"]
}

resource "azurerm_virtual_network_peering" "all" {
  for_each                  = { hub = "spoke", spoke = "hub" }
  name                      = each.value
  resource_group_name       = azurerm_resource_group.peers.name
  virtual_network_name      = azurerm_virtual_network.all[each.key].name
  remote_virtual_network_id = azurerm_virtual_network.all[each.value].id
  depends_on                = [azurerm_subnet.nodes]
}

resource "azurerm_user_assigned_identity" "control" {
  name                = "control"
  resource_group_name = azurerm_resource_group.peers.name
  location            = azurerm_resource_group.peers.location
}

resource "azurerm_role_assignment" "nodes" {
  scope                = azurerm_subnet.nodes.id
  role_definition_name = "Network Contributor"
  principal_id         = azurerm_user_assigned_identity.control.principal_id
}

resource "azurerm_kubernetes_cluster" "shop" {
  name                      = "shop"
  resource_group_name       = azurerm_resource_group.peers.name
  location                  = azurerm_resource_group.peers.location
  dns_prefix                = "shop"
  kubernetes_version        = var.kubernetes_version
  sku_tier                  = "Standard"
  azure_policy_enabled      = true
  oidc_issuer_enabled       = true
  workload_identity_enabled = true
  tags                      = { team = "shop" }
  depends_on                = [azurerm_role_assignment.nodes, azurerm_virtual_network_peering.all]

  identity {
    type         = "UserAssigned"
    identity_ids = [azurerm_user_assigned_identity.control.id]
  }

  network_profile {
    network_plugin = "azure"
    service_cidr   = "10.3.0.0/18"
    dns_service_ip = "10.3.0.10"
  }

  default_node_pool {
    name                 = "system"
    vm_size              = "Standard_D4s_v5"
    node_count           = 2
    orchestrator_version = var.pool_version
    vnet_subnet_id       = azurerm_subnet.nodes.id

    upgrade_settings {
      max_surge = "10%"
    }
  }
}

resource "azurerm_kubernetes_cluster_node_pool" "work" {
  name                  = "work"
  kubernetes_cluster_id = azurerm_kubernetes_cluster.shop.id
  vm_size               = "Standard_D4s_v5"
  node_count            = var.work_count
  orchestrator_version  = var.pool_version
  vnet_subnet_id        = azurerm_subnet.nodes.id
  node_labels           = { workload = "batch" }
  node_taints           = ["workload=batch:NoSchedule"]
  tags                  = { cost = "batch" }

  upgrade_settings {
    max_surge                = "33%"
    drain_timeout_in_minutes = 15
  }
}
