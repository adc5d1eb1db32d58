"""Azure's own limits on a template."""

from typing import Any

from aksctl.model.errors import InputError
from aksctl.model.values import Computed, Secret

MAX_BYTES = 4 * 2**20
MAX_RESOURCE_BYTES = 2**20
MAX_COUNTS = {"parameters": 256, "variables": 512, "resources": 800, "outputs": 64}
MAX_COPIES = 800
MAX_CALLS = 100_000
"""Ours, for user functions, which may call each other without end."""
MAX_INSTANCES = 10_000
"""Ours, over all nested deployments together: Azure's limits are for each, and loops of them multiply."""


def check_count(section: str, count: int) -> None:
    if count > MAX_COUNTS[section]:
        raise InputError(f"{count} {section} are more than Azure's limit of {MAX_COUNTS[section]}.")


def checked_size(value: Any, limit: int, what: str) -> int:
    """Roughly its length as JSON. Shared parts can make a small value vast, so each is measured only once."""
    sizes: dict[int, int] = {}

    def size_of(item: Any) -> int:
        if not isinstance(item, dict | list | Computed):
            item = item.value if isinstance(item, Secret) else item
            return 2 + (len(item) if isinstance(item, str) else 0)
        if id(item) not in sizes:
            parts = (
                [*item, *item.values()]
                if isinstance(item, dict)
                else item
                if isinstance(item, list)
                else item.arguments
            )
            sizes[id(item)] = 2 + sum(map(size_of, parts))
        return sizes[id(item)]

    if (size := size_of(value)) > limit:
        raise InputError(f"{what} grows past Azure's limit of {limit // 2**20} MB.")
    return size
