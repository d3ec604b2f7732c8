"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def _together(*options: Callable[[F], F]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


ID = click.IntRange(1, 2**62)


def _joined(_context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> str:
    return ",".join(values)


def crawl_options(function: F) -> F:
    """They arrive under the names of the spiders' arguments."""
    return _together(
        click.option("--depth", metavar="N", help="Follow at most N links from the start."),
        click.option("--max-pages", metavar="N", help="Stop after N pages."),
        click.option(
            "--include",
            metavar="TEXT",
            multiple=True,
            callback=_joined,
            help="Follow only URLs that hold TEXT.",
        ),
        click.option(
            "--exclude",
            metavar="TEXT",
            multiple=True,
            callback=_joined,
            help="Follow no URL that holds TEXT.",
        ),
    )(function)


def limit_option(default: int) -> Callable[[F], F]:
    return click.option(
        "--limit",
        metavar="N",
        type=click.IntRange(1, 10**9),
        default=default,
        show_default=True,
        help="At most so many.",
    )


def json_option(function: F) -> F:
    return click.option("--json", "as_json", is_flag=True, help="Print JSON.")(function)


def server_options(function: F) -> F:
    return _together(
        click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on."),
        click.option(
            "--port", type=click.IntRange(0, 65535), help="Default: 8080, or the next that is free."
        ),
    )(function)
