"""`python -m benchmarks [ROW...]`"""

import tempfile
from pathlib import Path

import click

from benchmarks import (
    admin,
    answers,
    breadth,
    campus,
    cluster,
    cluster_costs,
    crawling,
    folders,
    languages,
    load,
    meaning,
    meaning_scale,
    passages,
    pushing,
    querying,
    rebuilding,
    relevance,
    rendering,
    routes,
    scale,
    scans,
    snippets,
    spelling,
    wordpress,
)
from benchmarks.bench import Bench, MissingError
from indexer.kernels import compiling

ROWS = {
    "crawl": crawling.crawl,
    "busy": crawling.busy,
    "rendering": rendering.rendering,
    "rebuild": rebuilding.rebuild,
    "folder": folders.folder,
    "push": pushing.push,
    "ping": pushing.ping,
    "wordpress": wordpress.wordpress,
    "query": querying.query,
    "fuzzy": querying.fuzzy,
    "parameters": breadth.parameters,
    "routes": routes.routes,
    "commands": breadth.commands,
    "formats": breadth.formats,
    "scans": scans.scans,
    "admin": admin.admin,
    "known-items": relevance.known_items,
    "scifact": relevance.scifact,
    "questions": meaning.questions,
    "scifact-best": meaning.scifact,
    "xquad": meaning.xquad,
    "best": meaning.best,
    "campus": campus.campus,
    "best-scale": meaning_scale.best_scale,
    "languages": languages.languages,
    "snippets": snippets.snippets,
    "passages": passages.passages,
    "answers": answers.answers,
    "spelling": spelling.spelling,
    "load": load.load,
    "endurance": load.endurance,
    "cluster": cluster.cluster,
    "cluster-known-items": cluster_costs.known_items,
    "cluster-costs": cluster_costs.costs,
    "scale": scale.scale,
    "scale-folder": scale.folder,
    "scale-query": scale.query,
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
@click.option("--reuse", is_flag=True, help="Search the data folders that an earlier run crawled.")
def main(
    rows: tuple[str, ...], sites: tuple[str, ...], runs: int, data: Path, work: Path, reuse: bool
) -> None:
    """Measure Scavo beside its peers: the given ROWS, or all. Run nothing else meanwhile."""
    bench = Bench(data.resolve(), work.resolve(), sites, runs)
    compiling.load()  # or the first rows would share the cores with the compiler
    if reuse:
        bench.crawled_already.update(path.name.removeprefix("home-") for path in work.glob("home-*"))
    for row in rows or ROWS:
        click.echo(f"\n{row}")
        try:
            for line in ROWS[row](bench):
                click.echo(f"  {line}")
        except MissingError as error:
            click.echo(f"  skipped: {error}")


main(prog_name="python -m benchmarks")
