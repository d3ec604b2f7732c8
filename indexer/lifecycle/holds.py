"""Judges a run's pending changes, and holds those that would wreck a site.

A site is judged in parts: its public pages, its private pages, and each local folder. So expired credentials
cannot hide among the good answers for public pages. Memory does not grow with the pages that were merely edited.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from indexer.lifecycle.changes import Change
from indexer.model.page import Page, PageSource
from indexer.model.similarity import PageText, url_words
from indexer.model.visit import NOWHERE, FrontierEntry, Outcome, Visit
from indexer.store import counters, pages, pending_changes, revisits
from indexer.store.counters import CounterKind
from indexer.store.crawl_runs import CrawlRun, RunFacts
from indexer.store.database import Connection
from indexer.store.history import Crawl
from indexer.store.pending_changes import Harm, PendingChange
from indexer.urls.identity import page_id
from indexer.urls.scope import is_same_site
from indexer.urls.subtrees import host_of

_FEW = 3
"""So many pages may go on top of the share that a site may lose, or a small site could never lose any."""
_COUNTED_PAGES = 1000
_MIN_WITNESSES, _MAX_WITNESSES = 4, 40
_STRAY_WORDS = 3
"""Two copies of one error page may differ in so many words, such as a server's name."""
_COMPARED_TEXTS = 20
_SAME = "it shows the same text as other pages"
_ASTRAY = "it redirects, but not to its own text"


def is_protected(page: Page) -> bool:
    """Whether a hold protects the page. One that is closed is protected too, since it may return."""
    return page.has_text and not page.visibility.hidden_because


def part_of(page: Page, run: RunFacts) -> str:
    """Names the part of a site that a page is judged with. The name's first word is the host."""
    host = host_of(page.url)
    if run.source is PageSource.FOLDER:
        return f"{host} folder {page_id(run.start):x}"
    return f"{host} private" if page.visibility.private else host


def defer(connection: Connection, run: CrawlRun, facts: RunFacts, deferred: Sequence[Change]) -> None:
    """Keeps visits as pending changes, each with the harm that it would do."""
    copies = pages.contents_and_link_counts(connection, [before.id for before, _ in deferred])
    rows = []
    for before, step in deferred:
        assert step.visit is not None
        harm, reason = _harm(step.visit, *copies[before.id]) if is_protected(before) else (Harm.NONE, "")
        rows.append((before.id, part_of(before, facts), harm, reason, step.visit))
    pending_changes.save(connection, run.id, rows)


def _harm(visit: Visit, old_content: bytes, old_links: int) -> tuple[Harm, str]:
    if visit.copy is None or visit.copy.digest is None:
        return Harm.LOSS, visit.reason
    old, new = PageText.of(old_content), PageText.of(visit.copy.content)
    if len(old.text) > 10 * len(new.text) + (200 if new.text else 0):
        return Harm.LOSS, "it lost nearly all its text"
    if old.survives_in(new) and 2 * len(visit.links) >= old_links:
        is_plain_edit = old.title == new.title and len(old.words - new.words) <= len(old.words) / 10
        return Harm.NONE if is_plain_edit else Harm.SLIGHT, ""
    is_replaced = old_links > 0 and not visit.links and old.title != new.title
    return Harm.LOSS if is_replaced else Harm.DOUBTFUL, f"it became “{new.title}”"


@dataclass
class _Damage:
    """What a run would do to one part of a site."""

    examined: int = 0
    new: int = 0
    size: int = 0
    """The part's pages, as far as the run was meant to reach them."""
    lost: dict[int, str] = field(default_factory=dict)
    """The pages whose text could no longer be found, with the cause."""
    doubtful: dict[int, str] = field(default_factory=dict)
    was_held: bool = False
    """Whether an earlier run was held for one of these losses already."""
    lost_by_others: int = 0
    examined_by_others: int = 0

    def is_wreck(self, share: float) -> bool:
        if not self.lost:
            return False
        is_wiped = len(self.lost) >= self.examined and len(self.lost) > self.new
        # Runs that each see a little of a site must not be able to take it apart a few pages at a time.
        examined = self.examined + self.examined_by_others
        allowed = share * examined + _FEW * min(1, examined / max(self.size, 1))
        return is_wiped or self.was_held or len(self.lost) + self.lost_by_others > allowed


def judge(connection: Connection, run: CrawlRun, covered: Collection[str], share: float) -> None:
    """Holds the run for the parts that it would wreck. It went through the hosts `covered` in full."""
    damage = _assess(connection, run, covered) if share < 1 else {}
    pending_changes.release(connection, run.id)
    for part, found in damage.items():
        if found.is_wreck(share):
            causes = Counter(found.lost.values()).most_common(3)
            listed = "; ".join(f"{cause} ({count:,})" for cause, count in causes)
            reason = f"{len(found.lost):,} of {found.examined:,} pages would be lost: {listed}"
            site = part.partition(" ")[0] or "local files"
            pending_changes.hold(connection, run.id, site, reason, found.lost.keys() | found.doubtful.keys())


