"""Management locks that the stack itself declares."""

from aksctl.kinds.base import Kind
from aksctl.model import ids


class Lock(Kind):
    type = "Microsoft.Authorization/locks"
    api_version = "2016-09-01"
    tags_path = None
    deleted_first = True

    def guarded_scope(self, resource_id: str) -> str:
        parsed = ids.ResourceId.parse(resource_id)
        return parsed.parent if parsed else ""
