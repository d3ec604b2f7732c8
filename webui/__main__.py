"""`python -m webui` serves the search page with a production server, and starts the worker."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import click
from flask import Flask

from indexer.admin.accounts import Grant, has_password, issue
from indexer.cli.commands.serve import serving_options
from indexer.cluster import mirror
from indexer.config.home import Home
from indexer.config.settings import load_settings
from indexer.errors import ScavoError, UnavailableError
from indexer.processes.commands import PYTHON_MODULE
from indexer.search.searcher import Searcher
from webui import create_app, server
from webui.services import services


def _links(home: Home, address: str, sign_in: bool) -> list[str]:
    lines = [f"Search at {address}" + (f"sign-in?token={issue(home, Grant.READER_LINK)}" if sign_in else "")]
    if not has_password(home):
        root = (load_settings(home).web.public_url or address).rstrip("/")
        lines.append(
            f"Choose the admin's password at {root}/admin/setup?token={issue(home, Grant.SETUP_LINK)}"
        )
    return lines


def _announce(home: Home, address: str, sign_in: bool) -> None:
    try:
        mirror.sync(home)
        lines = _links(home, address, sign_in)
    except UnavailableError as error:
        logging.error("Starting without the store, and so with no link to sign in by. %s", error)
        lines = [f"Search at {address}"]
    click.echo("\n".join(lines))


@contextmanager
def _open_app(home: Home) -> Iterator[Flask]:
    app = create_app(home.path)
    searcher, node = services(app).searcher, services(app).node
    if node:
        node.start()
    try:
        if not searcher.settings().index.url:
            searcher.page_count(private=False)  # so that the first visitor does not wait while it is opened
    except ScavoError as error:
        logging.error("%s", error)  # the server picks up a rebuilt index by itself
    try:
        yield app
    finally:
        if node:
            node.stop()


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@serving_options
def serve(host: str, port: int | None, processes: int | None, sign_in: bool, no_worker: bool) -> None:
    """Serve the search page, the API and the admin."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    home = Home.locate()
    try:
        Searcher(home).settings()  # a slip in the files is best heard of now
        home.create()
        listener = server.listen(host, port)
        _announce(
            home, f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/", sign_in
        )
    except ScavoError as error:
        raise click.ClickException(str(error)) from error
    job_command = [] if no_worker else [*PYTHON_MODULE, "indexer", f"--home={home.path}", "worker", "--tied"]
    server.serve(partial(_open_app, home), listener, home.path, processes, job_command)


serve(prog_name="python -m webui")
