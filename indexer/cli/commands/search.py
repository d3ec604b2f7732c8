"""`scavo search`"""

import sys
from collections.abc import Callable
from textwrap import indent
from typing import TYPE_CHECKING

import click

from indexer.errors import InputError
from indexer.schema import DATE, KEYWORD_FIELDS

if TYPE_CHECKING:
    from indexer.search.results import Hit, Results, Span


def _keyword_options(function: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that the schema's keyword fields declare."""
    for field in reversed(KEYWORD_FIELDS):
        if field.option:
            metavar, about = field.option
            flag = "--" + field.name.replace("_", "-")
            function = click.option(flag, metavar=metavar, multiple=True, help=about)(function)
    return function


# Unknown options pass as words, so that `scavo search fees -law` leaves out "law".
@click.command("search", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", metavar="QUERY", nargs=-1)
@click.option("--mode", metavar="best|all|any|boolean", help="Which words a page needs. Default: best.")
@click.option(
    "--match", metavar="word|prefix|part", help="Whole words (the default), their starts, or any part."
)
@click.option("--site", metavar="HOST", multiple=True, help="Only this site and its subdomains.")
@click.option("--not-site", metavar="HOST", multiple=True, help="Not this site or its subdomains.")
@click.option("--not-host", metavar="HOST", multiple=True, help="Not this host, though its subdomains stay.")
@click.option("--collection", metavar="NAME", multiple=True, help="Only this tab, such as people.")
@click.option(
    "--field", metavar="NAME=VALUE", multiple=True, help="Only pages whose named field has this value."
)
@click.option("--under", metavar="URL", multiple=True, help="Only this page and its subtree.")
@_keyword_options
@click.option(
    "--prefer-language",
    metavar="CODE",
    multiple=True,
    help="Show this translation of a page. Default: web.language.",
)
@click.option(f"--{DATE.first}", metavar="DATE", help="Only pages dated from this year, month or day.")
@click.option(f"--{DATE.last}", metavar="DATE", help="Only pages dated up to this year, month or day.")
@click.option("--sort", metavar="ORDER", help="score (the default), date, title, upcoming, or a named field.")
@click.option("--reverse", flag_value="1", help="Turn the order round.")
@click.option("--page", metavar="N", help="From 1.")
@click.option("--per-page", metavar="N", help="10 by default, at most 100.")
@click.option("--no-correct", "correct", flag_value="0", help="Search for the words as they are typed.")
@click.option(
    "--no-fold", "fold", flag_value="0", help="List translations and near-identical pages separately."
)
@click.option(
    "--similar-to", metavar="URL", help="List the near-identical pages that this result stands for."
)
@click.option("--translations-of", metavar="URL", help="List the translations that this result stands for.")
@click.option("--facets", flag_value="1", help="Count the results by tab and by each facet.")
@click.option("--facet", metavar="NAME", multiple=True, help="Count them by this named field too.")
@click.option("--explain", flag_value="1", help="Show each score in parts.")
@click.option("--sections", flag_value="1", help="List the best sections of long pages.")
@click.option("--passages", metavar="N", help="Show up to N whole passages of each page, with their links.")
@click.option(
    "--answer", flag_value="1", help="With --json: quote the answer to a question, as is done without."
)
@click.option("--json", "as_json", is_flag=True, help="Print the API's answer.")
def command(
    words: tuple[str, ...], as_json: bool, field: tuple[str, ...], **options: str | tuple[str, ...] | None
) -> None:
    """Search the index, private pages included. With a filter and no QUERY, list what passes the filter."""
    from msgspec import json
    from msgspec.structs import replace

    from indexer.cli.data_folder import apply_field_rules
    from indexer.config.home import Home
    from indexer.query.boolean import QuerySyntaxError
    from indexer.search.request import Request
    from indexer.search.searcher import Searcher

    for word in words:
        if word.startswith("--") and " " not in word and word not in _literals():
            raise click.NoSuchOption(word)
    parameters = {name: [value] if isinstance(value, str) else value or () for name, value in options.items()}
    if not as_json:
        parameters["answer"] = ["1"]
    request = Request.from_parameters(
        {**parameters, **_field_parameters(field), "q": [" ".join(words)], "closest": [str(not as_json)]},
        private=True,
    )
    if not (words or request.has_built_in_filter or request.collections or request.fields or request.facets):
        raise click.UsageError("Missing argument 'QUERY'. Give some words, or a filter such as --collection.")
    home = Home.locate()
    searcher = Searcher(home)
    request = replace(request, languages=(*request.languages, searcher.settings().web.language))
    apply_field_rules(searcher)
    try:
        results = searcher.search(request)
    except QuerySyntaxError as error:
        start, stop = error.span
        raise InputError(f"{error}\n  {request.q}\n  {' ' * start}{'^' * (stop - start)}") from None
    if not searcher.page_count(private=True):
        click.echo(f"Nothing is indexed in {home.path} yet. `scavo crawl URL` adds a site.", err=True)
    if as_json:
        click.echo(json.encode(results))
    else:
        if request.since and request.until and request.since > request.until:
            click.echo(f"--{DATE.first} is later than --{DATE.last}, so no date lies between them.", err=True)
        _print(results)


def _field_parameters(given: tuple[str, ...]) -> dict[str, list[str]]:
    from indexer.search.parameters import FIELD

    parameters: dict[str, list[str]] = {}
    for each in given:
        name, _, value = each.partition("=")
        if not value.strip():
            raise InputError(f"--field is written like department=Physics, not {each!r}.")
        parameters.setdefault(FIELD + name.strip().lower(), []).append(value)
    return parameters


def _literals() -> list[str]:
    """What follows `--` is the query, whatever it looks like."""
    return sys.argv[sys.argv.index("--") :] if "--" in sys.argv else []


def _print(results: "Results") -> None:
    click.echo("1 result" if results.total == 1 else f"{results.total:,} results")
    if results.corrected:
        click.echo(f"These are for: {results.suggestion}. --no-correct searches for what you typed.")
    elif results.suggestion:
        click.echo(f"Did you mean: {results.suggestion}")
    if quote := results.answer:
        click.echo(f"\n“{_highlighted(quote.text, quote.highlights)}”\n   From {quote.title}, {quote.url}")
    for parameter, total in results.without.items():
        name = parameter.removeprefix("field.")
        option = f"--field {name}" if parameter not in _options() else f"--{parameter.replace('_', '-')}"
        click.echo(f"Without {option}: {total:,}")
    if results.closest:
        click.echo("No page has all the words. The closest matches:")
    first = 1 if results.closest else (results.page - 1) * results.per_page + 1
    for rank, hit in enumerate(results.closest or results.hits, first):
        _print_hit(rank, hit)
    if results.folded:
        click.echo(f"\n{results.folded:,} near-identical left out; --no-fold lists them.")
    if results.translations:
        click.echo(f"\n{results.translations:,} in other languages left out; --no-fold lists them.")
    for name, counts in (results.facets or {}).items():
        if counts and not (name == "host" and counts == (results.facets or {})["site"]):
            click.echo(f"\n{name}: " + ", ".join(f"{value} ({count:,})" for value, count in counts.items()))


def _options() -> set[str | None]:
    return {parameter.name for parameter in command.params}


def _print_hit(rank: int, hit: "Hit") -> None:
    title = click.style(hit.title, bold=True) + (" (pinned)" if hit.pinned else "")
    click.echo(f"\n{rank}. {title}\n   {click.style(hit.link, fg='green')}")
    for passage in hit.passages:
        heading = f"{passage.heading}  " if passage.heading else ""
        click.echo(f"\n   > {heading}{click.style(passage.link, fg='green')}\n{indent(passage.text, '   ')}")
    if hit.snippet and not hit.passages:
        click.echo(f"   {_highlighted(hit.snippet, hit.highlights)}")
    for section in hit.sections:
        click.echo(f"   > {section.title}  {click.style(section.link, fg='green')}")
    if hit.lacks:
        click.echo(click.style(f"   Lacks: {', '.join(hit.lacks)}", dim=True))
    if hit.explanation:
        click.echo(f"   {hit.score:8.3f}  score")
        for part in hit.explanation:
            fields = ", ".join(f"{name} {share:.3f}" for name, share in part.fields.items())
            click.echo(f"   {part.score:8.3f}  {part.name}" + (f" ({fields})" if fields else ""))


def _highlighted(text: str, spans: "list[Span]") -> str:
    for start, stop in reversed(spans):
        text = text[:start] + click.style(text[start:stop], fg="yellow", bold=True) + text[stop:]
    return text
