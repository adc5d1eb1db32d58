"""What a command works on: a stack file, or a cluster by name."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from aksctl.model.errors import InputError

PathLike = str | os.PathLike[str]


class StackFile:
    """A stack file and its overlays. `parameters` is a mapping, or a list of `name=value` and `@file`."""

    def __init__(self, *files: PathLike, parameters: Mapping[str, object] | Sequence[str] = ()) -> None:
        if not files:
            raise InputError("Name a stack file with -f.")
        self.files = tuple(map(Path, files))
        if isinstance(parameters, Mapping):
            parameters = [f"{name}={value}" for name, value in parameters.items()]
        self.parameters = tuple(parameters)


@dataclass(frozen=True)
class Cluster:
    group: str
    name: str


def as_stack_file(stack: StackFile | PathLike) -> StackFile:
    return stack if isinstance(stack, StackFile) else StackFile(stack)
