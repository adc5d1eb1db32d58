formatVersion: 1
stack: shop
parameters: {nodes: 1}
resourceGroup: shop
location: westeurope
networks:
  main:
    addressPrefixes: [10.2.0.0/16]
    subnets:
      nodes: {addressPrefix: 10.2.0.0/20}
servicePrincipals:
  legacy: {}
clusters:
  shop:
    kubernetesVersion: "1.35"
    identity: legacy
    subnet: main/nodes
    pools:
      system: {mode: System, vmSize: Standard_D4s_v5, count: "${nodes}"}
resources:
  store:
    type: Microsoft.Storage/storageAccounts
    apiVersion: "2023-05-01"
    properties: {password: not-a-real-secret}
