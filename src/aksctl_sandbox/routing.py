"""Resource Manager paths, and the table that leads from a path to its handler."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from aksctl_sandbox.cloud import Cloud
from aksctl_sandbox.wire import Reply, Request


@dataclass(frozen=True, slots=True)
class Target:
    """A path taken apart. `scope` is what precedes the last provider; `level` says what kind of thing that is."""

    subscription: str
    group: str
    level: str
    scope: str
    namespace: str
    types: tuple[str, ...]
    names: tuple[str, ...]
    pattern: str

    @property
    def group_key(self) -> str:
        return f"/subscriptions/{self.subscription}/resourcegroups/{self.group}".lower()

    @property
    def type(self) -> str:
        return "/".join((self.namespace, *self.types))

    @property
    def name(self) -> str:
        return self.names[-1]

    @property
    def is_collection(self) -> bool:
        """True for a list or an action: the path ends without a name."""
        return len(self.types) > len(self.names)

    def id(self, depth: int | None = None) -> str:
        """The id of the resource that the first `depth` names lead to; by default all of them."""
        pairs = list(zip(self.types, self.names, strict=False))[:depth]
        return f"{self.scope}/providers/{self.namespace}" + "".join(f"/{kind}/{name}" for kind, name in pairs)


@lru_cache(maxsize=8192)
def parse_target(path: str) -> Target:
    parts = [part for part in path.split("/") if part]
    subscription = group = namespace = ""
    level, start = "tenant", 0
    if len(parts) > 1 and parts[0].lower() == "subscriptions":
        subscription, level, start = parts[1].lower(), "subscription", 2
        if len(parts) > 3 and parts[2].lower() == "resourcegroups":
            group, level, start = parts[3], "group", 4
    scope, rest = parts[:start], parts[start:]
    for index in range(start, len(parts) - 1, 2):
        if parts[index].lower() == "providers":
            level = level if index == start else "resource"
            scope, namespace, rest = parts[:index], parts[index + 1], parts[index + 2 :]
    pattern = "/".join([namespace, *("*" if index % 2 else part for index, part in enumerate(rest))])
    scope_id = "".join(f"/{part}" for part in scope)
    return Target(
        subscription, group, level, scope_id, namespace, tuple(rest[::2]), tuple(rest[1::2]), pattern.lower().strip("/")
    )


Handler = Callable[[Cloud, Request, Target], Reply]
_ROUTES: dict[tuple[str, str, str], Handler] = {}
_PATTERNS: set[str] = set()
ANY_SCOPE = "subscription group resource"


def route(methods: str, pattern: str, at: str = "group") -> Callable[[Handler], Handler]:
    """Registers a handler. In `pattern` a `*` stands for a name; `at` lists the levels of scope that it serves."""

    def register(handler: Handler) -> Handler:
        _PATTERNS.add(pattern.lower())
        for method in methods.split():
            for level in at.split():
                _ROUTES[method, level, pattern.lower()] = handler
        return handler

    return register


def find_handler(method: str, target: Target) -> Handler | None:
    about_provider = "/".join(("*", *target.types)).lower() if target.namespace and not target.names else "?"
    return _ROUTES.get((method, target.level, target.pattern)) or _ROUTES.get((method, target.level, about_provider))


def is_routed(target: Target) -> bool:
    """True if a provider serves this type, or the one above it, by some method."""
    top = "/".join(target.pattern.split("/")[:3])
    return target.pattern in _PATTERNS or top in _PATTERNS
