"""Commands that start the web server."""

import subprocess
from contextlib import suppress
from pathlib import Path

import click

from indexer.cli.auditing import log_and_exec
from indexer.cli.commands.folder import folder
from indexer.cli.data_folder import check_before_reading, check_before_starting, open_store, read_settings
from indexer.cli.options import F, check_url_patterns, crawl_options, with_options
from indexer.config.home import Home
from indexer.errors import InputError
from indexer.processes.commands import crawl_command, serve_command

_host_option = click.option(
    "--host", default="127.0.0.1", show_default=True, help="The address to listen on."
)
_port_option = click.option(
    "--port", type=click.IntRange(0, 65535), help="Default: 8080, or the next that is free."
)


def serving_options(function: F) -> F:
    """The options of `scavo serve` and of `python -m webui`."""
    return with_options(
        function,
        _host_option,
        _port_option,
        click.option(
            "--processes",
            type=click.IntRange(1, 256),
            metavar="N",
            help="Processes that answer requests. Default: one a core, up to 8.",
        ),
        click.option("--sign-in", is_flag=True, help="Print a link that lets its user see private pages."),
        click.option(
            "--no-worker", is_flag=True, help="Leave jobs to a `scavo worker` that you run yourself."
        ),
    )


@click.command()
@serving_options
def serve(host: str, port: int | None, processes: int | None, sign_in: bool, no_worker: bool) -> None:
    """Serve the search page, the API and the admin."""
    check_before_starting()
    command = serve_command(host, port, sign_in)
    if no_worker:
        command.append("--no-worker")
    if processes:
        command.append(f"--processes={processes}")
    log_and_exec(command)


@click.command()
@click.argument("target", metavar="[URL or FOLDER]", required=False)
@crawl_options
@_host_option
@_port_option
@click.option("--manual", type=click.Path(path_type=Path), hidden=True)
def up(target: str | None, host: str, port: int | None, manual: Path | None, **arguments: str | None) -> None:
    """Index a site or a folder, then serve the search page."""
    from indexer.store.presence import has_stored

    context = click.get_current_context()
    is_folder = target is not None and Path(target).is_dir()
    if not is_folder:
        check_url_patterns(arguments)
    if target is not None:
        check_before_reading()
    if target is None:
        check_before_starting()
        if any(arguments.values()):
            raise InputError("Name the site or the folder that these options are for.")
        # Someone's first look gets Scavo's own manual; it must not join the pages of a site in use.
        if not has_stored(Home.locate()):
            if manual is None:
                raise InputError(
                    "Nothing is indexed yet. Name a site or a folder: scavo up https://example.org/"
                )
            context.invoke(folder, paths=[manual], public=True)
    elif is_folder:
        for name in ("depth", "max_pages", "include"):
            if arguments[name]:
                raise InputError(
                    f"--{name.replace('_', '-')} is for a site. For a folder, there is --exclude."
                )
        context.invoke(
            folder, paths=[Path(target)], exclude=[arguments["exclude"]] if arguments["exclude"] else ()
        )
    elif target.startswith(("/", "./", "../", "~")):
        raise InputError(f"There is no folder {target}.")
    elif status := subprocess.call(crawl_command("site", {"start": target, **arguments})):
        context.exit(status)
    if target is not None and manual is not None and not manual.is_relative_to(Path(target).resolve()):
        from indexer.admin.removals import remove

        with suppress(InputError):  # it is there only if `./run` was first tried with no argument
            remove(open_store(), read_settings(), manual.resolve().as_uri(), subtree=True)
    context.close()  # closes the store, which replacing this process would not
    log_and_exec(serve_command(host, port, sign_in=is_folder))
