"""The commands that work on a cluster, with or without a stack file."""

import os
from pathlib import Path
from typing import Annotated

import typer

from aksctl.api import Client, InputError, Options, Report
from aksctl.cli import cluster_view
from aksctl.cli import options as flag
from aksctl.cli.options import Format
from aksctl.cli.outcome import Invocation
from aksctl.cli.terminal import console, line, print_json

app = typer.Typer()


@app.command(epilog="Example: aksctl scale -g shop-prod -n shop --pool work --count 5")
def scale(
    pool: Annotated[str, typer.Option("--pool", metavar="POOL", help="The pool's name.")],
    group: flag.Group = None,
    name: flag.Name = None,
    count: Annotated[int | None, typer.Option("--count", metavar="N", help="The number of nodes.")] = None,
    minimum: Annotated[int | None, typer.Option("--min", metavar="N", help="The autoscaler's lower bound.")] = None,
    maximum: Annotated[int | None, typer.Option("--max", metavar="N", help="The autoscaler's upper bound.")] = None,
    yes: flag.Yes = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the plan.")] = False,
    check_cluster: flag.CheckCluster = False,
    require_checks: flag.RequireChecks = False,
    timeout: flag.Timeout = None,
    output: flag.Output = Format.TEXT,
    sandbox: flag.Sandbox = False,
    cloud: flag.Cloud = None,
    subscription: flag.Subscription = None,
) -> None:
    """Change the size of one pool of any cluster."""
    options = Options(check_cluster=check_cluster, require_checks=require_checks, timeout=timeout)
    Invocation(sandbox, cloud, subscription, output, yes, only_plan=dry_run).run(
        lambda client: client.scale(
            flag.cluster(group, name), pool, count=count, min_count=minimum, max_count=maximum, options=options
        )
    )


@app.command(epilog="Example: aksctl upgrade -g shop-prod -n shop --to 1.37 --dry-run")
def upgrade(
    group: flag.Group = None,
    name: flag.Name = None,
    to: Annotated[str | None, typer.Option("--to", metavar="VERSION", help="A minor or a patch.")] = None,
    control_plane_only: Annotated[bool, typer.Option("--control-plane-only", help="Leave the pools.")] = False,
    node_image_only: Annotated[bool, typer.Option("--node-image-only", help="Only refresh the nodes' image.")] = False,
    yes: flag.Yes = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the plan.")] = False,
    ignore_disruption_budgets: flag.IgnoreBudgets = False,
    check_cluster: flag.CheckCluster = False,
    require_checks: flag.RequireChecks = False,
    timeout: flag.Timeout = None,
    output: flag.Output = Format.TEXT,
    sandbox: flag.Sandbox = False,
    cloud: flag.Cloud = None,
    subscription: flag.Subscription = None,
) -> None:
    """Upgrade any cluster, across any number of minors."""
    options = Options(
        ignore_disruption_budgets=ignore_disruption_budgets,
        check_cluster=check_cluster,
        require_checks=require_checks,
        timeout=timeout,
    )
    Invocation(sandbox, cloud, subscription, output, yes, only_plan=dry_run).run(
        lambda client: client.upgrade(
            flag.cluster(group, name),
            to,
            control_plane_only=control_plane_only,
            node_image_only=node_image_only,
            options=options,
        )
    )


@app.command("start", help="Start a stopped cluster.", epilog="Example: aksctl start -g shop-dev -n shop")
@app.command("stop", help="Stop a cluster and its nodes.", epilog="Example: aksctl stop -f stack.yaml")
def set_power(
    context: typer.Context,
    group: flag.Group = None,
    name: flag.Name = None,
    files: flag.Files = None,
    parameters: flag.Parameters = None,
    yes: flag.Yes = False,
    timeout: flag.Timeout = None,
    output: flag.Output = Format.TEXT,
    sandbox: flag.Sandbox = False,
    cloud: flag.Cloud = None,
    subscription: flag.Subscription = None,
) -> None:
    command = Client.start if context.info_name == "start" else Client.stop
    Invocation(sandbox, cloud, subscription, output, yes).run(
        lambda client: command(client, flag.target(group, name, files, parameters), Options(timeout=timeout))
    )


