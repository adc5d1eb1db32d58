"""A loop of resources whose count waits for other resources, as over a `union` of principals that are yet to be made.

It is run to the count that it has if all of those values differ, and each iteration checks the real count at its turn.
"""

from functools import partial
from typing import Any

from aksctl.model.errors import InputError
from aksctl.model.values import Computed, references, resolve


def presumed_count(count: Any) -> int:
    try:
        # A count that changes with the stand-ins' length depends on the values themselves.
        counts = [resolve(count, partial(_stand_in, padding)) for padding in ("?", "??")]
    except InputError:
        counts = []
    if not counts or counts[0] != counts[1] or not isinstance(counts[0], int):
        raise InputError("a loop's count depends on another resource's fields, and aksctl must know it beforehand.")
    return counts[0]


def within(count: Any, presumed: int, index: int, when: Any) -> Any:
    """An iteration's condition. Its own is looked at only if the iteration takes place."""

    def takes_place(real: int, *_needed: Any) -> Any:
        if real > presumed:
            raise InputError(f"A loop turned out to have {real} iterations, and only {presumed} were planned.")
        return index < real and when

    return Computed(takes_place, (count, *references(when)))


def _stand_in(padding: str, reference: object) -> str:
    return f"{reference}{padding}"
