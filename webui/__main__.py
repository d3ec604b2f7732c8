"""`python -m webui` serves the search page with a production server."""

import errno
import logging
import socket

import click
import waitress

from indexer.cli.options import server_options
from indexer.errors import IndexUnusableError, ScavoError
from indexer.jobs.accounts import Grant, issue
from webui import create_app


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    ports = range(8080, 8100) if port is None else [port]
    for candidate in ports:
        try:
            return socket.create_server((host, candidate), family=family)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or candidate == ports[-1]:
                raise click.ClickException(
                    f"Cannot listen on {host}, port {candidate}: {error.strerror}."
                ) from error
    raise AssertionError


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@server_options
@click.option("--sign-in", is_flag=True, help="Print a link that lets its user see private pages.")
def serve(host: str, port: int | None, sign_in: bool) -> None:
    """Serve the search page and the API."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        app = create_app()
        home, searcher, _ = app.extensions["scavo"]
        searcher.page_count(private=False)
    except IndexUnusableError as error:
        logging.error("%s", error)  # the server picks up a rebuilt index by itself
    except ScavoError as error:
        raise click.ClickException(str(error)) from error
    listener = _listen(host, port)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
    click.echo(
        f"Search at {address}" + (f"sign-in?token={issue(home, Grant.READER_LINK)}" if sign_in else "")
    )
    waitress.serve(
        app,
        sockets=[listener],
        ident="Scavo",
        max_request_body_size=4 << 20,
        clear_untrusted_proxy_headers=False,  # the app knows which proxies to believe
    )


serve(prog_name="python -m webui")
