# One field of a cluster that something else made. Nothing else about it is touched, and it is never deleted.
stack: hello-size
resourceGroup: hello

clusters:
  hello:
    pools:
      system: {count: 3}
