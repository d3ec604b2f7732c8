"""`python -m webui` serves the search page with a production server, and starts the worker."""

import errno
import logging
import signal
import socket
import sys
from contextlib import ExitStack

import click
import waitress

from indexer.cli.options import server_options
from indexer.config.home import Home
from indexer.config.settings import load_settings
from indexer.errors import IndexUnusableError, ScavoError
from indexer.jobs.accounts import Grant, has_password, issue
from webui import create_app
from webui.keeper import kept_worker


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


def _announce(home: Home, address: str, sign_in: bool) -> None:
    lines = [f"Search at {address}" + (f"sign-in?token={issue(home, Grant.READER_LINK)}" if sign_in else "")]
    if not has_password(home):
        root = (load_settings(home).web.public_url or address).rstrip("/")
        lines.append(
            f"Choose the admin's password at {root}/admin/setup?token={issue(home, Grant.SETUP_LINK)}"
        )
    click.echo("\n".join(lines))


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@server_options
@click.option("--sign-in", is_flag=True, help="Print a link that lets its user see private pages.")
@click.option("--no-worker", is_flag=True, help="Leave jobs to a `scavo worker` that you run yourself.")
def serve(host: str, port: int | None, sign_in: bool, no_worker: bool) -> None:
    """Serve the search page, the API and the admin."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        app = create_app()
        home, searcher, _ = app.extensions["scavo"]
        try:
            searcher.page_count(private=False)
        except IndexUnusableError as error:
            logging.error("%s", error)  # the server picks up a rebuilt index by itself
        listener = _listen(host, port)
        _announce(
            home, f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/", sign_in
        )
    except ScavoError as error:
        raise click.ClickException(str(error)) from error
    signal.signal(
        signal.SIGTERM, lambda *_: sys.exit()
    )  # so as to wait while the worker puts its crawls away
    with ExitStack() as stack:
        if not no_worker:
            stack.enter_context(kept_worker(home))
        waitress.serve(
            app,
            sockets=[listener],
            ident="Scavo",
            max_request_body_size=app.config["MAX_CONTENT_LENGTH"],
            clear_untrusted_proxy_headers=False,  # the app knows which proxies to believe
        )


serve(prog_name="python -m webui")
