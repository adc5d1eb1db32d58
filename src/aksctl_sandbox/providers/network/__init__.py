"""Microsoft.Network: virtual networks, subnets and peerings."""

from aksctl_sandbox.providers.network import peerings, subnets, vnets

__all__ = ["peerings", "subnets", "vnets"]
