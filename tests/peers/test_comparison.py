"""The comparison of requests notices each kind of difference."""

from dataclasses import replace

import pytest

from aksctl_sandbox import LogEntry
from tests.peers.comparison import Match, Reason, differences, judge
from tests.peers.lifecycle import CLUSTER

POOL = {"count": 3, "maxPods": 30}
WRITE = LogEntry(
    0, "PUT", f"{CLUSTER}/agentPools/system", {"api-version": "1"}, {}, {"properties": POOL}, 200, None, False
)
LIVE = {"properties": {"agentPoolProfiles": [{"name": "system", "osSKU": "Ubuntu"} | POOL]}}


def complaints(ours, *reasons):
    return judge("az", differences("scale", ours, [WRITE], LIVE), list(reasons))


def with_fields(**fields):
    return [replace(WRITE, body={"properties": POOL | fields})]


@pytest.mark.parametrize(
    ("ours", "name"),
    [
        ([replace(WRITE, method="PATCH")], "requests"),
        ([WRITE, WRITE], "requests"),
        (
            [replace(WRITE, path=CLUSTER, body={"properties": {"agentPoolProfiles": [{"name": "system"} | POOL]}})],
            "requests",
        ),
        ([replace(WRITE, query={"api-version": "2"})], "pool:system query api-version"),
        ([replace(WRITE, headers={"if-match": "1"})], "pool:system header if-match"),
        ([replace(WRITE, body={"properties": {"count": 3}})], "pool:system.properties.maxPods"),
        (with_fields(count=4), "pool:system.properties.count"),
        (with_fields(tags=None), "pool:system.properties.tags"),
    ],
)
def test_a_difference_without_a_reason_is_named(ours, name):
    [complaint] = complaints(ours)
    assert complaint.startswith(f"scale: {name}: ")


def test_a_reason_covers_only_its_own_values_and_step():
    echo = Reason("", ("az",), ("scale",), {"*.osSKU": (Match.LIVE, Match.ABSENT)})
    assert complaints(with_fields(osSKU="Ubuntu"), echo) == []
    assert "AzureLinux" in complaints(with_fields(osSKU="AzureLinux"), echo)[0]
    assert "Ubuntu" in complaints(with_fields(osSKU="Ubuntu"), replace(echo, steps=("upgrade",)))[0]
    assert complaints([WRITE], echo)[0].startswith("no longer differs")
