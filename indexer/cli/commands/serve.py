"""`scavo serve`"""

import click

from indexer.cli.options import server_options
from indexer.cli.programs import become, serve_command


@click.command("serve")
@server_options
@click.option("--sign-in", is_flag=True, help="Print a link that lets its user see private pages.")
def command(host: str, port: int | None, sign_in: bool) -> None:
    """Serve the search page and the API."""
    become(serve_command(host, port, sign_in))
