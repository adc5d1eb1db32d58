"""The date and time formats of .NET's invariant culture."""

import re
from datetime import UTC, datetime, timedelta

from aksctl.sources.arm_language.errors import OperandError

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_STANDARD = {
    "": "MM/dd/yyyy HH:mm:ss zzz",
    "d": "MM/dd/yyyy",
    "D": "dddd, dd MMMM yyyy",
    "f": "dddd, dd MMMM yyyy HH:mm",
    "F": "dddd, dd MMMM yyyy HH:mm:ss",
    "g": "MM/dd/yyyy HH:mm",
    "G": "MM/dd/yyyy HH:mm:ss",
    "s": "yyyy-MM-ddTHH:mm:ss",
    "t": "HH:mm",
    "T": "HH:mm:ss",
    "u": "yyyy-MM-dd HH:mm:ssZ",
    **dict.fromkeys("mM", "MMMM dd"),
    **dict.fromkeys("oO", "yyyy-MM-ddTHH:mm:ss.fffffffK"),
    **dict.fromkeys("rR", "ddd, dd MMM yyyy HH:mm:ss 'GMT'"),
    **dict.fromkeys("yY", "yyyy MMMM"),
}
_FIELD = re.compile(r"""'[^']*'|"[^"]*"|\\.|%|K|\.?F+|([yMdhHmsftzg])\1*""", re.DOTALL)


def formatted_time(moment: datetime, pattern: str) -> str:
    if len(pattern) < 2:
        if pattern not in _STANDARD:
            raise OperandError("there is no such standard date format.")
        moment, pattern = moment.astimezone(UTC) if pattern in ("u", "r", "R") else moment, _STANDARD[pattern]
    return _FIELD.sub(lambda match: _field(moment, match[0]), pattern)


def _field(moment: datetime, field: str) -> str:
    letter, width = field[0], len(field)
    if letter in "'\"\\%":
        return field[1:] if letter == "\\" else field[1:-1]
    if letter in ".fF":
        return _fraction(moment, field)
    if letter in "Kz":
        return _offset(moment, 3 if letter == "K" else width)
    if letter in "Md" and width > 2:
        name = MONTHS[moment.month - 1] if letter == "M" else _DAYS[moment.weekday()]
        return name[:3] if width == 3 else name
    if letter == "y":
        return str(moment.year % 100 if width < 3 else moment.year).zfill(width)
    if letter in "tg":
        return "A.D." if letter == "g" else ("AM" if moment.hour < 12 else "PM")[:width]
    numbers = (moment.month, moment.day, moment.hour % 12 or 12, moment.hour, moment.minute, moment.second)
    return str(numbers["MdhHms".index(letter)]).zfill(min(width, 2))


def _fraction(moment: datetime, field: str) -> str:
    if (width := len(field.lstrip("."))) > 7:
        raise OperandError("a date format has at most seven decimals.")
    digits = f"{moment.microsecond:06}0"[:width]
    return digits if field[0] == "f" else ("." * (field[0] == ".") + digits).rstrip("0").rstrip(".")


def _offset(moment: datetime, width: int) -> str:
    offset = (moment.utcoffset() or timedelta()) // timedelta(minutes=1)
    hours, minutes = divmod(abs(offset), 60)
    return ("-" if offset < 0 else "+") + (f"{hours:0{width}}" if width < 3 else f"{hours:02}:{minutes:02}")
