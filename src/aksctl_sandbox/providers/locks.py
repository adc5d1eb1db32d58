"""Management locks."""

from aksctl_sandbox import arm
from aksctl_sandbox.cloud import Cloud
from aksctl_sandbox.documents import conform
from aksctl_sandbox.errors import Refusal
from aksctl_sandbox.routing import ANY_SCOPE, Target, route
from aksctl_sandbox.state import Resource
from aksctl_sandbox.wire import Reply, Request

_TYPE = "Microsoft.Authorization/locks"
LOCK = _TYPE.lower()


def around(cloud: Cloud, key: str) -> list[Resource]:
    """The locks on this scope, above it and beneath it."""
    return [each for each in cloud.of_kind(LOCK) if arm.is_within(key, each.parent) or arm.is_within(each.parent, key)]


def check_request(cloud: Cloud, request: Request, target: Target) -> None:
    if target.pattern.startswith(LOCK):
        return
    key = request.path.lower()
    blocking = [
        lock
        for lock in around(cloud, key)
        if request.method == "DELETE" or (lock.properties["level"] == "ReadOnly" and arm.is_within(key, lock.parent))
    ]
    if blocking:
        scopes = ",".join(lock.notes["scope"] for lock in blocking)
        message = f"{request.method} of '{request.path}' is blocked by a lock on '{scopes}'. Remove the lock first."
        raise Refusal(409, "ScopeLocked", message)


@route("PUT", f"{_TYPE}/*", at=ANY_SCOPE)
def put_lock(cloud: Cloud, request: Request, target: Target) -> Reply:
    properties = conform(request.body, {"properties": {"level": ("CanNotDelete", "ReadOnly")}}).get("properties", {})
    if "level" not in properties:
        raise Refusal(400, "InvalidLockLevel", "A lock's level must be CanNotDelete or ReadOnly.")
    existing, scope = cloud.get(target.id()), arm.scope_id(cloud, target)
    body = {"id": f"{scope}/providers/{_TYPE}/{target.name}", "name": target.name, "type": _TYPE}
    lock = Resource(target.id().lower(), LOCK, scope.lower(), body | {"properties": properties}, {"scope": scope})
    return Reply(200 if existing else 201, cloud.add(lock).body)


@route("GET", f"{_TYPE}/*", at=ANY_SCOPE)
def get_lock(cloud: Cloud, request: Request, target: Target) -> Reply:
    lock = cloud.get(target.id())
    if lock is None:
        raise Refusal(404, "LockNotFound", f"There is no lock '{target.name}'.")
    return Reply(200, lock.body)


@route("DELETE", f"{_TYPE}/*", at=ANY_SCOPE)
def delete_lock(cloud: Cloud, request: Request, target: Target) -> Reply:
    lock = cloud.get(target.id())
    if lock:
        cloud.remove(lock)
    return Reply(200 if lock else 204)


@route("GET", _TYPE, at=ANY_SCOPE)
def list_locks(cloud: Cloud, request: Request, target: Target) -> Reply:
    key = target.scope.lower()
    locks = around(cloud, key)
    if request.option("$filter").lower() == "atscope()":
        locks = [lock for lock in locks if arm.is_within(key, lock.parent)]
    return arm.page(cloud, request, locks, arm.stored_body)
