"""The environment variables that point aksctl, az, OpenTofu and Ansible at the running server."""

import json
import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from aksctl_sandbox.remote import RunningServer
from aksctl_sandbox.state import CLIENT_ID, CLIENT_SECRET, SUBSCRIPTION_ID, TENANT_ID

_ASSUMED_AZ_VERSION = "2.91.0"


def environment(directory: str | os.PathLike[str]) -> dict[str, str]:
    server = RunningServer(Path(directory))
    address, authority = urlsplit(server.url), str(server.ca_path)
    return {
        "AKSCTL_CLOUD": server.url,
        "AKSCTL_TIME_SCALE": f"{server.speed:g}",
        "AZURE_TENANT_ID": TENANT_ID,
        "AZURE_SUBSCRIPTION_ID": SUBSCRIPTION_ID,
        "AZURE_CLIENT_ID": CLIENT_ID,
        "AZURE_CLIENT_SECRET": CLIENT_SECRET,
        "SSL_CERT_FILE": authority,
        # az. It caches the cloud's addresses, so each port gets a directory of its own.
        "AZURE_CONFIG_DIR": str(_az_directory(server.ca_path.parent / f"az-{address.port}")),
        "REQUESTS_CA_BUNDLE": authority,
        "AZURE_CORE_COLLECT_TELEMETRY": "false",
        "AZURE_CORE_INSTANCE_DISCOVERY": "false",
        "AZURE_CORE_SURVEY_MESSAGE": "false",
        "AZURE_CORE_ERROR_RECOMMENDATION": "off",
        "AZURE_EXTENSION_USE_DYNAMIC_INSTALL": "no",
        "AZURE_BICEP_CHECK_VERSION": "false",
        # OpenTofu and Terraform
        "CHECKPOINT_DISABLE": "1",
        "ARM_METADATA_HOSTNAME": address.netloc,
        "ARM_TENANT_ID": TENANT_ID,
        "ARM_SUBSCRIPTION_ID": SUBSCRIPTION_ID,
        "ARM_CLIENT_ID": CLIENT_ID,
        "ARM_CLIENT_SECRET": CLIENT_SECRET,
        "ARM_USE_CLI": "false",
        "ARM_USE_MSI": "false",
        "ARM_USE_OIDC": "false",
        "ARM_USE_AKS_WORKLOAD_IDENTITY": "false",
        "ARM_RESOURCE_PROVIDER_REGISTRATIONS": "none",
        "ARM_PROVIDER_ENHANCED_VALIDATION": "false",
        # Ansible
        "ARM_CLOUD_METADATA_URL": f"{server.url}/metadata/endpoints?api-version=2019-05-01",
        "AZURE_CLOUD_ENVIRONMENT": server.url,
        "ANSIBLE_AZURE_AUTH_SOURCE": "env",
        "AZURE_DISABLE_INSTANCE_DISCOVERY": "true",
        "AZURE_TENANT": TENANT_ID,
        "AZURE_SECRET": CLIENT_SECRET,
    }


def _az_directory(directory: Path) -> Path:
    """Without a recent check on record for its own version, az looks for updates online."""
    directory.mkdir(mode=0o700, exist_ok=True)
    version = {"local": _az_version()}
    record = {"versions": {"azure-cli": version, "core": version}, "update_time": "2099-01-01 00:00:00.0"}
    (directory / "versionCheck.json").write_text(json.dumps(record))
    return directory


def _az_version() -> str:
    # Read from the package's metadata: `az --version` would itself go online.
    if program := shutil.which("az"):
        for found in Path(program).resolve().parent.parent.glob("lib/python*/site-packages/azure_cli-*.dist-info"):
            return found.stem.partition("-")[2]
    return _ASSUMED_AZ_VERSION
