"""Ends a run: finds the pages that it did not reach, has it judged, and applies what is not held."""

from collections import Counter
from collections.abc import Collection
from functools import partial
from itertools import groupby

from indexer.batching import batches
from indexer.errors import InputError
from indexer.lifecycle import changes, holds
from indexer.lifecycle.rules import load_rules
from indexer.lifecycle.runs import removal_of, save_visits
from indexer.lifecycle.transitions import Fetched
from indexer.model.visit import NOWHERE, Outcome, Visit
from indexer.store import counters, expiry, history, pending_changes, revisits
from indexer.store.counters import CounterKind
from indexer.store.crawl_runs import UNORDERED, CrawlRun, CrawlState
from indexer.store.database import Connection, Store
from indexer.urls.identity import origin_of
from indexer.urls.scope import is_inside
from indexer.urls.subtrees import host_of

_COUNTED_ANYWAY = 20_000
"""Counting a larger site's searchable pages would cost a run that saw few of them more than all else."""
_APPLIED_AT_ONCE = 100


def finalize(
    store: Store, run: CrawlRun, swept: Collection[str], hold_share: float, filtered: bool = False
) -> history.Crawl:
    """Ends a run, which covered the roots `swept` in full. Several crawlers may finalize one run at once.

    A `filtered` run covered only what its options let through, so it misses only what a run like it found.
    """
    with store.writing() as connection:
        if run.is_open(connection):
            for root in swept:
                _save_unreached(connection, run, root, filtered)
            holds.judge(connection, run, {host_of(root) for root in swept}, hold_share)
            run.note(connection, state=CrawlState.JUDGED)
    return complete(store, run)


def complete(store: Store, run: CrawlRun) -> history.Crawl:
    """Applies what a judged run is not held for, and marks it as ended. It can be repeated after a crash."""
    _apply_pending(store, crawl_id=run.id)
    with store.writing() as connection:
        if run.state(connection) is CrawlState.JUDGED:
            _finish(connection, run)
        return history.crawl(connection, run.id)


def approve(store: Store, hold_id: int) -> int:
    """Applies what is held, and returns the id of its crawl."""
    with store.writing() as connection:
        hold = _open_hold(connection, hold_id)
        pending_changes.note_approved(connection, hold_id)
    _apply_pending(store, hold_id=hold_id)
    return hold.crawl_id


def drop(connection: Connection, hold_id: int) -> None:
    _open_hold(connection, hold_id)
    pending_changes.drop_hold(connection, hold_id)


def finish_interrupted(store: Store) -> None:
    """Carries through the judgements and approvals whose process ended before it had applied them."""
    with store.reading() as connection:
        runs = CrawlRun.judged(connection)
        approved = pending_changes.approved_holds(connection)
    for run in runs:
        complete(store, run)
    for hold_id in approved:
        _apply_pending(store, hold_id=hold_id)


def _open_hold(connection: Connection, hold_id: int) -> history.Hold:
    for hold in history.open_holds(connection):
        if hold.id == hold_id:
            return hold
    raise InputError(f"There is no hold {hold_id}. A later crawl may have taken its place.")


def _save_unreached(connection: Connection, run: CrawlRun, root: str, filtered: bool) -> None:
    """Absence proves something only about the pages that this crawl could have found."""
    is_whole_site = root == origin_of(root) + "/"
    unreached = []
    for url, found_within, last_start in revisits.unreached(connection, run.id, host_of(root), filtered):
        if found_within == NOWHERE:  # only partial crawls have found it
            was_in_view = is_whole_site or is_inside(last_start or "", root)
        else:  # a wider crawl may have found it by a link or a sitemap that this one never saw
            was_in_view = is_inside(found_within, root)
        if was_in_view and is_inside(url, root):
            unreached.append(url)
    for batch in batches(unreached):
        reason = "a complete crawl found no way to it"
        save_visits(connection, run, [Visit(url, Outcome.UNREACHED, reason) for url in batch])


def _apply_pending(store: Store, crawl_id: int | None = None, hold_id: int | None = None) -> None:
    """Applies pending changes in short transactions, so that others can write meanwhile."""
    while True:
        with store.writing() as connection:
            taken = pending_changes.take(connection, crawl_id, hold_id, _APPLIED_AT_ONCE)
            if not taken:
                return
            for run_id, group in groupby(taken, lambda change: change[0]):
                _apply_judged(connection, CrawlRun(run_id), {key: visit for _, key, visit in group})


def _apply_judged(connection: Connection, run: CrawlRun, visits: dict[int, Visit]) -> None:
    facts = run.facts(connection)
    events = {
        key: Fetched(visit, facts.source, run.id, facts.ordered_at, is_judged=True)
        for key, visit in visits.items()
    }
    removal = partial(removal_of, connection, run)
    done = changes.apply(connection, load_rules(connection), events, removal, facts.is_awaited)
    edited = [before.id for before, step in done if step.page.has_text]
    revisits.note_checked(connection, edited, changed=True)
    revisits.note_checked(connection, list(visits.keys() - edited), changed=False)
    kinds = Counter(step.history[0] for _, step in done if step.history)
    counters.add(connection, run.id, CounterKind.CHANGE, kinds)


def _finish(connection: Connection, run: CrawlRun) -> None:
    def read(kind: CounterKind) -> Counter[str]:
        return counters.read(connection, run.id, kind)

    kinds = read(CounterKind.CHANGE)
    visited = read(CounterKind.HOST_EXAMINED) + read(CounterKind.HOST_NEW)
    hosts = {part.partition(" ")[0] for part in visited} | set(map(host_of, read(CounterKind.SWEPT)))
    good = kinds["new"] + kinds["changed"] + kinds["unchanged"]
    # A crawl that was given somewhere to start must come back with a page; a refresh may find only a 404 due.
    had_start = read(CounterKind.FOUND).total() > 0 and run.facts(connection).spider not in UNORDERED
    if pending_changes.was_held(connection, run.id):
        state = CrawlState.HELD
    elif kinds["stale"] > good or (not good and (kinds["failed"] or had_start)):
        state = CrawlState.FAILED
    else:
        state = CrawlState.DONE
    expiry.expire_daily(connection)
    searchable = revisits.count_searchable(connection, hosts, _COUNTED_ANYWAY + 20 * visited.total())
    run.end(connection, state, searchable=searchable)
