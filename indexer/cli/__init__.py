"""The `scavo` command: arguments in, text out."""

import gc
import os
from typing import Any

import click

from indexer.cli.auditing import watch
from indexer.cli.commands import (
    crawl,
    directory,
    enrich,
    folder,
    jobs,
    maintenance,
    mcp,
    people,
    removals,
    reports,
    search,
    serve,
    tuning,
)
from indexer.cli.data_folder import recover_if_needed, upgrade_index
from indexer.config.home import Home
from indexer.errors import IndexOutdatedError, InputError, ScavoError
from indexer.version import VERSION

COMMANDS_BY_TASK: dict[str, list[click.Command]] = {
    "Everyday": [serve.up, crawl.crawl, folder.folder, search.command, serve.serve, reports.status, reports.why],
    "Set up": [people.password, tuning.settings, crawl.import_htdig],
    "Let people and programs in": [people.account, people.token, people.audit, mcp.mcp],
    "Keep pages fresh": [crawl.refresh, jobs.schedule, jobs.jobs, jobs.worker],
    "See what happened": [
        reports.crawls, reports.changes, reports.history, reports.report, reports.tree, reports.queries
    ],
    "Remove pages, or keep them": [
        removals.remove, removals.exclude, removals.undo, removals.holds, removals.approve, removals.drop
    ],
    "Improve the results": [
        enrich.enrich, tuning.pin, tuning.words, tuning.weights, tuning.checks, directory.directory
    ],
    "Maintain": [
        maintenance.backup, maintenance.restore, maintenance.rebuild, maintenance.compact,
        maintenance.export, maintenance.notify, maintenance.move,
    ],
}  # fmt: skip

_WITHOUT_RECOVERY = ("password", "account", "token", "audit", "restore", "settings", "move")
"""These show no pages, and must work while the store is damaged, or has yet to be moved."""


class _RootGroup(click.Group):
    """Lists the commands by task, and handles the errors that any of them may meet."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for task, commands in COMMANDS_BY_TASK.items():
            with formatter.section(task):
                # Without a high limit, Click cuts the first sentence short to fit it on a line.
                formatter.write_dl([(str(each.name), each.get_short_help_str(1000)) for each in commands])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        ctx.meta["command_line"] = list(args)
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            except IndexOutdatedError:
                upgrade_index()
                return self._invoke_again(ctx)
        except ScavoError as error:
            is_named = str(error) in ctx.meta.get("problems", ())
            failure = click.ClickException(
                "This cannot run until that is mended." if is_named else str(error)
            )
            failure.exit_code = 2 if isinstance(error, InputError) else 1  # type: ignore[misc]
            raise failure from error

    def _invoke_again(self, ctx: click.Context) -> Any:
        """Whatever a command does before it opens the index must therefore be safe to repeat."""
        name, *arguments = ctx.meta["command_line"]
        with self.commands[name].make_context(name, arguments, parent=ctx) as context:
            return context.command.invoke(context)


@click.group(
    cls=_RootGroup,
    commands=[watch(command) for commands in COMMANDS_BY_TASK.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option("--home", metavar="FOLDER", help="The data folder. Default: SCAVO_HOME, or ./scavo-data.")
@click.version_option(VERSION)
@click.pass_context
def scavo(context: click.Context, /, home: str | None) -> None:
    """A search engine for your own sites, intranets and folders."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start a busy thread a core, for nothing
    gc.set_threshold(20_000)  # commands make many small objects and few cycles
    if home:
        os.environ["SCAVO_HOME"] = home
    wants_help = any(option in context.meta["command_line"] for option in context.help_option_names)
    if wants_help:
        return
    from indexer import operator_files
    from indexer.cluster.mirror import sync_if_possible

    command = context.invoked_subcommand
    # The server and the worker keep up with a cluster's files by themselves, and start while its store is away.
    keeps_running = command in ("serve", "worker")
    if not keeps_running:
        sync_if_possible(Home.locate())
    if command not in ("settings", "search"):  # these load the files in any case, and fail on a mistake
        context.meta["problems"] = operator_files.problems(Home.locate())
        for problem in context.meta["problems"]:
            click.echo(f"Needs mending: {problem}", err=True)
    # `mcp` recovers before each answer, and must first keep all else off standard output.
    if not keeps_running and command not in (*_WITHOUT_RECOVERY, "mcp"):
        recover_if_needed(Home.locate())