def hold_problem(crawl: Crawl) -> str:
    """Tells the operator for which sites a crawl is held, and what to do; empty if it is held for none."""
    return "\n".join(
        f"The crawl is held for {hold.site}, whose pages stay searchable. {hold.reason}. "
        f"If that is right, `scavo approve {hold.id}`; if not, `scavo drop {hold.id}`."
        for hold in crawl.holds
    )


def witnesses(connection: Connection, run: CrawlRun, share: float) -> list[FrontierEntry]:
    """Further pages to ask for, where a run has seen too little of a site to tell a few losses from a breakdown."""
    entries = []
    started_at = run.facts(connection).started_at
    for part, found in _assess(connection, run, ()).items() if 0 < share < 1 else ():
        wanted = max(_MIN_WITNESSES, math.ceil(len(found.lost) / share) + 1 - found.examined)
        if found.is_wreck(share) and found.size > found.examined and wanted <= _MAX_WITNESSES:
            host, _, kind = part.partition(" ")
            for key, url in revisits.not_reached_since(connection, host, bool(kind), started_at, wanted):
                entries.append(FrontierEntry(key, url, NOWHERE))
    return entries


def _assess(connection: Connection, run: CrawlRun, covered: Collection[str]) -> dict[str, _Damage]:
    facts = run.facts(connection)
    moves = dict(name.split(" ") for name in counters.read(connection, run.id, CounterKind.MOVED))
    damage = {}
    for part in pending_changes.harmed_parts(connection, run.id):
        found = damage[part] = _Damage(
            examined=counters.read(connection, run.id, CounterKind.HOST_EXAMINED, [part])[part],
            new=counters.read(connection, run.id, CounterKind.HOST_NEW, [part])[part],
        )
        changes = pending_changes.harmful(connection, run.id, part)
        found.lost = dict(_losses(connection, changes, facts, moves)) | _same_texts(connection, changes)
        found.doubtful = {each.page_id: each.reason for each in changes if each.harm is Harm.DOUBTFUL}
        found.was_held = any(each.is_held and each.page_id in found.lost for each in changes)
        found.lost_by_others, found.examined_by_others = pending_changes.of_other_runs(
            connection, run.id, part
        )
        host, _, kind = part.partition(" ")
        if facts.source is PageSource.CRAWL and host not in covered:
            found.size = revisits.count_with_text(connection, host, bool(kind), _COUNTED_PAGES)
        if found.examined < min(_FEW, found.size):  # one or two pages that were rewritten prove no sound site
            found.lost = found.doubtful | found.lost
    return damage


def _losses(
    connection: Connection, changes: Sequence[PendingChange], run: RunFacts, moves: Mapping[str, str]
) -> Iterator[tuple[int, str]]:
    """The pages whose text would be found at no address, with the cause."""
    redirects = {}
    for change in changes:
        if change.redirect_id is not None:
            redirects[change.page_id] = pages.redirect_end(connection, change.redirect_id)
        elif change.harm is Harm.LOSS and not _lives_on(connection, change, run, moves):
            yield change.page_id, change.reason

    def text_of(key: int) -> PageText:
        return PageText.of(pages.content(connection, key))

    arrivals = Counter(end.id for end in redirects.values() if end)
    for key, end in redirects.items():
        if end is None or arrivals[end.id] > 2 or not text_of(key).survives_in(text_of(end.id)):
            yield key, _ASTRAY


def _lives_on(connection: Connection, change: PendingChange, run: RunFacts, moves: Mapping[str, str]) -> bool:
    """Whether a page that the run did not reach has moved with its site, or has a duplicate that was reached."""
    if change.outcome is not Outcome.UNREACHED:
        return False
    moved = [
        page_id(new + change.url.removeprefix(old))
        for old, new in moves.items()
        if change.url.startswith(old)
    ]
    if moved and any(page.has_text for page in pages.states(connection, moved).values()):
        return True
    # A copy on another site is no substitute: searches within this one would not find it.
    duplicates = pending_changes.sound_duplicates(connection, change.page_id, run.started_at)
    return any(is_same_site(url, change.url) for url in duplicates)


def _same_texts(connection: Connection, changes: Sequence[PendingChange]) -> dict[int, str]:
    """The pages that used to differ from each other, and have come to say the same."""
    seen: list[tuple[int, frozenset[str], frozenset[str]]] = []
    same = {}
    for change in changes:
        if change.outcome is not Outcome.KEPT:
            continue
        echoed = url_words(change.url)
        old = PageText.of(pages.content(connection, change.page_id)).words - echoed
        new = PageText.of(pending_changes.new_content(connection, change.page_id)).words - echoed
        for other, other_old, other_new in seen:
            if _have_converged(old ^ other_old, new ^ other_new):
                same[change.page_id] = same[other] = _SAME
                break
        else:
            seen = [*seen[1 - _COMPARED_TEXTS :], (change.page_id, old, new)]
    return same


def _have_converged(before: frozenset[str], after: frozenset[str]) -> bool:
    """Whether two pages have come to say the same, given the words in which they differed before and do now.

    They are also compared without the words that hold a digit, since ids and times make any number of those.
    """
    counts = [(len(before), len(after)), (sum(map(str.isalpha, before)), sum(map(str.isalpha, after)))]
    return any(now <= 2 * _STRAY_WORDS and earlier > 3 * now for earlier, now in counts)
