"""Prints what a command found: as JSON, or as lines that are safe on a terminal."""

import re
from collections.abc import Iterable

import click

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def show(found: object, as_json: bool, lines: Iterable[str], nothing: str = "") -> None:
    """Prints `found` as JSON, or else `lines`; if `found` is empty, it says `nothing` on standard error.

    Control characters are blanked: crawled text may hold escape sequences, which a terminal would obey.
    """
    if as_json:
        from msgspec import json

        click.echo(json.encode(found))
    elif not found:
        click.echo(nothing, err=True)
    else:
        click.echo("\n".join(_CONTROLS.sub(" ", line) for line in lines))