@app.command(epilog="Example: aksctl rotate-secret -g shop-prod -n shop --secret-env NEW_SECRET")
def rotate_secret(
    group: flag.Group = None,
    name: flag.Name = None,
    files: flag.Files = None,
    parameters: flag.Parameters = None,
    stack: flag.StackName = None,
    variable: Annotated[
        str | None, typer.Option("--secret-env", metavar="NAME", help="The variable that holds it. Default: mint one.")
    ] = None,
    yes: flag.Yes = False,
    timeout: flag.Timeout = None,
    output: flag.Output = Format.TEXT,
    sandbox: flag.Sandbox = False,
    cloud: flag.Cloud = None,
    subscription: flag.Subscription = None,
) -> None:
    """Give a cluster's service principal a new secret."""

    def rotate(client: Client) -> Report:
        if variable is not None and not os.environ.get(variable):
            raise InputError("--secret-env takes the name of an environment variable that is set.")
        secret = None if variable is None else os.environ[variable]
        return client.rotate_secret(
            flag.target(group, name, files, parameters, stack), secret=secret, options=Options(timeout=timeout)
        )

    Invocation(sandbox, cloud, subscription, output, yes).run(rotate)


@app.command(epilog="Example: aksctl status -f stack.yaml")
def status(
    group: flag.Group = None,
    name: flag.Name = None,
    files: flag.Files = None,
    parameters: flag.Parameters = None,
    output: flag.Output = Format.TEXT,
    sandbox: flag.Sandbox = False,
    cloud: flag.Cloud = None,
    subscription: flag.Subscription = None,
) -> None:
    """Show the state, power and versions of clusters and their pools."""
    with Invocation(sandbox, cloud, subscription, output).client() as client:
        clusters = client.status(flag.target(group, name, files, parameters))
    if output is Format.JSON:
        print_json({"clusters": clusters})
    else:
        cluster_view.print_status(clusters)


@app.command(epilog="Example: aksctl versions --location westeurope")
def versions(
    group: flag.Group = None,
    name: flag.Name = None,
    files: flag.Files = None,
    parameters: flag.Parameters = None,
    location: Annotated[str | None, typer.Option("-l", "--location", help="A region, in place of a cluster.")] = None,
    output: flag.Output = Format.TEXT,
    sandbox: flag.Sandbox = False,
    cloud: flag.Cloud = None,
    subscription: flag.Subscription = None,
) -> None:
    """List the versions that a region offers, and a cluster's next upgrades."""
    with Invocation(sandbox, cloud, subscription, output).client() as client:
        if bool(location) == bool(group or name or files):
            raise InputError("Give --location REGION, -g GROUP and -n CLUSTER, or -f FILE.")
        offers = client.versions(location or flag.target(group, name, files, parameters))
    if output is Format.JSON:
        print_json({"offers": offers})
    else:
        cluster_view.print_versions(offers)


@app.command(epilog="Example: aksctl kubeconfig -g shop-prod -n shop")
def kubeconfig(
    group: flag.Group = None,
    name: flag.Name = None,
    files: flag.Files = None,
    parameters: flag.Parameters = None,
    path: Annotated[
        Path | None, typer.Option("--kubeconfig", metavar="PATH", help="Default: KUBECONFIG, then ~/.kube/config.")
    ] = None,
    admin: Annotated[bool, typer.Option("--admin", help="Fetch the admin's credentials, not the user's.")] = False,
    output: flag.Output = Format.TEXT,
    sandbox: flag.Sandbox = False,
    cloud: flag.Cloud = None,
    subscription: flag.Subscription = None,
) -> None:
    """Merge a cluster's credentials into your kubeconfig."""
    with Invocation(sandbox, cloud, subscription, output).client() as client:
        merged = client.kubeconfig(flag.target(group, name, files, parameters), path=path, admin=admin)
    if output is Format.JSON:
        print_json(merged)
    else:
        contexts = merged["contexts"]
        console().print(
            line(f"Merged {', '.join(contexts)} into {merged['path']}. The current context is {contexts[-1]}.")
        )
