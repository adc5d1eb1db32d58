"""The Python API. These names are the whole public surface of the package."""

from aksctl.api.client import Client, Interrupted
from aksctl.api.targets import Cluster, StackFile
from aksctl.model.desired import Options
from aksctl.model.errors import AksctlError, InputError, RefusedError
from aksctl.model.report import Change, Event, Failure, FieldChange, Finding, Report

__all__ = [
    "AksctlError",
    "Change",
    "Client",
    "Cluster",
    "Event",
    "Failure",
    "FieldChange",
    "Finding",
    "InputError",
    "Interrupted",
    "Options",
    "RefusedError",
    "Report",
    "StackFile",
]
