"""Node pools, matched by name and written at their own address."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from aksctl.kinds import aks, override, pool_replacement
from aksctl.kinds.base import in_place
from aksctl.kinds.catalogue import offers_around
from aksctl.kinds.cluster import Cluster
from aksctl.kinds.compare import declared_before, dropped_entries
from aksctl.kinds.pool_body import (
    NODE_IMAGE,
    TAINTS,
    echo_pool,
    new_pool,
    node_image_request,
    node_image_task,
    pool_defaults,
    taints_of,
)
from aksctl.kinds.pool_scaling import scaling_findings, with_scaling_rules
from aksctl.kinds.reader import Reader
from aksctl.kinds.upgrade import POOL_VERSION, roll_task, wanted_version
from aksctl.model import ids
from aksctl.model.desired import Desired
from aksctl.model.documents import (
    Json,
    get,
    is_broken,
    is_busy,
    is_word,
    listed,
    merged,
    prop,
    state_of,
    text,
    with_value,
)
from aksctl.model.report import Finding
from aksctl.model.step import Decision, Difference, Refuse, Review, Situation, Step, Task
from aksctl.model.versions import Version

_REIMAGES = "reimages its nodes"


class Pool(aks.AksKind):
    type = ids.POOL
    model = "AgentPool"
    parent_type = ids.CLUSTER
    listed_as = "agentPoolProfiles"
    create_only = (
        *("vmSize", "osType", "type", "osDiskType", "osDiskSizeGB", "kubeletDiskType", "maxPods", "availabilityZones"),
        *("scaleSetPriority", "scaleSetEvictionPolicy", "spotMaxPrice", "vnetSubnetID", "podSubnetID", "hostGroupID"),
        *("enableNodePublicIP", "enableEncryptionAtHost", "enableUltraSSD", "kubeletConfig", "linuxOSConfig"),
        *("gpuInstanceProfile", "proximityPlacementGroupID"),
    )
    disruptive: ClassVar[Mapping[str, str]] = dict.fromkeys(
        (
            *("enableFIPS", "osSKU", "securityProfile.enableVTPM", "securityProfile.enableSecureBoot"),
            *("localDNSProfile", "artifactStreamingProfile", "capacityReservationGroupID", "nodeImageVersion"),
        ),
        _REIMAGES,
    )
    unechoed: ClassVar[Mapping[str, Any]] = {
        "scaleSetPriority": "Regular",
        "scaleSetEvictionPolicy": "Delete",
        "spotMaxPrice": -1,
        "scaleDownMode": "Delete",
        "workloadRuntime": "OCIContainer",
    }
    tags_path = ("properties", "tags")
    guards_create = True
    goes_with_parent = True
    holds_what_it_uses = True

    def find_in(self, parent: Json | None, name: str) -> Json | None:
        return aks.pool_named(parent, name)

    def server_id(self, live: Json | None) -> str:
        return ""  # A pool read through its cluster has none.

    async def gather(self, reader: Reader, situation: Situation) -> Json:
        facts: Json = {}
        stand_in = aks.pool_named(situation.parent, pool_replacement.stand_in_name(ids.name_of(situation.id)))
        if pool_replacement.is_our_stand_in(stand_in, situation):
            facts["standIn"] = stand_in
        wanted, control_plane = wanted_version(situation.desired), aks.cluster_version(situation.parent)
        if (
            reader.fresh
            and wanted
            and _target_version(situation) == control_plane != wanted
            and not self.busy(situation)
        ):
            patches = [
                one.version for one in await offers_around(reader, situation.parent) if wanted.accepts(one.version)
            ]
            facts["aliasMeans"] = patches[-1] if patches else None
        if situation.live and situation.desired.wishes.get("nodeImage"):
            profile = await reader.get(f"{situation.id}/upgradeProfiles/default", self.api_version)
            facts["latestImage"] = text(prop(profile, "latestNodeImageVersion"))
        return facts

    def busy(self, situation: Situation) -> str:
        stand_in = situation.facts.get("standIn")
        return super().busy(situation) or (f"the stand-in pool ({state_of(stand_in)})" if is_busy(stand_in) else "")

    def differences(self, situation: Situation) -> list[Difference]:
        found = [
            one
            for one in super().differences(situation)
            if one.path not in (POOL_VERSION, TAINTS)
            and (one.name, one.after) != ("osDiskSizeGB", 0)  # 0 is "default".
        ]
        found += [*dropped_entries(situation, "properties", "nodeLabels"), *_taint_differences(situation)]
        return with_scaling_rules(situation, found)

    def disruption(self, difference: Difference) -> str:
        stops = difference.name == "powerState.code" and is_word(difference.after, "Stopped")
        return "stops its nodes" if stops else super().disruption(difference)

    def review(self, situation: Situation) -> Review:
        differences = self.differences(situation)
        fixed = [one for one in differences if self.is_create_only(one)] if situation.live else []
        findings = [*scaling_findings(situation, differences), *_version_findings(situation)]
        if fixed or situation.facts.get("standIn"):
            tasks = (self._replace_task(situation, differences),)
            review = Review(tasks, (*findings, *self._replacement_refusals(situation, fixed)))
        elif situation.live is None:
            review = Review((self.create_task(self._with_defaults(situation)),), tuple(findings))
        else:
            review = Review((*in_place(situation, differences), *self._upgrade_tasks(situation)), tuple(findings))
            if review.tasks or "upgraded" in situation.done:
                review = override.around_drains(situation, review, situation.parent, _cluster_of(situation))
        if review.tasks and aks.is_stopped(situation.parent):
            return replace(review, findings=(*review.findings, aks.stopped_refusal(situation)))
        return review

    def _with_defaults(self, situation: Situation) -> Situation:
        # A pool that is made with its cluster may have been chosen as its system pool.
        planned = aks.pool_named(situation.parent, ids.name_of(situation.id))
        defaults = with_value(pool_defaults(situation), ("properties", "mode"), prop(planned, "mode") or "User")
        return replace(situation, desired=replace(situation.desired, on_create=defaults))

    def _upgrade_tasks(self, situation: Situation) -> list[Task]:
        running, target = _running_version(situation), _target_version(situation)
        if running and target and target.is_above(running):
            return [roll_task(situation.live, running, target)]
        latest = situation.facts.get("latestImage")
        if situation.desired.wishes.get("nodeImage") and "upgraded" not in situation.done:
            return [] if latest == get(situation.live, *NODE_IMAGE) else [node_image_task(situation.live, latest)]
        return []

    def _replace_task(self, situation: Situation, differences: list[Difference]) -> Task:
        stand_in = pool_replacement.stand_in_name(ids.name_of(situation.id))
        if situation.live is None:
            return Task("replace", disruption=f"moves its pods off {stand_in}", note="goes on where it stopped")
        versions = [
            one for task in self._upgrade_tasks(situation) for one in task.differences if one.path == POOL_VERSION
        ]
        return Task(
            "replace",
            tuple(replace(one, disruption="") for one in (*differences, *versions)),
            disruption=f"drains {aks.nodes_text(aks.node_count(situation.live))}, then the stand-in's",
            note=f"through the stand-in pool {stand_in}",
        )

    def _replacement_refusals(self, situation: Situation, fixed: list[Difference]) -> Iterator[Finding]:
        names = ", ".join(f"{one.name} ({one.shown().before} to {one.shown().after})" for one in fixed)
        stand_in = pool_replacement.stand_in_name(ids.name_of(situation.id))
        if not situation.options.replace_pools:
            message = (
                f"Changing {names} takes a new pool."
                if fixed
                else f"Its replacement stopped midway: {stand_in} remains."
            )
            yield situation.finding("error", "replace", message, "Pass --replace-pools; capacity never drops.")
        if fixed and not situation.owned:
            message = "Replacing the pool deletes it, and the stack does not own it."
            yield situation.finding("error", "ownership", message, "Run `aksctl adopt` first.")
        if aks.pool_named(situation.parent, stand_in) and not situation.facts.get("standIn"):
            message = f"The stand-in's name, {stand_in}, is taken by a pool that this stack did not make."
            yield situation.finding("error", "replace", message, "Rename the pool in the file instead, with --prune.")
        if fixed and aks.is_stopped(situation.live):
            yield situation.finding(
                "error", "stopped", "The pool is stopped, so its size is unknown.", "Start it first."
            )

    def expected(self, situation: Situation, tasks: tuple[Task, ...]) -> Json:
        return super().expected(situation if situation.live else self._with_defaults(situation), tasks)

    def covers(self, situation: Situation) -> list[str]:
        return [pool_replacement.stand_in_id(situation)] if situation.facts.get("standIn") else []

    def follows(self, situation: Situation, siblings: Iterable[Situation]) -> list[str]:
        if not aks.is_system(situation.live) or aks.is_system(merged(situation.live, situation.desired.body)):
            return []
        return [sibling.desired.key for sibling in siblings if aks.is_system(sibling.desired.body)]

    def step(self, situation: Situation, task: Task) -> Step:
        if task.target:
            cluster = Situation(desired=task.target, id=task.target.id, live=situation.parent)
            return replace(Cluster().step(cluster, replace(task, target=None)), task=task)
        if task.action == "replace":
            return self._replacement_step(situation, task)
        if task.action == "upgrade" and task.differences[0].path == NODE_IMAGE:
            return Step(task, node_image_request(situation.id, self.version(situation.desired)), pays="upgraded")
        return replace(super().step(situation, task), pays="upgraded" if task.action in ("upgrade", "repair") else "")

    def _replacement_step(self, situation: Situation, task: Task) -> Step:
        stand_in = pool_replacement.stand_in_of(situation)
        outdated = situation.live is not None and any(map(self.is_create_only, task.differences))

        def stage(note: str) -> Task:
            return replace(task, note=note)

        if stand_in.live is None:
            body = pool_replacement.successor(situation, situation.live or {}, task.differences, stands_in=True)
            return self.create_step(stand_in, stage("bringing up the stand-in"), body)
        if situation.live is None:
            differences = tuple(self.differences(replace(situation, live=stand_in.live, entry=None)))
            body = pool_replacement.successor(situation, stand_in.live, differences, stands_in=False)
            return self.create_step(situation, stage("bringing the pool back under its own name"), body)
        if not outdated and is_broken(situation.live):
            return Step(stage("repairing the new pool"), self.put(situation, self.update_body(situation, task)))
        if not outdated or any(map(self.is_create_only, self.differences(stand_in))):
            return self.delete_step(stand_in, stage("draining and deleting the stand-in"))
        if is_broken(stand_in.live):
            mend = Task("repair", tuple(self.differences(stand_in)))
            return Step(stage("repairing the stand-in"), self.put(stand_in, self.update_body(stand_in, mend)))
        return self.delete_step(situation, stage("draining and deleting the old pool"))

    def create_body(self, situation: Situation) -> Json:
        version, control_plane = _target_version(situation), aks.cluster_version(situation.parent)
        if not prop(situation.desired.body, POOL_VERSION[-1]) and not (
            version and control_plane and version.accepts(control_plane)
        ):
            version = control_plane
        return with_value(new_pool(situation), POOL_VERSION, str(version) if version else None)

    def echo(self, live: Json) -> Json:
        return echo_pool(live)

    def tidy(self, situation: Situation) -> Step | None:
        if situation.options.ignore_disruption_budgets and override.is_active(situation.parent):
            return self.step(situation, override.clearing(_cluster_of(situation)))
        return None

    def cause_of_failure(self, situation: Situation) -> Any:
        return prop(situation.facts.get("standIn"), "status", "provisioningError") or super().cause_of_failure(
            situation
        )

    def decide_delete(self, situation: Situation) -> Decision:
        decision = super().decide_delete(situation)
        others = [
            pool for pool in aks.pools_of(situation.parent) if not is_word(pool["name"], ids.name_of(situation.id))
        ]
        healthy = any(aks.is_system(pool) and is_word(state_of(pool), "Succeeded") for pool in others)
        if isinstance(decision, Step) and aks.is_system(situation.live) and not healthy:
            message = "It is the cluster's last healthy System pool."
            return Refuse(
                situation.finding("error", "system-pool", message, "Add or repair another System pool first.")
            )
        return decision

    def delete_step(self, situation: Situation, task: Task) -> Step:
        step = super().delete_step(situation, task)
        if situation.options.ignore_disruption_budgets:
            return replace(step, request=replace(step.request, query={"ignore-pod-disruption-budget": "true"}))
        return step

    def footprint(self, situation: Situation) -> list[str]:
        return [aks.node_group_id(situation.parent)]

    def review_delete(self, situation: Situation, going: Collection[str]) -> Review:
        task = Task("delete", disruption=f"drains and deletes {aks.nodes_text(aks.node_count(situation.live))}")
        return Review((task,), (aks.stopped_refusal(situation),) if aks.is_stopped(situation.parent) else ())


def _cluster_of(situation: Situation) -> Desired:
    return Desired(situation.desired.parent or "", ids.CLUSTER, ids.parent_of(situation.id))


def _running_version(situation: Situation) -> Version | None:
    """In a plan, the cluster's own upgrade may already have moved the pool."""
    own = aks.pool_version(situation.live)
    moved = aks.pool_version(aks.pool_named(situation.parent, ids.name_of(situation.id)))
    return moved if own and moved and moved.is_above(own) else own


