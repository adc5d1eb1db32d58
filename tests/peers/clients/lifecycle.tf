provider "azurerm" {
  features {}
}

provider "azuread" {}

variable "kubernetes_version" { type = string }
variable "size" { type = string }
variable "counts" { type = map(number) }

resource "azuread_application" "shop" {
  display_name = "shop"
}

resource "azuread_service_principal" "shop" {
  client_id = azuread_application.shop.client_id
}

resource "azuread_application_password" "shop" {
  application_id = azuread_application.shop.id
}

resource "azurerm_resource_group" "peers" {
  name     = "peers"
  location = "westeurope"
}

resource "azurerm_kubernetes_cluster" "shop" {
  name                = "shop"
  resource_group_name = azurerm_resource_group.peers.name
  location            = azurerm_resource_group.peers.location
  dns_prefix          = "shop"
  kubernetes_version  = var.kubernetes_version

  service_principal {
    client_id     = azuread_service_principal.shop.client_id
    client_secret = azuread_application_password.shop.value
  }

  default_node_pool {
    name                 = "system"
    vm_size              = var.size
    node_count           = var.counts.system
    orchestrator_version = var.kubernetes_version

    # Azure fills this in, and azurerm plans to remove it unless it is declared.
    upgrade_settings {
      max_surge = "10%"
    }
  }
}

resource "azurerm_kubernetes_cluster_node_pool" "user" {
  for_each              = { for name, count in var.counts : name => count if name != "system" }
  name                  = each.key
  kubernetes_cluster_id = azurerm_kubernetes_cluster.shop.id
  vm_size               = var.size
  node_count            = each.value
  orchestrator_version  = var.kubernetes_version

  upgrade_settings {
    max_surge = "10%"
  }
}
