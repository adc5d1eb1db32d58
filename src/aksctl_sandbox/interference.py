"""Faults that strike a request on its way in, or its reply on the way out."""

import math
import re
from collections.abc import Callable
from typing import Any

from aksctl_sandbox import faults
from aksctl_sandbox.cloud import Cloud
from aksctl_sandbox.documents import merged
from aksctl_sandbox.errors import ConnectionLost, Refusal
from aksctl_sandbox.throttling import throttled
from aksctl_sandbox.wire import Reply, Request


def interfere(cloud: Cloud, request: Request, answer: Callable[[Cloud, Request], Reply]) -> Reply:
    if cloud.striking(faults.ExpiredToken, request):
        cloud.state.token_generation += 1
    _throttle(cloud, request)
    if fault := cloud.striking(faults.ErrorReply, request) or cloud.striking(faults.LostReply, request):
        try:
            if fault.work_done:
                answer(cloud, request)
        except Refusal:
            pass  # The fault hides a refusal just as it hides a success.
        raise _failure(fault, request)
    reply = answer(cloud, request)
    reply.document = _distorted(cloud, reply.document)
    return reply


def _failure(fault: faults.ErrorReply | faults.LostReply, request: Request) -> Exception:
    if isinstance(fault, faults.LostReply):
        return ConnectionLost(f"The reply to {request.method} {request.path} was lost.")
    headers = {} if fault.retry_after is None else {"Retry-After": str(fault.retry_after)}
    fields = fault.model_dump(include={"subcode", "details"}, exclude_none=True)
    return Refusal(fault.status, fault.code, fault.message, envelope=fault.shape, headers=headers, **fields)


def _throttle(cloud: Cloud, request: Request) -> None:
    waiting = (each for each in cloud.faults(faults.Throttle) if cloud.now < each.until - 1e-6)
    early = next((each for each in waiting if each.matches(request)), None)
    if fault := early or cloud.striking(faults.Throttle, request):
        if not early or fault.early_requests_count:
            fault.until = cloud.now + fault.seconds
        wait = math.ceil(fault.until - cloud.now - 1e-6) if fault.retry_after else None
        raise throttled("Too many requests.", wait, aks="/microsoft.containerservice/" in request.path.lower())


def _distorted(cloud: Cloud, document: Any) -> Any:
    if not isinstance(document, dict):
        return document
    if isinstance(document.get("value"), list):
        return document | {"value": [_distorted(cloud, item) for item in document["value"]]}
    resource_id = document.get("id")
    if isinstance(resource_id, str):
        for fault in cloud.state.faults:
            if isinstance(fault, faults.ReplyFields) and fault.covers(resource_id):
                document = merged(document, fault.fields)
            elif isinstance(fault, faults.IdCasing) and fault.covers(resource_id):
                document = _recased(document, fault.case)
    return document


def _recased(value: Any, case: str) -> Any:
    if isinstance(value, dict):
        return {_recased(key, case): _recased(item, case) for key, item in value.items()}
    if isinstance(value, list):
        return [_recased(item, case) for item in value]
    if not isinstance(value, str) or not value.lower().startswith("/subscriptions/"):
        return value
    if case == "lower":
        return value.lower()
    if case == "upper":
        return "/subscriptions/" + value[len("/subscriptions/") :].upper()
    value = re.sub("/resourcegroups/", "/resourceGroups/", value, flags=re.IGNORECASE)
    return re.sub(r"(?<=/providers/)[^/]+", lambda found: found[0].title(), value)
