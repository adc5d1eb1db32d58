"""The number formats of .NET's invariant culture, as `format` takes them after a colon."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal

from aksctl.sources.arm_language.errors import OperandError
from aksctl.sources.arm_language.json_text import fraction_text
from aksctl.sources.arm_language.limits import check_length

_STANDARD = re.compile(r"([A-Za-z])([0-9]{0,9})")
_CUSTOM = re.compile(r"([^0#.,%;'\"\\]*+)([0#,]++)(?:\.([0#]*+))?([^0#.,%;'\"\\]*+)")


def formatted_number(number: float, pattern: str) -> str:
    if pattern in ("", "G", "g"):
        return fraction_text(number) if isinstance(number, float) else str(number)
    if standard := _STANDARD.fullmatch(pattern):
        return _standard(number, standard[1], int(standard[2]) if standard[2] else None)
    if custom := _CUSTOM.fullmatch(pattern):
        return _custom(number, custom[1], custom[2], custom[3] or "", custom[4])
    raise OperandError("aksctl does not know this number format.")


def _standard(number: float, letter: str, precision: int | None) -> str:
    check_length(precision or 0)
    kind, places = letter.upper(), 2 if precision is None else precision
    if isinstance(number, int) and kind == "D":
        return "-" * (number < 0) + str(abs(number)).zfill(precision or 0)
    if isinstance(number, int) and kind in "XB":
        return format(number % 2**64, letter if kind == "X" else "b").zfill(precision or 0)
    exact = Decimal(number)
    if kind in "FN":
        return f"{exact:{',' * (kind == 'N')}.{places}f}"
    if kind == "P":
        return f"{exact * 100:,.{places}f} %"
    if kind == "C":
        amount = f"¤{abs(exact):,.{places}f}"
        return f"({amount})" if number < 0 else amount
    if kind == "E":
        places = 6 if precision is None else precision
        rounded = Context(prec=places + 1, rounding=ROUND_HALF_UP).plus(exact)
        return f"{rounded.scaleb(-rounded.adjusted()):.{places}f}{letter}{rounded.adjusted():+04}"
    raise OperandError("aksctl does not know this number format.")


def _custom(number: float, before: str, whole: str, fraction: str, after: str) -> str:
    context = Context(prec=len(fraction) + 400, rounding=ROUND_HALF_UP)
    rounded = context.quantize(Decimal(repr(abs(number))), Decimal(1).scaleb(-len(fraction)))
    digits, _, decimals = f"{rounded:f}".partition(".")
    digits = digits.lstrip("0").zfill(len(whole.replace(",", "").lstrip("#")))
    if "," in whole:
        digits = ",".join(digits[max(end - 3, 0) : end] for end in reversed(range(len(digits), 0, -3)))
    decimals = decimals.rstrip("0").ljust(len(fraction.rstrip("#")), "0")
    return f"{'-' * (number < 0 and rounded != 0)}{before}{digits}{'.' * bool(decimals)}{decimals}{after}"
