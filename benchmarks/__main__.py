"""`python -m benchmarks [ROW...]`"""

import tempfile
from pathlib import Path

import click

from benchmarks import admin, crawling, folders, languages, querying, rebuilding, relevance, spelling
from benchmarks.bench import Bench, MissingError

ROWS = {
    "crawl": crawling.crawl,
    "rebuild": rebuilding.rebuild,
    "folder": folders.folder,
    "query": querying.query,
    "fuzzy": querying.fuzzy,
    "admin": admin.admin,
    "known-items": relevance.known_items,
    "scifact": relevance.scifact,
    "languages": languages.languages,
    "spelling": spelling.spelling,
}


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
@click.option("--site", "sites", multiple=True, help="Only this site, such as pg, py or jdk.")
@click.option("--runs", default=3, show_default=True, help="Timed runs of each program; the median is shown.")
@click.option(
    "--data", type=Path, default=Path(__file__).parents[2] / "shared", help="The outside test data."
)
@click.option(
    "--work", type=Path, default=Path(tempfile.gettempdir(), "scavo-benchmarks"), help="A scratch folder."
)
def main(rows: tuple[str, ...], sites: tuple[str, ...], runs: int, data: Path, work: Path) -> None:
    """Measure Scavo beside its peers: the given ROWS, or all. Run nothing else meanwhile."""
    bench = Bench(data.resolve(), work.resolve(), sites, runs)
    for row in rows or ROWS:
        click.echo(f"\n{row}")
        try:
            for line in ROWS[row](bench):
                click.echo(f"  {line}")
        except MissingError as error:
            click.echo(f"  skipped: {error}")


main(prog_name="python -m benchmarks")
