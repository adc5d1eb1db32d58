"""Checking the types of arguments, and reading text as .NET does."""

from typing import Any

from aksctl.model.documents import Json
from aksctl.model.values import Secret
from aksctl.sources.arm_language.deferral import DEFERRED
from aksctl.sources.arm_language.errors import ConcealedError, OperandError, UndecidedError
from aksctl.sources.arm_language.limits import INT32

_KINDS = {
    str: "a string",
    Secret: "a string",
    int: "an integer",
    float: "a fraction",
    bool: "a boolean",
    list: "an array",
    dict: "an object",
}


def kind_of(value: Any) -> str:
    return _KINDS.get(type(value), "null")


def mismatch(value: Any, wanted: str) -> Exception:
    """What to raise for a value that is not, or not visibly, of the wanted type."""
    if isinstance(value, DEFERRED):
        return UndecidedError()
    if isinstance(value, Secret):
        return ConcealedError()
    return OperandError(f"expected {wanted}, not {kind_of(value)}.")


def known(value: Any) -> Any:
    if isinstance(value, DEFERRED):
        raise UndecidedError
    return value


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    raise mismatch(value, "a string")


def as_integer(value: Any) -> int:
    if type(value) is int:
        return value
    raise mismatch(value, "an integer")


def as_int32(value: Any) -> int:
    if (number := as_integer(value)) in INT32:
        return number
    raise OperandError("the number does not fit in 32 bits.")


def as_number(value: Any) -> float:
    return value if isinstance(value, float) else as_integer(value)


def as_boolean(value: Any) -> bool:
    if isinstance(value, bool):
        return value
    raise mismatch(value, "a boolean")


def as_array(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    raise mismatch(value, "an array")


def as_object(value: Any) -> Json:
    if isinstance(value, dict):
        return value
    raise mismatch(value, "an object")


def as_key(value: Any) -> str:
    if isinstance(value, Secret):
        raise OperandError("a secret cannot be an object's key, because plans show keys.")
    return as_text(value)


def spelled(value: Any) -> str:
    """A value as concat and join write it."""
    if isinstance(value, str | int):
        return str(value)
    raise mismatch(value, "a string, an integer or a boolean")


def code_units(text: str) -> str:
    """One character for each UTF-16 code unit, which is what Azure counts."""
    if text.isascii():
        return text
    return "".join(
        one if (offset := ord(one) - 0x10000) < 0 else chr(0xD800 + (offset >> 10)) + chr(0xDC00 + (offset & 0x3FF))
        for one in text
    )


def from_code_units(units: str) -> str:
    return units if units.isascii() else units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def utf8(text: str) -> bytes:
    return from_code_units(text).encode()


def upper(text: str) -> str:
    """Letter by letter, so that the length stays. .NET leaves the dotless i alone."""
    if text.isascii():
        return text.upper()
    return "".join(one.upper() if len(one.upper()) == 1 and one != "\u0131" else one for one in text)


def lower(text: str) -> str:
    return text.lower() if text.isascii() else "".join(one.lower() if len(one.lower()) == 1 else one for one in text)
