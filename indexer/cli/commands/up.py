"""`scavo up`, which is what `./run` does."""

import subprocess
from contextlib import suppress
from pathlib import Path

import click

from indexer.cli.commands import folder
from indexer.cli.data_folder import open_store, read_settings
from indexer.cli.options import crawl_options, server_options
from indexer.errors import InputError
from indexer.processes.commands import crawl_command, exec_command, serve_command


@click.command("up")
@click.argument("target", metavar="[URL or FOLDER]", required=False)
@crawl_options
@server_options
@click.option("--manual", type=click.Path(path_type=Path), hidden=True)
@click.pass_context
def command(
    context: click.Context,
    /,
    target: str | None,
    host: str,
    port: int | None,
    manual: Path | None,
    **arguments: str | None,
) -> None:
    """Index a site or a folder, then serve the search page."""
    from indexer.config.home import Home
    from indexer.store.presence import has_stored

    is_folder = target is not None and Path(target).is_dir()
    if target is None:
        # Someone's first look gets Scavo's own manual; it must not join the pages of a site in use.
        if not has_stored(Home.locate()):
            if manual is None:
                raise InputError(
                    "Nothing is indexed yet. Name a site or a folder: scavo up https://example.org/"
                )
            context.invoke(folder.command, paths=[manual], public=True)
    elif is_folder:
        context.invoke(folder.command, paths=[Path(target)])
    elif target.startswith(("/", "./", "../", "~")):
        raise InputError(f"There is no folder {target}.")
    elif status := subprocess.call(crawl_command("site", {"start": target, **arguments})):
        context.exit(status)
    if target is not None and manual is not None and not manual.is_relative_to(Path(target).resolve()):
        from indexer.admin.removals import remove

        with suppress(InputError):  # it is there only if `./run` was first tried with no argument
            remove(open_store(), read_settings(), manual.resolve().as_uri(), subtree=True)
    exec_command(serve_command(host, port, sign_in=is_folder))
