"""Tables of clusters and of versions."""

from collections.abc import Sequence
from typing import Any

from aksctl.cli.terminal import clean, console, line


def print_status(clusters: list[dict[str, Any]]) -> None:
    rows: list[Sequence[str]] = [("NAME", "STATE", "POWER", "VERSION", "MODE", "SIZE", "NODES")]
    errors = []
    for cluster in clusters:
        name = f"{cluster['resourceGroup']}/{cluster['name']}"
        for label, one in ((name, cluster), *((f"  {pool['name']}", pool) for pool in cluster["pools"])):
            cells = (
                one.get(key) or "" for key in ("provisioningState", "powerState", "kubernetesVersion", "mode", "vmSize")
            )
            bounds = f" ({one['minCount']} to {one['maxCount']})" if one.get("enableAutoScaling") else ""
            rows.append((label, *cells, "" if one.get("count") is None else f"{one['count']}{bounds}"))
            if one.get("error"):
                errors.append(line((f"{label.strip()}: ", "bold red"), one["error"]))
    _print_table(rows)
    for error in errors:
        console().print(error)


def print_versions(offers: list[dict[str, Any]]) -> None:
    for offer in offers:
        if offer.get("kubernetesVersion"):
            upgrades = ", ".join(offer["upgrades"]) or "nothing"
            console().print(line(f"{offer['name']} runs {offer['kubernetesVersion']} and can move to {upgrades}."))
    for location, versions in {offer["location"]: offer["versions"] for offer in offers}.items():
        rows = [(one["version"], _support(one), ", ".join(one["upgrades"])) for one in versions]
        _print_table([(location.upper(), "SUPPORT", "UPGRADES"), *rows])


def _support(version: dict[str, Any]) -> str:
    plans = version["supportPlans"]
    support = (
        "preview" if version["isPreview"] else "official" if not plans or "KubernetesOfficial" in plans else "LTS only"
    )
    return support + (", default" if version["isDefault"] else "")


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    """Never cut or wrapped to the terminal's width, so that it can be piped to grep."""
    widths = [max(len(clean(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for index, row in enumerate(rows):
        text = "  ".join(clean(cell).ljust(width) for cell, width in zip(row, widths, strict=True))
        console().print(line((text.rstrip(), "bold" if index == 0 else "")))