def _target_version(situation: Situation) -> Version | None:
    """What the pool should move to. None while it runs what is declared."""
    wanted, control_plane = wanted_version(situation.desired), aks.cluster_version(situation.parent)
    running = _running_version(situation) if situation.live else None
    if wanted is None or (running and wanted.accepts(running)):
        return None
    if control_plane and wanted.is_above(control_plane) and not prop(situation.desired.body, POOL_VERSION[-1]):
        return None  # It follows the control plane, which is not moving in this run.
    # An alias means the newest patch, so it is sent only when the control plane is known to run that.
    if control_plane and wanted.accepts(control_plane) and situation.facts.get("aliasMeans") != control_plane:
        return control_plane
    return wanted


def _version_findings(situation: Situation) -> Iterator[Finding]:
    wanted, control_plane = wanted_version(situation.desired), aks.cluster_version(situation.parent)
    running, pinned = _running_version(situation), prop(situation.desired.body, POOL_VERSION[-1])
    if wanted and running and running.is_above(wanted):
        message = f"The pool runs {running}, newer than the declared {wanted}. It is never downgraded."
        yield situation.finding("warning", "version", message, f"Declare {running.alias}.")
    elif pinned and wanted and control_plane and wanted.is_above(control_plane):
        message = f"A pool cannot run {wanted}, above its control plane's {control_plane}."
        yield situation.finding("error", "version-skew", message, "Raise the cluster's kubernetesVersion too.")
    elif pinned and wanted and control_plane and situation.live is None and control_plane.minor - wanted.minor > 3:
        message = f"A pool cannot run {wanted}, more than 3 minors below its control plane's {control_plane}."
        yield situation.finding("error", "version-skew", message, "Pin it to a newer version.")
    elif pinned and wanted and control_plane and control_plane.is_above(wanted):
        yield situation.finding("note", "version", f"Held back at {wanted}; the control plane is at {control_plane}.")


def _taint_differences(situation: Situation) -> list[Difference]:
    """Taints are shared with AKS and other people, so only those that the stack declares or declared are touched."""

    def name(taint: Any) -> tuple[str, str]:
        key_and_value, _, effect = str(taint).rpartition(":")
        return key_and_value.partition("=")[0], effect

    declared, live = taints_of(situation.desired.body), taints_of(situation.live)
    dropped = {taint for earlier in declared_before(situation, *TAINTS) for taint in listed(earlier)}
    replaced = set(map(name, declared))
    wanted = [taint for taint in live if taint in declared or (taint not in dropped and name(taint) not in replaced)]
    wanted += [taint for taint in declared if taint not in live]
    evicts = any(name(taint)[1] == "NoExecute" for taint in wanted if taint not in live)
    return [] if wanted == live else [Difference(TAINTS, live, wanted, "evicts pods that do not tolerate it" * evicts)]
