# A cluster on a service principal that the stack makes, in a spoke network that is peered with a hub.
stack: legacy
resourceGroup: legacy
location: westeurope

networks:
  hub:
    addressPrefixes: [10.1.0.0/16]
    peerings:
      spoke: {remote: spoke}
  spoke:
    addressPrefixes: [10.2.0.0/16]
    subnets:
      nodes: {addressPrefix: 10.2.0.0/17}
    peerings:
      hub: {remote: hub}

servicePrincipals:
  legacy: {}

clusters:
  legacy:
    kubernetesVersion: "1.35"
    identity: legacy
    subnet: spoke/nodes
    networkProfile: {networkPlugin: azure, serviceCidr: 10.3.0.0/18, dnsServiceIP: 10.3.0.10}
    pools:
      system: {mode: System, vmSize: Standard_D4s_v5, count: 3, maxPods: 110}
