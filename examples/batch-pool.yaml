# An overlay that adds a pool: aksctl apply -f shop.yaml -f batch-pool.yaml
clusters:
  shop:
    pools:
      batch:
        vmSize: Standard_D4s_v5
        count: 1
        nodeLabels: {workload: batch}
        nodeTaints: ["workload=batch:NoSchedule"]
