"""Options that several commands share. Those of a crawl arrive under the names of the spiders' arguments."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from indexer.errors import InputError
from indexer.urls.patterns import why_never_matching

F = TypeVar("F", bound=Callable[..., Any])

ID = click.IntRange(1, 2**62)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
depth_option = click.option("--depth", metavar="N", help="Follow at most N links from the start.")
max_pages_option = click.option("--max-pages", metavar="N", help="Stop after N pages.")


def limit_option(default: int) -> Callable[[F], F]:
    limits = click.IntRange(1, 10**9)
    return click.option(
        "--limit", metavar="N", type=limits, default=default, show_default=True, help="At most so many."
    )


def refuse_options(names: Collection[str], cause: str) -> None:
    """Refuses these options of the running command if any was given. `cause` follows its name in the message."""
    context = click.get_current_context()
    for option in context.command.params:
        if option.name in names and context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE:
            raise InputError(f"{option.opts[0]} {cause}.")


def split_patterns(values: Iterable[str]) -> list[str]:
    return [pattern.strip() for value in values for pattern in value.split(",") if pattern.strip()]


def check_url_patterns(arguments: Mapping[str, str | None]) -> None:
    """Refuses an --include or --exclude that no URL can match."""
    for pattern in split_patterns(arguments[name] or "" for name in ("include", "exclude")):
        if cause := why_never_matching(pattern):
            raise InputError(f"{cause}.")


def with_options(function: F, *options: Callable[[F], F]) -> F:
    for option in reversed(options):
        function = option(function)
    return function


def _url_filter_option(name: str, help_text: str) -> Callable[[F], F]:
    """An option that may be repeated. The spiders take its values joined by commas."""

    def join(_context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> str:
        return ",".join(values)

    return click.option(name, metavar="TEXT", multiple=True, callback=join, help=help_text)


def crawl_options(function: F) -> F:
    include: Callable[[F], F] = _url_filter_option("--include", "Follow only URLs that hold TEXT.")
    exclude: Callable[[F], F] = _url_filter_option("--exclude", "Follow no URL that holds TEXT.")
    return with_options(function, depth_option, max_pages_option, include, exclude)
