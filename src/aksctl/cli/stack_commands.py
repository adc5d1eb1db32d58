"""The commands that work on a stack file."""

from pathlib import Path
from typing import Annotated

import typer

from aksctl.api import Options
from aksctl.api.schema import stack_schema
from aksctl.cli import options as flag
from aksctl.cli.options import Format, Unmanage
from aksctl.cli.outcome import Invocation
from aksctl.cli.terminal import console, line, print_json

app = typer.Typer()


@app.command(epilog="Example: aksctl plan -f stack.yaml -p env=prod --prune")
def plan(
    files: flag.Files = None,
    parameters: flag.Parameters = None,
    stack: flag.StackName = None,
    group: flag.TemplateGroup = None,
    location: flag.Location = None,
    check: Annotated[bool, typer.Option("--check", help="Exit 4 if there are changes.")] = False,
    out: Annotated[Path | None, typer.Option("--out", metavar="PLAN", help="Save the plan for apply --plan.")] = None,
    prune: flag.Prune = False,
    on_unmanage: flag.OnUnmanage = None,
    replace_pools: flag.ReplacePools = False,
    change_address_space: flag.ChangeAddressSpace = False,
    overwrite_drift: flag.OverwriteDrift = False,
    ignore_disruption_budgets: flag.IgnoreBudgets = False,
    check_cluster: flag.CheckCluster = False,
    require_checks: flag.RequireChecks = False,
    only: flag.Only = None,
    output: flag.Output = Format.TEXT,
    sandbox: flag.Sandbox = False,
    cloud: flag.Cloud = None,
    subscription: flag.Subscription = None,
) -> None:
    """Show what would change, field by field. It only reads."""
    options = Options(
        prune=prune or on_unmanage is Unmanage.DELETE,
        detach=on_unmanage is Unmanage.DETACH,
        replace_pools=replace_pools,
        change_address_space=change_address_space,
        overwrite_drift=overwrite_drift,
        ignore_disruption_budgets=ignore_disruption_budgets,
        check_cluster=check_cluster,
        require_checks=require_checks,
        only=tuple(only or ()),
    )
    invocation = Invocation(sandbox, cloud, subscription, output, only_plan=True)
    invocation.run(
        lambda client: client.plan(flag.stack_file(files, parameters, stack, group, location), options, out=out),
        check=check,
    )


@app.command(epilog="Example: aksctl apply -f stack.yaml -f prod.yaml --yes")
def apply(
    files: flag.Files = None,
    parameters: flag.Parameters = None,
    stack: flag.StackName = None,
    group: flag.TemplateGroup = None,
    location: flag.Location = None,
    yes: flag.Yes = False,
    saved: Annotated[
        Path | None, typer.Option("--plan", metavar="PLAN", help="Do no more than this saved plan.")
    ] = None,
    prune: flag.Prune = False,
    on_unmanage: flag.OnUnmanage = None,
    replace_pools: flag.ReplacePools = False,
    change_address_space: flag.ChangeAddressSpace = False,
    overwrite_drift: flag.OverwriteDrift = False,
    ignore_disruption_budgets: flag.IgnoreBudgets = False,
    check_cluster: flag.CheckCluster = False,
    require_checks: flag.RequireChecks = False,
    only: flag.Only = None,
    parallel: flag.Parallel = Options.parallel,
    timeout: flag.Timeout = None,
    output: flag.Output = Format.TEXT,
    sandbox: flag.Sandbox = False,
    cloud: flag.Cloud = None,
    subscription: flag.Subscription = None,
) -> None:
    """Plan, ask, and carry it out."""
    options = Options(
        prune=prune or on_unmanage is Unmanage.DELETE,
        detach=on_unmanage is Unmanage.DETACH,
        replace_pools=replace_pools,
        change_address_space=change_address_space,
        overwrite_drift=overwrite_drift,
        ignore_disruption_budgets=ignore_disruption_budgets,
        check_cluster=check_cluster,
        require_checks=require_checks,
        only=tuple(only or ()),
        parallel=parallel,
        timeout=timeout,
    )
    Invocation(sandbox, cloud, subscription, output, yes).run(
        lambda client: client.apply(
            flag.stack_file(files, parameters, stack, group, location) if files or parameters else None,
            options,
            plan=saved,
        )
    )


@app.command(epilog="Example: aksctl destroy -f stack.yaml -p env=dev")
def destroy(
    files: flag.Files = None,
    parameters: flag.Parameters = None,
    stack: flag.StackName = None,
    group: flag.TemplateGroup = None,
    location: flag.Location = None,
    yes: flag.Yes = False,
    on_unmanage: flag.OnUnmanage = None,
    ignore_disruption_budgets: flag.IgnoreBudgets = False,
    parallel: flag.Parallel = Options.parallel,
    timeout: flag.Timeout = None,
    output: flag.Output = Format.TEXT,
    sandbox: flag.Sandbox = False,
    cloud: flag.Cloud = None,
    subscription: flag.Subscription = None,
) -> None:
    """Delete what the stack owns."""
    options = Options(
        detach=on_unmanage is Unmanage.DETACH,
        ignore_disruption_budgets=ignore_disruption_budgets,
        parallel=parallel,
        timeout=timeout,
    )
    invocation = Invocation(sandbox, cloud, subscription, output, yes)
    invocation.run(lambda client: client.destroy(flag.stack_file(files, parameters, stack, group, location), options))


@app.command(epilog="Example: aksctl adopt -f stack.yaml --only clusters.shop")
def adopt(
    files: flag.Files = None,
    parameters: flag.Parameters = None,
    stack: flag.StackName = None,
    group: flag.TemplateGroup = None,
    location: flag.Location = None,
    yes: flag.Yes = False,
    native: Annotated[
        str | None,
        typer.Option("--deployment-stack", metavar="NAME", help="Take over what this stack of Azure's manages."),
    ] = None,
    only: flag.Only = None,
    timeout: flag.Timeout = None,
    output: flag.Output = Format.TEXT,
    sandbox: flag.Sandbox = False,
    cloud: flag.Cloud = None,
    subscription: flag.Subscription = None,
) -> None:
    """Take ownership of declared resources that exist."""
    options = Options(only=tuple(only or ()), timeout=timeout)
    invocation = Invocation(sandbox, cloud, subscription, output, yes)
    invocation.run(
        lambda client: client.adopt(
            flag.stack_file(files, parameters, stack, group, location), options, deployment_stack=native
        )
    )


@app.command(epilog="Example: aksctl detach -f stack.yaml networks.main")
def detach(
    resource: Annotated[str, typer.Argument(metavar="ID", help="The resource's id, or its key in the stack.")],
    files: flag.Files = None,
    parameters: flag.Parameters = None,
    stack: flag.StackName = None,
    group: flag.TemplateGroup = None,
    location: flag.Location = None,
    yes: Annotated[bool, typer.Option("-y", "--yes", hidden=True)] = False,
    output: flag.Output = Format.TEXT,
    sandbox: flag.Sandbox = False,
    cloud: flag.Cloud = None,
    subscription: flag.Subscription = None,
) -> None:
    """Give up ownership of a resource. Azure is not touched."""
    with Invocation(sandbox, cloud, subscription, output).client() as client:
        detached = client.detach(flag.stack_file(files, parameters, stack, group, location), resource)
    if output is Format.JSON:
        print_json({"detached": detached})
        return
    for resource_id in detached:
        console().print(line(f"Detached {resource_id}"))


@app.command(epilog="Example: aksctl schema > aksctl.schema.json")
def schema() -> None:
    """Print the stack file's JSON Schema, for editors."""
    print_json(stack_schema())
