"""What can be said of a template's sections before any expression is evaluated."""

from typing import Any

from aksctl.model.documents import Json, get, mapping, text
from aksctl.model.errors import InputError
from aksctl.sources.templates import limits


def variables_of(template: Json) -> dict[str, tuple[str, Any]]:
    """By lower-case name: the name as spelled, and the raw value with whether it is a loop."""
    variables: dict[str, tuple[str, Any]] = {}
    for name, raw in mapping(get(template, "variables")).items():
        if name.lower() == "copy" and isinstance(raw, list):
            variables |= {text(get(loop, "name")).lower(): (text(get(loop, "name")), (loop, True)) for loop in raw}
        else:
            variables[name.lower()] = (name, (raw, False))
    limits.check_count("variables", len(variables))
    return variables


def check_template(template: Any) -> None:
    resources = get(template, "resources")
    if not isinstance(resources, list | dict):
        raise InputError("a template needs `resources`.")
    if any(
        scope in text(get(template, "$schema")).lower() for scope in ("/tenantdeployment", "/managementgroupdeployment")
    ):
        raise InputError("it deploys to a management group or the tenant, which aksctl does not manage.")
    if extensions := mapping(get(template, "extensions") or get(template, "imports")):
        names = ", ".join(text(get(one, "name") or get(one, "provider")) or alias for alias, one in extensions.items())
        declared = resources.values() if isinstance(resources, dict) else resources
        types = ", ".join(
            dict.fromkeys(text(get(one, "type")) for one in declared if get(one, "extension") or get(one, "import"))
        )
        raise InputError(
            f"aksctl deploys Azure resources only, not those of the extension {names} ({types}). Move them out."
        )
    for section in ("parameters", "outputs"):
        limits.check_count(section, len(mapping(get(template, section))))
