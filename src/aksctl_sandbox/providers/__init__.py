"""The simulated services. Importing a module registers its routes."""

from aksctl_sandbox.providers import aks, compute, identity, locks, network, resources, roles, subscriptions

__all__ = ["aks", "compute", "identity", "locks", "network", "resources", "roles", "subscriptions"]
