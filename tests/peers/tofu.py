"""OpenTofu in a lab, with the providers that were installed beside it."""

import json
import shutil

from tests.peers.lab import HERE, PEERS, Lab


class Tofu:
    def __init__(self, lab: Lab, configuration: str) -> None:
        self.lab = lab
        lab.use("tofu")
        shutil.copy(HERE / "clients" / configuration, lab.work)
        # Overrides need no `tofu init`, which would look the providers up in a registry.
        overrides = "".join(
            f'    "hashicorp/{folder.parent.parent.name}" = "{folder}"\n'
            for folder in PEERS.glob("tofu/plugins/*/hashicorp/*/*/*")
        )
        settings = f"provider_installation {{\n  dev_overrides {{\n{overrides}  }}\n}}\n"
        (lab.directory / "home/.tofurc").write_text(settings)

    def set(self, **variables) -> None:
        (self.lab.work / "terraform.tfvars.json").write_text(json.dumps(variables))

    def apply(self) -> None:
        self.lab.run("tofu apply -no-color -auto-approve")

    def destroy(self) -> None:
        self.lab.run("tofu destroy -no-color -auto-approve")

    def assert_no_change(self) -> None:
        self.lab.run("tofu plan -no-color -detailed-exitcode")

    def plan(self):
        return self.lab.json("tofu plan -no-color -out plan >&2; tofu show -json plan")
