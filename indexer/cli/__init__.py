"""The `scavo` command: arguments in, text out. Each file of `commands` defines one `command`."""

import gc
import os
import pkgutil
from importlib import import_module
from typing import Any

import click

from indexer.cli import commands
from indexer.errors import InputError, ScavoError


class _Commands(click.Group):
    """Loads a command only when it is asked for. Commands import their machinery when they run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}").command
        # Click would cut the first sentence short to fit it on a line.
        command.short_help = command.get_short_help_str(limit=1000)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        ctx.meta["wants_help"] = not set(args).isdisjoint(ctx.help_option_names)
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand:  # Click suggests only among the commands that are loaded
            raise click.NoSuchCommand(args[0], possibilities=self.list_commands(ctx), ctx=ctx) from None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ScavoError as error:
            failure = click.ClickException(str(error))
            failure.exit_code = 2 if isinstance(error, InputError) else 1  # type: ignore[misc]
            raise failure from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--home", metavar="FOLDER", help="The data folder. Default: SCAVO_HOME, or ./scavo-data.")
@click.version_option(package_name="scavo")
@click.pass_context
def scavo(context: click.Context, /, home: str | None) -> None:
    """A search engine for your own sites, intranets and folders."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start a busy thread a core, for nothing
    gc.set_threshold(20_000)  # commands make many small objects and few cycles
    if home:
        os.environ["SCAVO_HOME"] = home
    # The server and the worker keep up with a cluster's files by themselves, and start while its store is away.
    if not context.meta["wants_help"] and context.invoked_subcommand not in ("serve", "worker"):
        from indexer.cluster.mirror import sync_if_possible
        from indexer.config.home import Home

        sync_if_possible(Home.locate())
