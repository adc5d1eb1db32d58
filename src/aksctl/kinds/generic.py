"""Any resource type that has no kind of its own."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from aksctl.cloud.errors import CloudError
from aksctl.kinds.base import Kind
from aksctl.kinds.compare import applied, declared_before, same
from aksctl.kinds.patience import MINUTE, Patience
from aksctl.model.desired import Desired
from aksctl.model.documents import Json, Path, get, leaves, listed, merged, text, with_value
from aksctl.model.step import Difference, Situation, Step, Task

_NO_PATCH = Patience("a whole write in place of the PATCH", MINUTE, first_pause=0)


class Generic(Kind):
    api_version = ""

    def __init__(self, resource_type: str) -> None:
        self.type = resource_type
        self.parent_type = resource_type.rpartition("/")[0] if resource_type.count("/") > 1 else ""
        # Every scope has this child, so it is no sign that anyone needs the scope.
        self.keeps_its_holder = resource_type.lower() != "microsoft.resources/tags"

    def marker_path(self, desired: Desired) -> Path | None:
        # Only a resource with a location takes tags. Children and policy assignments may have one and take none.
        body = merged(desired.on_create, desired.body)
        is_plain = not self.parent_type and not self.type.lower().startswith("microsoft.authorization/")
        return super().marker_path(desired) if get(body, "location") and (is_plain or get(body, "tags")) else None

    def differences(self, situation: Situation) -> list[Difference]:
        situation = _with_others_items(situation)
        found = super().differences(situation)
        return found + [one for one in _recased(situation) if one.path not in {other.path for other in found}]

    def step(self, situation: Situation, task: Task) -> Step:
        # A PATCH sends back none of the fields that may be read-only. Not every provider's PATCH removes a tag.
        sets_tags = task.action == "update" and all(
            one.path[0] == "tags" and one.after is not None for one in task.differences
        )
        if sets_tags and _NO_PATCH.reason not in situation.refused_for:
            return self.tags_step(situation, task)
        return super().step(situation, task)

    def patience(self, error: CloudError, situation: Situation, step: Step) -> Patience | None:
        if step.request.method == "PATCH" and error.is_unanswerable:
            return _NO_PATCH
        return super().patience(error, situation, step)

    def update_body(self, situation: Situation, task: Task) -> Json:
        # The whole declaration goes along, as in a template: an unknown type may need fields that it never echoes.
        return applied(
            merged(self.echo(situation.live or {}), _with_others_items(situation).desired.body), task.differences
        )


def _with_others_items(situation: Situation) -> Situation:
    """A list of named items, such as routes or rules, is shared: what the stack never declared stays."""
    body = situation.desired.body
    for path, declared in leaves(body):
        if isinstance(declared, list) and all(map(_name_of, declared)):
            ours = {
                _name_of(item) for items in (declared, *declared_before(situation, *path)) for item in listed(items)
            }
            others = [item for item in listed(get(situation.live, *path)) if _name_of(item) not in ("", *ours)]
            body = with_value(body, path, [*declared, *others])
    return replace(situation, desired=replace(situation.desired, body=body))


def _name_of(item: Any) -> str:
    return text(get(item, "name") or get(item, "objectId")).lower()


def _recased(situation: Situation) -> Iterator[Difference]:
    """Any field of an unknown type may be an enum, so case counts only when the user has just changed it."""
    written = situation.entry.written if situation.entry else {}
    for path, declared in leaves(situation.desired.body):
        live = get(situation.live, *path)
        if isinstance(declared, str) and not declared.startswith("/") and path != ("location",) and live != declared:
            difference = Difference(path, live, declared)
            if (
                declared_before(situation, *path)[:1] == [live]
                and same(declared, live)
                and difference.name not in written
            ):
                yield difference
