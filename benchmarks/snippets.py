"""How often the first hit's snippet holds the answer to a question of XQuAD, asked in the pages' own language."""

import json
from collections.abc import Iterator
from html import escape
from statistics import mean

from benchmarks.bench import SCAVO, Bench, run
from indexer.analysis.words import tidy
from indexer.config.home import Home
from indexer.query.parse import Mode
from indexer.search.request import Request
from indexer.search.searcher import Searcher

LANGUAGES = ("en", "de", "es", "hi", "zh")


def site(bench: Bench, language: str) -> tuple[Home, list[tuple[str, str]]]:
    """A data folder with one untitled page for each paragraph; and the questions with their answers."""
    articles = json.loads(bench.file(f"data/xquad/xquad.{language}.json").read_text())["data"]
    paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
    name = f"xquad-{language}"
    if name not in bench.crawled_already:
        pages = bench.scratch(name)
        for number, paragraph in enumerate(paragraphs):
            page = f"<html lang={language}><meta charset=utf-8><p>{escape(paragraph['context'])}"
            (pages / f"{number}.html").write_text(page)
        run([*SCAVO, "folder", pages, "--url", "https://example.org/"], bench.scratch(f"home-{name}"))
        bench.crawled_already.add(name)
    asked = [question for paragraph in paragraphs for question in paragraph["qas"]]
    return bench.home(name), [(tidy(each["question"]), tidy(each["answers"][0]["text"])) for each in asked]


def holding(searcher: Searcher, questions: list[tuple[str, str]], mode: Mode) -> list[bool]:
    """For each question, whether the first snippet holds its answer."""
    return [
        any(answer in hit.snippet for hit in searcher.search(Request(question, mode, per_page=1)).hits)
        for question, answer in questions
    ]


def snippets(bench: Bench) -> Iterator[str]:
    shares = []
    for language in LANGUAGES:
        home, questions = site(bench, language)
        held = holding(Searcher(home), questions, "any")
        shares.append((mean(held), mean(held[::2]), mean(held[1::2])))
        yield f"{language}: {mean(held):.1%} of {len(held):,}"
    whole, tuning, other = map(mean, zip(*shares, strict=True))
    yield f"the first snippet holds the answer for {whole:.1%} (tuning half {tuning:.1%}, other half {other:.1%})"
