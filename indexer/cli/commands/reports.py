"""Commands that show what is indexed, what crawls found, and what visitors search for."""

from typing import Any

import click

from indexer.admin.wording import local_time
from indexer.cli.data_folder import open_store, read_settings
from indexer.cli.listing import show
from indexer.cli.options import ID, json_option, limit_option, refuse_options
from indexer.config.home import Home
from indexer.errors import InputError

_REPORT_TITLES = {
    "broken": "Broken links",
    "failures": "Failures",
    "traps": "Traps",
    "shells": "Empty JavaScript shells",
}


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show what is searchable, and where it is kept."""
    from indexer.admin.status import status

    home, settings = Home.locate(), read_settings()
    found = status(home, settings, open_store() if settings.store.url or home.store_file.exists() else None)
    lines = [
        f"Searchable pages: {found.pages:,}",
        *(f"  {count:>9,}  {site}" for site, count in found.sites.items()),
        *([f"  {found.files:>9,}  local files"] if found.files else []),
        *([f"Pushed documents: {found.pushed:,}"] if found.pushed else []),
        *([f"Pinged pages that wait: {found.pings:,}"] if found.pings else []),
        *([f"Meaning: {found.meaning}"] if found.meaning else []),
        *([f"Scans: {found.scans}"] if found.scans else []),
        f"Index: {found.index_path} ({found.index_bytes / 1e6:,.1f} MB)",
        f"Store: {found.store_path} ({found.store_bytes / 1e6:,.1f} MB)",
    ]
    show(found, as_json, lines)


@click.command()
@click.argument("url")
@click.argument("query", nargs=-1)
@json_option
def why(url: str, query: tuple[str, ...], as_json: bool) -> None:
    """Tell why a page is or is not found, and why it ranks where it does for QUERY."""
    from indexer.admin.why import why
    from indexer.search.searcher import Searcher

    found = why(open_store(), Searcher(Home.locate()), url, " ".join(query))
    lines = [found.url, found.verdict, *filter(None, [found.spelling])]
    for heading, section in found.sections:
        lines += ["", heading, *(f"  {line}" for line in section)]
    show(found, as_json, lines)


@click.command()
@click.argument("url", required=False)
def tree(url: str | None) -> None:
    """List the searchable folders and pages one step below URL. With no URL, list the sites."""
    from indexer.admin.site_tree import branch_at, branches
    from indexer.engines.registry import open_index
    from indexer.urls.subtrees import typed_subtree

    index = open_index(Home.locate(), read_settings())
    subtree = None if url is None else typed_subtree(url)
    if subtree is not None and branch_at(index, subtree) is None:
        raise InputError(f"No searchable page lies under {url}.")
    for branch in branches(index, subtree, limit=None)[0]:
        click.echo(f"{branch.pages:>9,}  {branch.url}  {branch.title or ''}".rstrip())


@click.command()
@click.option(
    "--abandon", type=ID, metavar="CRAWL", help="End an interrupted crawl, so that the next starts afresh."
)
@limit_option(20)
@json_option
def crawls(abandon: int | None, limit: int, as_json: bool) -> None:
    """List the latest crawls, with what each one changed."""
    from indexer.admin.crawls import crawls, summary_lines

    store = open_store()
    if abandon:
        from indexer.admin import approval

        approval.abandon(store, read_settings(), abandon)
    found = crawls(store, limit)
    lines = (
        f"{crawl.id:>4}  {local_time(crawl.started_at)}  {crawl.state:<11}  {crawl.spider} {crawl.start}"
        + "".join(summary_lines(crawl))
        + (f"  {crawl.failed:,} failed" if crawl.failed else "")
        for crawl in found
    )
    show(found, as_json, lines, "Nothing has been crawled yet.")


@click.command()
@click.argument("crawl", type=ID, required=False)
@click.option(
    "--kind",
    type=click.Choice(["new", "changed", "unchanged", "closed", "gone"]),
    help="Only pages of this kind.",
)
@limit_option(1000)
@json_option
def changes(crawl: int | None, kind: str | None, limit: int, as_json: bool) -> None:
    """List the pages that a crawl, by default the latest, found new, changed, closed or gone."""
    from indexer.admin import crawls

    store = open_store()
    chosen = crawls.crawl(store, crawl) if crawl else next(iter(crawls.crawls(store, 1)), None)
    if chosen is None:
        raise InputError("Nothing has been crawled yet.")
    if not as_json:
        counts = "".join(crawls.summary_lines(chosen))
        click.echo(f"Crawl {chosen.id}, {local_time(chosen.started_at)}, {chosen.state}.{counts}", err=True)
    found = crawls.changes(store, chosen.id, limit, kind)
    ordered = sorted(found, key=lambda event: (event.kind, event.url))
    lines = (f"{event.kind:<9} {event.url}  {event.reason}".rstrip() for event in ordered)
    show(found, as_json, lines, "No such page." if kind else "No page has changed.")


@click.command()
@click.argument("url")
@limit_option(100)
@json_option
def history(url: str, limit: int, as_json: bool) -> None:
    """Show when a page came, changed and went."""
    from indexer.admin import crawls

    found = crawls.history(open_store(), url, limit)
    lines = (
        f"{local_time(event.at)}  {event.kind:<8}"
        + (f"  crawl {event.crawl_id}" if event.crawl_id else "")
        + (f"  {event.reason}" if event.reason else "")
        for event in found
    )
    show(found, as_json, lines, f"{url} has never been searchable. `scavo why` tells why.")


@click.command()
@click.argument("kind", type=click.Choice(list(_REPORT_TITLES)), required=False)
@click.option("--under", metavar="URL", help="Only this site or branch.")
@limit_option(1000)
@json_option
def report(kind: str | None, under: str | None, limit: int, as_json: bool) -> None:
    """List broken links, failures, traps and empty JavaScript shells."""
    from indexer.admin.reports import REPORTS

    store = open_store()
    found = {name: REPORTS[name](store, under, limit) for name in ([kind] if kind else _REPORT_TITLES)}
    lines = []
    for name, rows in found.items():
        if rows:
            lines += [_REPORT_TITLES[name], *(line for row in rows for line in _report_lines(name, row))]
    if as_json:
        show(found[kind] if kind else found, as_json, lines)
    else:
        show(lines, as_json, lines, "Nothing to report.")


def _report_lines(kind: str, row: Any) -> list[str]:
    if kind == "traps":
        return [f"  {row.pattern}  {row.reason}, at {row.example}"]
    if kind == "shells":
        return [f"  {row.url}"]
    lines = [f"  {row.url}  {row.reason}"]
    if kind == "broken":
        lines += [f"    on {source}" for source in row.sources]
        if row.source_count > len(row.sources):
            lines.append(f"    and {row.source_count - len(row.sources):,} more")
    return lines


@click.command()
@click.option("--no-result", is_flag=True, help="Only those that found nothing.")
@click.option("--no-click", is_flag=True, help="Only those whose results nobody opened.")
@click.option("--clicks", is_flag=True, help="The most clicked results, and how far down people click.")
@click.option("--site", metavar="URL", default="", help="Only this site or folder.")
@click.option("--days", type=click.IntRange(1, 90), default=30, show_default=True)
@limit_option(50)
@click.option("--csv", "is_csv", is_flag=True, help="Print all of them as CSV.")
@click.option("--forget", is_flag=True, help="Delete all counts.")
@click.option("--on/--off", "is_on", default=None, help="Start or stop counting.")
def queries(forget: bool, is_on: bool | None, **listing: Any) -> None:
    """Show what visitors search for, and what they click."""
    from indexer.admin.query_log import forget_queries, set_counting

    if not forget and is_on is None:
        _list_queries(**listing)
        return
    refuse_options(tuple(listing), "is for the list, and not for --forget, --on or --off")
    if is_on is not None:
        set_counting(Home.locate(), is_on)
        click.echo(f"Queries are {'now' if is_on else 'no longer'} counted.")
    if forget:
        forget_queries(open_store())
        click.echo("The counts are deleted.")


def _list_queries(
    *, no_result: bool, no_click: bool, clicks: bool, site: str, days: int, limit: int, is_csv: bool
) -> None:
    from indexer.admin.query_reports import QueryReport

    if no_result + no_click + clicks > 1:
        raise click.UsageError("Give only one of --no-result, --no-click and --clicks.")
    report = QueryReport(open_store(), days, site)
    rows = report.missed if no_result else report.unclicked if no_click else report.popular
    if is_csv:
        click.echo(report.clicks_csv() if clicks else report.queries_csv(rows), nl=False)
        return
    if clicks:
        lines = [f"{row.clicks:>7,}  {row.query}  {row.url}" for row in report.clicked]
    elif no_result:
        lines = [
            f"{row.misses:>7,}  {row.query}"
            + (f"  ({row.filtered:,} because of a filter)" if row.filtered else "")
            for row in rows
        ]
    else:
        lines = [f"{row.shown if no_click else row.searches:>7,}  {row.query}" for row in rows]
    click.echo("\n".join(lines[:limit]) or f"No {'clicks' if clicks else 'queries'} were counted.")
    if len(lines) > limit:
        click.echo(f"and {len(lines) - limit:,} more, which --limit or --csv shows", err=True)
    if clicks and any(report.depth.values()):
        depth = "; ".join(f"{name}: {count:,}" for name, count in report.depth.items())
        click.echo(f"\nClicks by position. {depth}")
