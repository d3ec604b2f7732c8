"""`scavo serve`"""

import click

from indexer.cli.options import F, server_options
from indexer.processes.commands import exec_command, serve_command


def serving_options(function: F) -> F:
    """`python -m webui` takes the same."""
    for option in (
        click.option(
            "--no-worker", is_flag=True, help="Leave jobs to a `scavo worker` that you run yourself."
        ),
        click.option("--sign-in", is_flag=True, help="Print a link that lets its user see private pages."),
        click.option(
            "--processes",
            type=click.IntRange(1, 256),
            metavar="N",
            help="Processes that answer requests. Default: one a core, up to 8.",
        ),
    ):
        function = option(function)
    return server_options(function)


@click.command("serve")
@serving_options
def command(host: str, port: int | None, processes: int | None, sign_in: bool, no_worker: bool) -> None:
    """Serve the search page, the API and the admin."""
    more = ["--no-worker"] * no_worker + [f"--processes={processes}"] * bool(processes)
    exec_command([*serve_command(host, port, sign_in), *more])
