"""`python -m webui` serves the search page with a production server, and starts the worker."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

import click
from flask import Flask

from indexer.admin.accounts import Grant, has_admin, issue
from indexer.cli.commands.serve import serving_options
from indexer.cluster import mirror
from indexer.config.home import Home
from indexer.config.settings import load_settings
from indexer.errors import ScavoError, UnavailableError
from indexer.kernels import compiling
from indexer.processes.commands import PYTHON_MODULE
from indexer.search.searcher import Searcher
from webui import create_app, server
from webui.services import services
from webui.traffic import Traffic

_FIRST_SEARCHES = 50


def _print_links(home: Home, address: str, sign_in: bool) -> None:
    lines = [f"Search at {address}"]
    try:
        mirror.sync(home)
        if sign_in:
            lines[0] += f"sign-in?token={issue(home, Grant.READER_LINK)}"
        web = load_settings(home).web
        if not has_admin(home) and not any(rule.role == "admin" for rule in web.access):
            root = (web.public_url or address).rstrip("/")
            token = issue(home, Grant.SETUP_LINK)
            lines.append(f"Choose the admin's password at {root}/admin/setup?token={token}")
    except UnavailableError as error:
        logging.error("Starting without the store, and so with no link to sign in by. %s", error)
    click.echo("\n".join(lines))


@contextmanager
def _open_app(home: Home, traffic: Traffic) -> Iterator[Flask]:
    app = create_app(home.path, traffic)
    searcher = services(app).searcher
    node = services(app).node
    if node:
        node.start()
    try:
        services(app).current_rules.require()
        if not searcher.settings().index.url:
            searcher.page_count(private=False)  # so that the first visitor does not wait while it is opened
    except ScavoError as error:
        logging.error("%s", error)  # requests try again, and pick up a rebuilt index
    yield app
    if node:
        node.stop()


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@serving_options
def serve(host: str, port: int | None, processes: int | None, sign_in: bool, no_worker: bool) -> None:
    """Serve the search page, the API and the admin."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    home = Home.locate()
    try:
        Searcher(home).settings()  # so that a mistake in the files is reported now
        listener = server.listen(host, port)
        url_host = f"[{host}]" if ":" in host else host
        _print_links(home, f"http://{url_host}:{listener.getsockname()[1]}/", sign_in)
    except ScavoError as error:
        raise click.ClickException(str(error)) from error
    # Before the processes part, so that they share the code and no visitor waits while it is loaded.
    with suppress(FileNotFoundError):  # the index is being merged
        compiling.expect(
            sum(path.stat().st_size for path in home.index_path.glob("*.arrays")), _FIRST_SEARCHES
        )
    job_command = [] if no_worker else [*PYTHON_MODULE, "indexer", f"--home={home.path}", "worker", "--tied"]
    processes = processes or server.default_processes()
    traffic = Traffic.of(processes)
    server.serve(partial(_open_app, home, traffic), listener, processes, job_command, traffic.counts.use_row)


serve(prog_name="python -m webui")
