# The least that makes a cluster. Azure's defaults do the rest.
stack: hello
resourceGroup: hello
location: westeurope

clusters:
  hello:
    pools:
      system: {mode: System, vmSize: Standard_D4s_v5, count: 2}
