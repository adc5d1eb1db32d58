"""Create, scale, upgrade, prune and destroy AKS clusters. The Python API is `aksctl.api`."""
