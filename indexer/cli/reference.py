"""Writes the reference of the `scavo` command from the commands themselves."""

import inspect
from collections.abc import Iterator

import click

from indexer.cli import scavo


def commands_reference() -> str:
    """Markdown: a section for each command and subcommand, with a table of its options."""
    return "\n".join(_sections(click.Context(scavo, info_name="scavo")))


def _sections(context: click.Context) -> Iterator[str]:
    command = context.command
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    yield from (f"## `{context.command_path}`", "", "```", usage, "```", "")
    yield from (inspect.cleandoc(command.help or "").replace("\b\n", ""), "")
    options = (option for option in command.params if isinstance(option, click.Option))
    if records := [record for option in options if (record := option.get_help_record(context))]:
        yield from ("| Option | Meaning |", "|---|---|")
        for record in records:
            spelling, meaning = (" ".join(cell.split()).replace("|", "\\|") for cell in record)
            yield f"| `{spelling}` | {meaning} |"
        yield ""
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            if (inner := command.get_command(context, name)) and not inner.hidden:
                yield from _sections(click.Context(inner, context, name))
