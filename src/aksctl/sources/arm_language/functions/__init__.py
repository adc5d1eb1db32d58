"""The pure functions, one module for each family. Importing a module enters its functions in the table."""

from aksctl.sources.arm_language.functions import (
    access,
    arrays,
    cidr,
    comparison,
    dates,
    encodings,
    hashes,
    lambdas,
    logic,
    numbers,
    objects,
    sequences,
    strings,
    uris,
)
from aksctl.sources.arm_language.table import FUNCTIONS

__all__ = [
    "FUNCTIONS",
    "access",
    "arrays",
    "cidr",
    "comparison",
    "dates",
    "encodings",
    "hashes",
    "lambdas",
    "logic",
    "numbers",
    "objects",
    "sequences",
    "strings",
    "uris",
]
