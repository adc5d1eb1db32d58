"""The cluster's `forceUpgrade` override, which bypasses disruption budgets and outlives the run that set it."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from aksctl.kinds.aks import is_spot
from aksctl.model.desired import Desired
from aksctl.model.documents import Json, prop, text, with_value
from aksctl.model.step import Difference, Review, Situation, Task

_SETTINGS = ("upgradeSettings", "overrideSettings")
FORCE = ("properties", *_SETTINGS, "forceUpgrade")
_LASTS = timedelta(days=1)
"""Azure reads the end only when an upgrade starts. It is short in case the run is killed and never repeated."""


def is_active(cluster: Json | None) -> bool:
    if prop(cluster, *_SETTINGS, "forceUpgrade") is not True:
        return False
    try:
        until = datetime.fromisoformat(text(prop(cluster, *_SETTINGS, "until")))
    except ValueError:
        return True
    return until.replace(tzinfo=until.tzinfo or UTC) > datetime.now(UTC)


def with_end(body: Json, task: Task) -> Json:
    """Give an override that this run sets the end that Azure requires."""
    if not any(one.path == FORCE and one.after is True for one in task.differences):
        return body
    until = (datetime.now(UTC) + _LASTS).strftime("%Y-%m-%dT%H:%M:%SZ")
    return with_value(body, ("properties", *_SETTINGS, "until"), until)


def clearing(target: Desired | None) -> Task:
    return Task("update", (Difference(FORCE, True, False),), note="disruption budgets hold again", target=target)


def is_override(task: Task) -> bool:
    return [one.path for one in task.differences] == [FORCE] and bool(task.note)


def around_drains(situation: Situation, review: Review, cluster: Json | None, target: Desired | None) -> Review:
    """Set the override before tasks that drain and clear it after them, or refuse to run under someone else's."""
    rolls = [task for task in review.tasks if task.action in ("upgrade", "repair")]
    active = is_active(cluster)
    if not situation.options.ignore_disruption_budgets:
        if not (active and any(task.action == "upgrade" for task in rolls)):
            return review
        refusal = situation.finding(
            "error",
            "disruption-budgets",
            f"forceUpgrade is on until {prop(cluster, *_SETTINGS, 'until')}, "
            "so this upgrade would ignore disruption budgets.",
            "Pass --ignore-disruption-budgets, which also clears it, or turn it off first.",
        )
        return replace(review, findings=(*review.findings, refusal))
    tasks = list(review.tasks)
    if rolls and not active and not is_spot(situation.live):
        setting = Difference(FORCE, False, True, "bypasses disruption budgets")
        if target is None and rolls[0].action == "repair":
            tasks[tasks.index(rolls[0])] = replace(rolls[0], differences=(*rolls[0].differences, setting))
        else:
            tasks.insert(tasks.index(rolls[0]), Task("update", (setting,), note="for this upgrade", target=target))
        active = True
    return replace(review, tasks=(*tasks, clearing(target))) if active else review
