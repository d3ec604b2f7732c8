"""Tries the standing checks after a change, so that each break is mailed, whatever caused it."""

import time
from math import inf

from indexer.admin.checks import CheckResult, run_checks
from indexer.admin.mail import note_checks
from indexer.config.home import Home
from indexer.config.reloading import file_signature
from indexer.errors import ScavoError
from indexer.jobs.queue import enqueue
from indexer.search.searcher import Searcher
from indexer.store.database import Store

_LOOK_SECONDS = 10


def review_checks(store: Store, searcher: Searcher) -> list[CheckResult]:
    """Returns the checks that fail, and queues a mail if someone has not been told of one."""
    results, mail = run_checks(searcher), searcher.settings().mail
    if note_checks(store, mail, results) and mail.host:
        enqueue(store, "notify")
    return [result for result in results if not result.passed]


class CheckWatch:
    """Lets the worker notice what no crawl does: an approval, a removal, a push, or a change of the ranking."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._searcher: Searcher | None = None
        self._looked_at = -inf
        self._reviewed: object = None

    def step(self, store: Store) -> None:
        if time.monotonic() - self._looked_at < _LOOK_SECONDS:
            return
        home = self._home
        self._searcher = searcher = self._searcher or Searcher(home)
        files = home.settings_file, home.synonyms_file, home.common_words_file
        try:
            state = searcher.index().state, list(map(file_signature, files))
            if state != self._reviewed:
                review_checks(store, searcher)
                self._reviewed = state
        except ScavoError:
            pass  # the index is away or waits for its rebuild, which must not hold up the jobs
        self._looked_at = time.monotonic()
