"""Values that are not plain JSON: secrets, and values that wait for another resource."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

UNKNOWN_TEXT = "(known after apply)"
SECRET_TEXT = "(secret)"
_SECRET_NAME = re.compile(
    r"(secret|password|passphrase|token|connectionstring|(access|account|api|primary|private|secondary|shared)key)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Secret:
    """Text that may go to Azure and nowhere else."""

    value: str = field(repr=False)

    def __str__(self) -> str:
        return SECRET_TEXT


@dataclass(frozen=True)
class Password:
    """A password of the application at this address, minted only for the request that carries it."""

    type: str
    application: str

    def __str__(self) -> str:
        return SECRET_TEXT


@dataclass(frozen=True)
class Unknown:
    """A value that exists only once another resource does."""

    def __str__(self) -> str:
        return UNKNOWN_TEXT


@dataclass(frozen=True)
class Reference:
    """A field of another resource, named by its logical key."""

    key: str
    path: tuple[str, ...]

    def __str__(self) -> str:
        return ".".join((self.key, *self.path))


@dataclass(frozen=True)
class Computed:
    """A function of values that may themselves be deferred. It runs once all of them are known."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]


UNKNOWN = Unknown()


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def atoms(value: Any) -> Iterator[Any]:
    """Everything inside a value that is not a container."""
    if isinstance(value, dict):
        value = list(value.values())
    elif isinstance(value, Computed):
        value = value.arguments
    if isinstance(value, list | tuple):
        for item in value:
            yield from atoms(item)
    else:
        yield value


def holds(value: Any, *types: type) -> bool:
    return any(isinstance(atom, types) for atom in atoms(value))


def references(value: Any) -> list[Reference]:
    return [atom for atom in atoms(value) if isinstance(atom, Reference)]


def replaced(value: Any, replace: Callable[[Any], Any]) -> Any:
    """A copy with every atom passed through a function."""
    if isinstance(value, dict):
        return {key: replaced(item, replace) for key, item in value.items()}
    if isinstance(value, list):
        return [replaced(item, replace) for item in value]
    return replace(value)


def resolve(value: Any, look_up: Callable[[Reference], Any]) -> Any:
    """Replace deferred expressions with their values, or with UNKNOWN."""

    def evaluate(atom: Any) -> Any:
        if isinstance(atom, Reference):
            return look_up(atom)
        if isinstance(atom, Computed):
            arguments = resolve(list(atom.arguments), look_up)
            return UNKNOWN if holds(arguments, Unknown) else atom.function(*arguments)
        return atom

    return replaced(value, evaluate)


def revealed(value: Any) -> Any:
    return replaced(value, lambda atom: atom.value if isinstance(atom, Secret) else atom)


def masked(value: Any) -> Any:
    """Plain JSON that is safe to print or store."""
    if isinstance(value, dict):
        return {
            key: SECRET_TEXT if isinstance(item, str) and is_secret_name(key) else masked(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [masked(item) for item in value]
    return str(value) if isinstance(value, Secret | Password | Unknown) else value
