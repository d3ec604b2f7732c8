"""Crawls without a crawler, and schedules whose turn has come."""

import time

from msgspec import json
from msgspec.structs import replace

from crawler.options import Options
from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.indexing.update import update
from indexer.lifecycle.finalize import finalize
from indexer.lifecycle.runs import save_visits
from indexer.model.visit import Outcome, Visit
from indexer.store import jobs
from indexer.store.crawl_runs import CrawlRun
from tests.support.loopback import page, prose
from tests.support.product import ORIGIN


def begin(product, start=f"{ORIGIN}/", started_at=None, **options):
    key = json.encode(Options(start=start, **options)).decode()
    with product.store.writing() as connection:
        return CrawlRun.begin(connection, "site", start, key, started_at)


def crawl(product, answers, start=f"{ORIGIN}/", hold_share=1.0, origin=ORIGIN, **options):
    """Runs a crawl that gets {path: HTML or Outcome}, without a crawler."""
    visits = [
        Visit(origin + path, answer, f"it is {answer}")
        if isinstance(answer, Outcome)
        else extract(Source(origin + path, answer.encode(), content_type="text/html"))
        for path, answer in answers.items()
    ]
    begun = begin(product, start, **options)
    with product.store.writing() as connection:
        save_visits(connection, begun, visits)
    finalize(product.store, begun, (), hold_share)
    update(product.store, product.settings)


def pages_of(*paths):
    return {path: page(path, f"before {prose(number, 40)}") for number, path in enumerate(paths)}


def make_due(product):
    with product.store.writing() as connection:
        for schedule in jobs.all_schedules(connection):
            jobs.delete_schedule(connection, schedule.url)
            jobs.save_schedule(connection, replace(schedule, next_at=time.time() - 1))
