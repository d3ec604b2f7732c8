"""Writes the reference of the `scavo` command from the commands themselves."""

import inspect
from collections.abc import Iterator

import click

from indexer.cli import COMMANDS_BY_TASK, scavo


def commands_reference() -> str:
    """Returns Markdown with a chapter for each task, and a section for each command and subcommand."""
    root = click.Context(scavo, info_name="scavo")
    lines = list(_section(root, "##"))
    for task, commands in COMMANDS_BY_TASK.items():
        lines += [f"## {task}", ""]
        for command in commands:
            context = click.Context(command, root, command.name)
            lines += _section(context, "###")
            if isinstance(command, click.Group):
                for name, subcommand in command.commands.items():
                    lines += _section(click.Context(subcommand, context, name), "####")
    return "\n".join(lines)


def _section(context: click.Context, heading: str) -> Iterator[str]:
    command = context.command
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    yield from (f"{heading} `{context.command_path}`", "", "```", usage, "```", "")
    yield from (inspect.cleandoc(command.help or "").replace("\b\n", ""), "")
    options = (option for option in command.params if isinstance(option, click.Option))
    if records := [record for option in options if (record := option.get_help_record(context))]:
        yield from ("| Option | Meaning |", "|---|---|")
        for record in records:
            spelling, meaning = (" ".join(cell.split()).replace("|", "\\|") for cell in record)
            yield f"| `{spelling}` | {meaning} |"
        yield ""
