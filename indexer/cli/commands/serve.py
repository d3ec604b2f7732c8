"""`scavo serve`"""

import click

from indexer.cli.options import server_options
from indexer.programs import become, serve_command


@click.command("serve")
@server_options
@click.option("--sign-in", is_flag=True, help="Print a link that lets its user see private pages.")
@click.option("--no-worker", is_flag=True, help="Leave jobs to a `scavo worker` that you run yourself.")
def command(host: str, port: int | None, sign_in: bool, no_worker: bool) -> None:
    """Serve the search page, the API and the admin."""
    become([*serve_command(host, port, sign_in), *["--no-worker"] * no_worker])
