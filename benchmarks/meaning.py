"""Mode `best` after each stage of `scavo enrich`: how well it ranks, what that costs, and how fast it answers."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks import querying, snippets
from benchmarks.bench import SCAVO, Bench, Cost, MissingError, megabytes, ready_text, run
from benchmarks.relevance import halves, reciprocal_rank, scifact_home, scifact_scores
from indexer.config.home import Home
from indexer.embedding.models import QUERY_SECONDS, Model, model_folder
from indexer.embedding.passages import passages
from indexer.index.vector_files import VectorFiles
from indexer.search.request import Request
from indexer.search.searcher import Searcher

OWN_QUESTIONS = Path(__file__).with_name("questions")


def _stages(bench: Bench, crawled: Home, settings: str = "") -> Iterator[tuple[str, Home, Cost | None]]:
    """A copy of the data folder, before and after each stage."""
    home = Home(bench.scratch(f"enriched-{crawled.path.name}"))
    shutil.copytree(crawled.path, home.path, dirs_exist_ok=True)
    home.settings_file.write_text(settings)
    yield "words", home, None
    yield "quick", home, run([*SCAVO, "enrich", "--quick"], home.path)
    yield "full", home, run([*SCAVO, "enrich"], home.path)


def _rows(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text().splitlines()]


def questions(bench: Bench) -> Iterator[str]:
    off_topic = (OWN_QUESTIONS / "off-topic.txt").read_text().splitlines()
    for site in bench.sites("pg", "py", "apache-en"):
        asked = bench.file("questions/pg.tsv") if site == "pg" else OWN_QUESTIONS / f"{site}.tsv"
        sets = {"questions": _rows(asked)}
        if site != "apache-en":
            sets["known items"] = _rows(bench.file(f"known-items/{site}.tsv"))
        for stage, home, cost in _stages(bench, bench.crawled(site)):
            searcher = Searcher(home)
            if cost:
                yield f"{site}, {stage}: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} CPU s, {cost.megabytes:.0f} MB"
            for name, rows in sets.items():
                ranks = [reciprocal_rank(searcher, text, pages.split(), "best") for text, pages in rows]
                yield f"{site}, {stage}: {name} {halves(ranks)}"
            empty = [
                sum(not searcher.search(Request(text)).total for text in texts)
                for texts in (off_topic, [text for text, _ in sets["questions"]])
            ]
            yield f"{site}, {stage}: nothing for {empty[0]} of {len(off_topic)} off-topic queries, {empty[1]} questions"


def scifact(bench: Bench) -> Iterator[str]:
    for stage, home, _ in _stages(bench, scifact_home(bench)):
        yield f"{stage}: nDCG@10 {halves(scifact_scores(bench, Searcher(home), 'best'))}"


def xquad(bench: Bench) -> Iterator[str]:
    """Questions in other languages for English paragraphs; then snippets, in the pages' own language."""
    *_, (_, home, _) = _stages(bench, snippets.site(bench, "en")[0], 'meaning.model = "multilingual"')
    searcher = Searcher(home)
    for language in snippets.LANGUAGES:
        articles = json.loads(bench.file(f"data/xquad/xquad.{language}.json").read_text())["data"]
        paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
        ranks = [
            reciprocal_rank(searcher, each["question"], [f"{number}.html"], "best")
            for number, paragraph in enumerate(paragraphs)
            for each in paragraph["qas"]
        ]
        yield f"{language} questions, English pages: MRR@10 {halves(ranks)}"
    shares = []
    for language in snippets.LANGUAGES:
        crawled, asked = snippets.site(bench, language)
        *_, (_, home, _) = _stages(bench, crawled)
        shares.append(mean(snippets.holding(Searcher(home), asked, "best")))
        yield f"{language}: the first snippet holds the answer for {shares[-1]:.1%}"
    yield f"on average {mean(shares):.1%}"


def best(bench: Bench) -> Iterator[str]:
    """The time of a search does not depend on the stage, since both give every passage a vector."""
    for site in bench.sites("pg", "jdk"):
        home = next(home for stage, home, _ in _stages(bench, bench.crawled(site)) if stage == "quick")
        pages, searcher = list(ready_text(home)), Searcher(home, cached_hits=0)
        files = VectorFiles.open(home.index_path)
        count = sum(len(segment.spans) for segment in files.segments)
        yield f"{site}: {count:,} passages; the index has {megabytes(home.index_path):.0f} MB"
        engines = {"Scavo": lambda text, searcher=searcher: searcher.search(Request(text))}
        engines["LanceDB"] = _lancedb(bench, home, files, pages)
        rounds = [
            [querying.timed(engine, pages, seed + 1) for engine in engines.values()]
            for seed in range(bench.runs)
        ]
        for name, (middle, slow) in zip(engines, np.median(rounds, axis=0), strict=True):
            yield f"{site}: {name} median {middle:.2f} ms, p95 {slow:.2f} ms"


def _lancedb(bench: Bench, home: Home, files: VectorFiles, pages: list) -> querying.Engine:
    """Its hybrid search among the same passages and vectors, with its default indexes."""
    os.environ["LANCEDB_LOG"] = "error"  # or it would spend time on two warnings for each search
    try:
        import lancedb
        import pyarrow as pa
    except ImportError:
        raise MissingError("lancedb is not installed") from None
    text_of = {(page.id, each.start): each.text for page in pages for each in passages(page)}
    texts, rows = [], []
    for segment, is_current in zip(files.segments, files.current(), strict=True):
        chosen = is_current.repeat(segment.counts)
        keys = zip(
            segment.ids.repeat(segment.counts)[chosen].tolist(),
            segment.spans[chosen, 0].tolist(),
            strict=True,
        )
        texts += map(text_of.__getitem__, keys)
        rows.append(segment.values[chosen].astype(np.float32))
    values = np.concatenate(rows)
    column = pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
    table = lancedb.connect(bench.scratch("lancedb")).create_table(
        "passages", pa.table({"text": texts, "vector": column})
    )
    table.create_index(metric="cosine")
    table.create_fts_index("text")
    model = Model.load(model_folder(home, files.manifest.model), QUERY_SECONDS)

    def search(text: str) -> object:
        query = (
            table.search(query_type="hybrid").vector(model.embed_query(text).astype(np.float32)).text(text)
        )
        return query.distance_type("cosine").select(["text"]).limit(10).to_arrow()

    return search
