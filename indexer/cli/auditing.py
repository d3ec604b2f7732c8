"""Logs each successful command that changes something. A command is taken to do so unless it is listed here."""

import getpass
import os
import shlex
from functools import wraps
from typing import Any, NoReturn

import click

from indexer.config.home import Home
from indexer.processes.commands import IS_JOB, exec_command

_CHANGES_ONLY_WITH: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("search", "status", "why", "crawls", "changes", "history", "report", "tree"), ()),
    **dict.fromkeys(("serve", "worker", "enrich", "settings", "holds", "audit", "mcp"), ()),
    **dict.fromkeys(("jobs show", "account list", "token list"), ()),
    "up": ("target",),
    "export": ("private",),  # it changes nothing, but private pages leave
    "queries": ("forget", "is_on"),
    "schedule": ("url",),
    "exclude": ("url",),
    "undo": ("removal", "crawl"),
    "pin": ("query",),
    "words": ("file", "clear"),
    "weights": ("changes", "reset"),
}
"""The commands that only read, unless one of these parameters is given."""
_REHEARSALS = ("dry_run", "only_print")
_LOGGED = "scavo.logged"


def watch(command: click.Command) -> click.Command:
    """Makes a command, or a group's subcommands, log what they did. A group by itself only lists."""
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            watch(subcommand)
    elif callback := command.callback:

        @wraps(callback)
        def logging(*arguments: Any, **named: Any) -> Any:
            result = callback(*arguments, **named)
            _log_command()
            return result

        command.callback = logging
    return command


def log_and_exec(command: list[str]) -> NoReturn:
    """Replaces this process with another program. The entry can therefore only say that it was started."""
    _log_command()
    exec_command(command)


def _log_command() -> None:
    """Logs the running command, once, if it changes something. A job is logged where it was asked for."""
    context = click.get_current_context()
    if IS_JOB in os.environ or _LOGGED in context.meta or not _changes(context):
        return
    from indexer.admin import audit

    context.meta[_LOGGED] = True
    if (home := Home.locate()).path.is_dir() or context.command.name == "crawl":
        home.create()
        audit.record(home, _user(), audit.Via.TERMINAL, shlex.join(["scavo", *context.meta["command_line"]]))


def _changes(context: click.Context) -> bool:
    def is_given(name: str) -> bool:
        return context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE

    parent = context.parent
    group = f"{parent.command.name} " if parent and parent.parent else ""
    needed = _CHANGES_ONLY_WITH.get(f"{group}{context.command.name}")
    return not any(map(is_given, _REHEARSALS)) and (needed is None or any(map(is_given, needed)))


def _user() -> str:
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return f"user {os.getuid()}"
