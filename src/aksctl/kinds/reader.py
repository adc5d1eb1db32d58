"""Reading Azure: always afresh during a run, and once for each address during a plan."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, TypeVar

from aksctl.cloud.client import Cloud
from aksctl.cloud.errors import CloudError
from aksctl.model.documents import Json, get, text
from aksctl.model.ids import GROUP, ResourceId, group_id

_T = TypeVar("_T")
_LIST_FROM = 3
"""Fewer resources than this are cheaper to read one by one, since a list also holds everyone else's."""


class Reader:
    def __init__(self, cloud: Cloud, *, fresh: bool) -> None:
        self.cloud = cloud
        self.fresh = fresh
        self._answers: dict[Any, asyncio.Future[Any]] = {}
        self._listed: dict[tuple[str, str | None], Json] = {}

    async def get(self, path: str, api_version: str | None) -> Json | None:
        if listed := self._listed.get((path.lower(), api_version)):
            return listed
        return await self._once(("get", path.lower(), api_version), lambda: self.cloud.get(path, api_version))

    async def list(self, path: str, api_version: str | None, query: Mapping[str, str] | None = None) -> list[Json]:
        key = ("list", path.lower(), api_version, *(query or {}).items())
        return await self._once(key, lambda: self.cloud.list(path, api_version, query))

    def remember(self, documents: Iterable[Json], api_version: str | None) -> None:
        """Let a list stand in for single reads. What it lacks is still asked for, since lists lag."""
        if not self.fresh:
            self._listed |= {(text(get(document, "id")).lower(), api_version): document for document in documents}

    async def prime(self, resources: Iterable[ResourceId], api_version: str | None) -> None:
        """List top-level resources of one type, where that is cheaper than reading each."""
        wanted: dict[tuple[str, str], list[str]] = defaultdict(list)
        for resource in resources:
            wanted[resource.subscription, resource.type].append(resource.group.lower())
        for (subscription, resource_type), groups in wanted.items():
            if len(groups) >= _LIST_FROM:
                one_group = len(set(groups)) == 1
                scope = group_id(subscription, groups[0]) if one_group else f"/subscriptions/{subscription}"
                path = f"{scope}/resourcegroups" if resource_type == GROUP else f"{scope}/providers/{resource_type}"
                try:
                    self.remember(await self.list(path, api_version), api_version)
                except CloudError:
                    continue  # Single reads take over, and report what matters.

    async def _once(self, key: Any, read: Callable[[], Awaitable[_T]]) -> _T:
        if self.fresh:
            return await read()
        if key not in self._answers:
            self._answers[key] = asyncio.ensure_future(read())
        answer: _T = await self._answers[key]
        return answer
