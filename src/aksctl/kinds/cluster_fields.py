"""How a cluster's fields may change. The SDK cannot tell, so these are kept by hand from Azure's documentation."""

CREATE_ONLY = (
    "location",
    "extendedLocation",
    "dnsPrefix",
    "fqdnSubdomain",
    "nodeResourceGroup",
    "enableRBAC",
    "diskEncryptionSetID",
    "networkProfile.serviceCidr",
    "networkProfile.dnsServiceIP",
    "networkProfile.networkMode",
    "linuxProfile.adminUsername",
    "windowsProfile.adminUsername",
    "apiServerAccessProfile.enablePrivateCluster",
)

ONE_WAY = {
    "oidcIssuerProfile.enabled": True,
    "aadProfile.managed": True,
    "apiServerAccessProfile.enableVnetIntegration": True,
    "networkProfile.networkPlugin": "azure",
    "networkProfile.networkPluginMode": "overlay",
}
"""A field that holds this value keeps it for good."""

REIMAGES = "reimages every node"
DISRUPTIVE = {
    "networkProfile.outboundType": "changes the egress address",
    "networkProfile.networkPlugin": REIMAGES,
    "networkProfile.networkPluginMode": REIMAGES,
    "networkProfile.networkPolicy": REIMAGES,
    "networkProfile.networkDataplane": REIMAGES,
    "networkProfile.ipFamilies": REIMAGES,
    "httpProxyConfig": REIMAGES,
    "securityProfile.customCATrustCertificates": REIMAGES,
    "identityProfile": REIMAGES,
    "servicePrincipalProfile": REIMAGES,
    "windowsProfile.adminPassword": "reimages the Windows nodes",
    "apiServerAccessProfile.privateDNSZone": REIMAGES,
    "apiServerAccessProfile.enableVnetIntegration": REIMAGES,
}

UNECHOED = {"networkProfile.networkPolicy": "none", "autoUpgradeProfile.upgradeChannel": "none"}

ALTERNATIVES = (
    ("networkProfile.podCidr", "networkProfile.podCidrs"),
    tuple(
        f"networkProfile.loadBalancerProfile.{name}"
        for name in ("managedOutboundIPs", "outboundIPs", "outboundIPPrefixes")
    ),
)
