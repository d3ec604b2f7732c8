"""How often a question gets a quoted answer, and how often that is right."""

import json
import re
from collections.abc import Iterator

from benchmarks import snippets
from benchmarks.bench import Bench
from benchmarks.meaning import OWN_QUESTIONS, _rows, _stages
from indexer.analysis.words import tidy
from indexer.search.request import Request
from indexer.search.searcher import Searcher


def answers(bench: Bench) -> Iterator[str]:
    for stage, home, _ in _stages(bench, snippets.site(bench, "en")[0]):
        if stage != "quick":
            yield from (f"XQuAD, {stage}: {line}" for line in on_xquad(bench, Searcher(home)))
    for site in bench.sites("pg", "py", "apache-en"):
        home = next(home for stage, home, _ in _stages(bench, bench.crawled(site)) if stage == "quick")
        yield from (f"{site}: {line}" for line in on_manual(site, Searcher(home)))


def _quoted(searcher: Searcher, question: str, *left_out: str) -> str:
    answer = searcher.search(Request(question, answer=True, per_page=1, exclude=left_out)).answer
    return answer.text if answer else ""


def on_xquad(bench: Bench, searcher: Searcher) -> Iterator[str]:
    """The half of the questions on which no threshold was chosen; then the same without the page that answers."""
    articles = json.loads(bench.file("data/xquad/xquad.en.json").read_text())["data"]
    paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
    asked = [
        (tidy(each["question"]), tidy(each["answers"][0]["text"]), f"/{number}.html")
        for number, paragraph in enumerate(paragraphs)
        for each in paragraph["qas"]
    ][1::2]
    right = [answer in quote for question, answer, _ in asked if (quote := _quoted(searcher, question))]
    yield f"quoted for {len(right)} of {len(asked)} questions, and {sum(right)} hold the answer"
    yield f"quoted for {sum(bool(_quoted(searcher, q, page)) for q, _, page in asked)} when their page is left out"


def on_manual(site: str, searcher: Searcher) -> Iterator[str]:
    """Each line of answers.tsv has a site, a question, and a pattern that a right answer has."""
    asked = [
        (question, right) for name, question, right in _rows(OWN_QUESTIONS / "answers.tsv") if name == site
    ]
    quotes = [(question, quote, right) for question, right in asked if (quote := _quoted(searcher, question))]
    wrong = [
        f"  {question}: {quote}"
        for question, quote, right in quotes
        if not re.search(right, quote, re.IGNORECASE)
    ]
    yield f"quoted for {len(quotes)} of {len(asked)} questions, and {len(quotes) - len(wrong)} are right"
    yield from wrong
    off_topic = (OWN_QUESTIONS / "off-topic.txt").read_text().splitlines()
    yield f"quoted for {sum(bool(_quoted(searcher, text)) for text in off_topic)} of {len(off_topic)} off-topic queries"
