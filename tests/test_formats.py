"""What a release stored opens, whole, in every later one. Each folder of tests/formats is one release's files."""

import shutil
from pathlib import Path

import pytest

from aksctl.api import Client, StackFile
from aksctl_sandbox import Sandbox
from tests.world import actions, succeeded


@pytest.mark.parametrize("release", sorted((Path(__file__).parent / "formats").iterdir()), ids=lambda path: path.name)
def test_a_stack_goes_on_from_stored_files(release, tmp_path):
    home = Path(shutil.copytree(release, tmp_path / "home"))
    (home / "records").rename(home / ".aksctl")
    stack = StackFile(home / "stack.yaml")
    with Sandbox.open(home / "sandbox") as azure:
        client = Client(sandbox=azure)
        assert actions(client.plan(stack)) == []
        assert actions(succeeded(client.apply(plan=home / "plan.json"))) == [("update", "clusters.shop.pools.system")]
        assert len(succeeded(client.destroy(stack)).changes) == 8
        assert azure.request("GET", f"/subscriptions/{azure.subscription_id}/resourcegroups").json()["value"] == []
