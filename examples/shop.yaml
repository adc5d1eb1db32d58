# A cluster with its own network and identity, a registry to pull from, and a workload identity.
stack: shop-${env}
parameters:
  env: dev
  version: "1.35"
resourceGroup: shop-${env}
location: westeurope
tags: {team: shop}

networks:
  main:
    addressPrefixes: [10.2.0.0/16]
    subnets:
      nodes: {addressPrefix: 10.2.0.0/20}

identities:
  control: {}
  web:
    federatedCredentials:
      web: {cluster: shop, serviceAccount: default/web}

clusters:
  shop:
    kubernetesVersion: ${version}
    identity: control
    subnet: main/nodes
    sku: {tier: Standard}
    oidcIssuerProfile: {enabled: true}
    securityProfile:
      workloadIdentity: {enabled: true}
    addonProfiles:
      azurepolicy: {enabled: true}
    maintenanceConfigurations:
      aksManagedAutoUpgradeSchedule:
        maintenanceWindow:
          schedule:
            weekly: {dayOfWeek: Sunday, intervalWeeks: 1}
          startTime: "02:00"
          durationHours: 4
    pools:
      system: {mode: System, vmSize: Standard_D4s_v5, count: 3}
      work: {vmSize: Standard_D8s_v5, enableAutoScaling: true, minCount: 1, maxCount: 10}

resources:
  shopimages:
    type: Microsoft.ContainerRegistry/registries
    apiVersion: "2023-07-01"
    sku: {name: Basic}

grants:
  - {principal: shop/kubelet, role: AcrPull, scope: shopimages}

outputs:
  issuer: ${clusters.shop.oidcIssuerProfile.issuerURL}
  webClientId: ${identities.web.clientId}
