"""Whatever happens to a site and whatever the operator does, each searcher finds what a simple model says.

The store, the extractor, the index and the operator's commands are real. In place of the crawler stands a loop
that saves a made-up site's answers. For a long run, set SCAVO_TEST_HISTORIES to a few hundred.
"""

import os
import shutil
import tempfile
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from msgspec import structs

from indexer.admin import approval, backup, crawls, removals
from indexer.admin.recovery import recover
from indexer.admin.restore import restore
from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.indexing.update import update, update_during_crawl
from indexer.lifecycle.finalize import finalize
from indexer.lifecycle.rules import adopt_settings
from indexer.lifecycle.runs import save_reached
from indexer.model.filters import under_label
from indexer.model.visit import NOWHERE, Outcome, Visit
from indexer.processes.operations import needs_recovery, operation
from indexer.store import history
from indexer.store.crawl_runs import CrawlRun
from indexer.store.revisits import Reach
from indexer.urls.identity import page_id
from indexer.urls.subtrees import typed_subtree
from tests.indexer.lifecycle.model import (
    CLOSED,
    FAILED,
    LIMITED_TO,
    ROOT,
    Page,
    Pages,
    Rules,
    Table,
    Undoable,
    tick,
)
from tests.support.loopback import page, prose
from tests.support.product import Product

SECTIONS = [f"{ROOT}{name}/" for name in ("docs", "hr", "it")]
URLS = [f"{section}{number}" for section in SECTIONS for number in range(3)]
PUBLISHED = ROOT + "files/"
SEARCHERS = {"anonymous": False, "limited": (under_label(typed_subtree(LIMITED_TO)),), "full": True}
HOLD_SHARE = 0.2

places = st.sampled_from([ROOT, *SECTIONS])
urls = st.sampled_from(URLS)
picks = st.integers(0, 20)
tables = st.builds(
    Table, st.sampled_from([None, True, False]), st.booleans(), st.sampled_from([False] * 3 + [True])
)
# Each place lies past the point from which an operation is certain to be finished.
kills = st.sampled_from(
    [None] * 3
    + ["indexer.store.outbox.pending", "indexer.store.outbox.clear", "indexer.store.pending_changes.take"]
)
restore_kills = kills | st.sampled_from(["indexer.admin.restore.copy_store", "indexer.admin.restore.editing"])


class Killed(BaseException):
    pass


@dataclass
class Run:
    stored: CrawlRun
    root: str
    ordered_at: int
    queue: list

    @property
    def name(self):
        return "run", self.stored.id


def pick(choices, number):
    return sorted(choices)[number % len(choices)]


def link_word(url):
    return "via" + url.removeprefix(ROOT).replace("/", "x")


class PageLife(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.scavo = Product(self.folder / "data")
        self.share = self.folder / "share"
        self.share.mkdir()
        self.files = {}
        self.site = {url: f"Edition {tick()}" for url in URLS}
        self.unlinked = set()
        self.outage = None
        self.pages, self.rules = Pages(), Rules()
        self.runs, self.backup = [], None

    def teardown(self):
        self.scavo.store.close()
        shutil.rmtree(self.folder)

    @initialize(root=tables, hr=tables)
    def first_crawl(self, root, hr):
        self.set_tables({ROOT: replace(root, exclude=False), LIMITED_TO: replace(hr, exclude=False)})
        self.crawl(ROOT, None)

    # The site.

    @rule(url=urls, change=st.sampled_from(["edit", "edit", "gone", "redirect", "sign-in wall", "cut body"]))
    def change_page(self, url, change):
        self.site[url] = f"Edition {tick()}" if change == "edit" else change

    @rule(place=places, change=st.sampled_from(["edit", "gone", "sign-in wall"]))
    def change_section(self, place, change):
        for url in URLS:
            if url.startswith(place):
                self.change_page(url, change)

    @rule(url=urls)
    def link_or_unlink(self, url):
        self.unlinked ^= {url}

    @rule(outage=st.sampled_from([None, None, "maintenance", "gone", "cut body"]))
    def set_outage(self, outage):
        self.outage = outage

    def fetch(self, url):
        """Returns the crawler's visit, and the answer as the model takes it."""
        visit, answer = self.ask(url)
        place = self.rules.credentials_of(url)
        return structs.replace(visit, credentials_of=place and typed_subtree(place)), answer

    def ask(self, url):
        state, signed_in = self.outage or self.site[url], self.rules.has_credentials(url)
        if state == "cut body" or (state == "sign-in wall" and signed_in):
            return Visit(url, Outcome.FAILED, state), FAILED
        if state == "sign-in wall":
            return Visit(url, Outcome.CLOSED, state), CLOSED
        if state == "gone":
            return Visit(url, Outcome.GONE, state, 404, private=signed_in), None
        if state == "redirect":
            target = URLS[URLS.index(url) - 1]
            return Visit(url, Outcome.REDIRECT, state, 301, redirect=target, private=signed_in), None
        if state == "maintenance":
            state = f"Maintenance {tick()}"
            html = page(state, "We will be back soon. Please try again in a few minutes.")
        else:
            link = f'<a href="{URLS[URLS.index(url) - 4]}">{link_word(url)}</a>'
            html = page(state, f"<p>{prose(url)} {link} {prose(url, 5)}</p>")
        return extract(Source(url, html.encode(), "text/html", private=signed_in)), state

    # Crawls, which may overlap.

    @precondition(lambda self: len(self.runs) < 3)
    @rule(root=places | st.just(NOWHERE))
    def begin_run(self, root):
        """A run without a root is a refresh."""
        adopt_settings(self.scavo.store, self.scavo.settings)
        with self.scavo.store.writing() as connection:
            stored = CrawlRun.begin(connection, "site" if root else "refresh", root, options=str(tick()))
        if root:
            queue = [url for url in URLS if url.startswith(root) and url not in self.unlinked]
        else:
            queue = [url for url, page in self.pages.known.items() if page.found_within]
        self.runs.append(Run(stored, root, tick() if root else 0, queue))
        self.pages.undoable["run", stored.id] = Undoable(tick())

    @precondition(lambda self: self.runs)
    @rule(number=picks, count=st.integers(1, 5), kill=kills)
    def go_on(self, number, count, kill):
        run = self.runs[number % len(self.runs)]
        reached = []
        for url in run.queue[:count]:
            if self.outage == "maintenance" and not self.pages.known.get(url, Page()).title:
                continue  # a maintenance page links to nothing
            visit, answer = self.fetch(url)
            reached.append((page_id(url), visit, Reach(run.root)))
            if not self.pages.keeps_out(self.rules, url, run.ordered_at):
                self.pages.answer(run.name, url, answer, credentials_of=self.rules.credentials_of(url))
                self.pages.reach(url, run.root)
        del run.queue[:count]
        with self.killed_in(kill), operation(self.scavo.home):
            with self.scavo.store.writing() as connection:
                save_reached(connection, run.stored, reached)
            update_during_crawl(self.scavo.store, self.scavo.settings)

    @precondition(lambda self: self.runs)
    @rule(number=picks, kill=kills, whole=st.booleans())
    def end_run(self, number, kill, whole):
        run = self.runs[number % len(self.runs)]
        if whole:
            self.go_on(number, len(URLS), None)
        self.runs.remove(run)
        swept = [run.root] if run.root and not run.queue else []
        for root in swept:
            self.pages.sweep(run.name, root)
        with self.killed_in(kill), operation(self.scavo.home):
            finalize(self.scavo.store, run.stored, swept, HOLD_SHARE)
            update(self.scavo.store, self.scavo.settings)
        # Where exactly a hold begins is a matter of judgement, so the model asks. It knows the two extremes.
        held = {url for hold in self.holds() if hold.crawl_id == run.stored.id for url in self.held(hold)}
        waiting = self.pages.waiting_for(run.name)
        assert held <= waiting
        for url in held:
            titles = self.pages.known[url].title, self.pages.waiting[url][1].title
            assert not all(title and title.startswith("Edition") for title in titles), "an edit is held"
        self.pages.apply(self.rules, waiting - held)

    @precondition(lambda self: len(self.runs) < 3)
    @rule(root=places, kill=kills)
    def crawl(self, root, kill):
        before = self.pages.found(self.rules, "full")
        is_sound = all(title.startswith("Edition") for url, title in before.items() if url in URLS)
        self.begin_run(root)
        self.end_run(len(self.runs) - 1, kill, whole=True)
        if self.outage and is_sound and not self.unlinked:
            assert self.pages.found(self.rules, "full") == before, "an outage took pages"

    # A local folder.

    @rule(
        changes=st.dictionaries(st.sampled_from(["a.html", "b.html", "c.html"]), st.booleans()),
        how=st.sampled_from(["private", "public", "published"]),
    )
    def run_folder(self, changes, how):
        for name, is_there in ({"kept.html": True} | changes).items():
            if not is_there:
                self.files.pop(name, None)
                (self.share / name).unlink(missing_ok=True)
            elif name in changes or name not in self.files:
                self.files[name] = f"Edition {tick()}"
                (self.share / name).write_text(page(self.files[name], prose(name)))
        root = PUBLISHED if how == "published" else self.share.as_uri() + "/"
        self.rules = replace(self.rules, folder_root=root, folder_public=how != "private")
        known = self.last_run()
        self.scavo.index_folder(self.share, root if how == "published" else None, how == "public")
        if (run := self.last_run()) == known:
            run = "run", -tick()  # nothing had changed, so there is no run to undo
        self.pages.undoable[run] = Undoable(tick())
        there = {root + name: title for name, title in self.files.items()}
        there = {url: title for url, title in there.items() if not self.rules.excludes(url)}
        gone = [url for url, page in self.pages.known.items() if page.is_file and page.title]
        for url, title in (dict.fromkeys(gone) | there).items():
            self.pages.answer(run, url, title, is_file=True, is_missed=not title)
        held = {url for hold in self.holds() if hold.crawl_id == run[1] for url in self.held(hold)}
        assert not held & there.keys()
        self.pages.apply(self.rules, self.pages.waiting_for(run) - held)

    def last_run(self):
        with self.scavo.store.reading() as connection:
            return "run", history.latest(connection, 1)[0].id

    # The operator.

    @rule(place=places, table=st.none() | tables)
    def edit_settings(self, place, table):
        self.set_tables({key: each for key, each in (self.rules.tables | {place: table}).items() if each})

    def change_rules(self, **changes):
        """A running crawl has kept away from an excluded page, which is no sign that the page is gone."""
        before, self.rules = self.rules, replace(self.rules, **changes)
        for url in URLS:
            if before.excludes(url) and not self.rules.excludes(url):
                self.pages.reached_at[url] = tick()

    def set_tables(self, tables):
        self.change_rules(tables=tables)
        lines = ["[[web.access]]", 'groups = ["hr"]', f'under = ["{LIMITED_TO}"]']
        for place, table in tables.items():
            lines += ["[[site]]", f'url = "{place}"']
            if table.public is not None:
                lines.append(f"crawl.public = {str(table.public).lower()}")
            if table.credentials:
                lines.append('crawl.cookies_env = "COOKIES"')
            if table.exclude:
                lines.append('crawl.exclude = ["example.org/"]')
        self.scavo.configure(
            '[web]\ntrusted_proxies = ["127.0.0.1"]\ngroups_header = "Groups"\n' + "\n".join(lines)
        )
        self.reopen()

    @precondition(lambda self: self.pages.removable(bool))
    @rule(number=picks, kill=kills)
    def remove_page(self, number, kill):
        url = pick(self.pages.removable(bool), number)
        with self.killed_in(kill):
            removals.remove(self.scavo.store, self.scavo.settings, url, subtree=False)
        self.pages.remove(self.last_removal(), [url])

    @rule(branch=st.sampled_from(SECTIONS), kill=kills)
    def remove_branch(self, branch, kill):
        if inside := self.pages.removable(lambda url: url.startswith(branch)):
            with self.killed_in(kill):
                removals.remove(self.scavo.store, self.scavo.settings, branch, subtree=True)
            self.pages.remove(self.last_removal(), inside, branch=branch)
            self.runs = [run for run in self.runs if run.root != branch]

    @rule(branch=st.sampled_from([*SECTIONS, PUBLISHED]), kill=kills)
    def exclude_or_lift(self, branch, kill):
        is_excluded = branch in self.rules.exclusions
        with self.killed_in(kill):
            command = removals.lift if is_excluded else removals.exclude
            command(self.scavo.store, self.scavo.settings, branch)
        self.change_rules(exclusions=self.rules.exclusions ^ {branch})
        for name, undoable in reversed(list(self.pages.undoable.items())):
            if is_excluded and undoable.exclusion == branch:
                self.pages.undo(name)
        if not is_excluded and (inside := self.pages.removable(lambda url: url.startswith(branch))):
            self.pages.remove(self.last_removal(), inside, exclusion=branch)

    def last_removal(self):
        return "removal", removals.removals(self.scavo.store, 1)[0].id

    @precondition(lambda self: self.pages.undoable)
    @rule(age=st.integers(0, 4), kill=kills)
    def undo(self, age, kill):
        names = list(reversed(self.pages.undoable))
        kind, key = name = names[age % len(names)]
        if key > 0:
            with self.killed_in(kill):
                command = removals.undo_whole_crawl if kind == "run" else removals.undo
                command(self.scavo.store, self.scavo.settings, key)
        self.runs = [run for run in self.runs if run.name != name]
        self.change_rules(exclusions=self.rules.exclusions - {self.pages.undoable[name].exclusion})
        self.pages.undo(name)

    @precondition(lambda self: self.pages.waiting and self.holds())
    @rule(number=picks, approve=st.booleans(), kill=kills)
    def decide(self, number, approve, kill):
        hold = self.holds()[number % len(self.holds())]
        held = self.held(hold)
        assert held <= self.pages.waiting.keys()
        if approve:
            with self.killed_in(kill):
                approval.approve(self.scavo.store, self.scavo.settings, hold.id)
            self.pages.apply(self.rules, held)
        else:
            approval.drop(self.scavo.store, hold.id)
            self.pages.forget(held)

    def holds(self):
        return crawls.holds(self.scavo.store)

    def held(self, hold):
        with self.scavo.store.reading() as connection:
            return {url for url, _ in history.held_pages(connection, hold.id, 100)}

    @precondition(lambda self: not self.runs)
    @rule()
    def back_up(self):
        file = backup.back_up(self.scavo.store, self.folder / f"{tick()}.zip")
        self.backup = file, deepcopy(self.pages), self.rules

    @precondition(lambda self: self.backup and not self.runs)
    @rule(kill=restore_kills)
    def restore(self, kill):
        """The pages go back. Closures and exclusions stay, and so do today's settings if the old ones show more."""
        file, pages, then = self.backup
        with self.killed_in(kill):
            restore(self.scavo.home, file)
        closed = [url for url, page in self.pages.known.items() if page.is_closed and url in pages.known]
        self.pages = deepcopy(pages)
        for url in closed:
            self.pages.answer(None, url, CLOSED)
        today = replace(self.rules, exclusions=self.rules.exclusions | then.exclusions)
        restored = replace(today, tables=then.tables)
        texts = Pages({url: replace(page, is_closed=False) for url, page in pages.known.items()})
        shows_more = any(
            texts.found(restored, who).keys() - texts.found(today, who).keys() for who in SEARCHERS
        )
        self.rules = today if shows_more else restored

    @contextmanager
    def killed_in(self, function):
        if function is None:
            yield
            return
        with patch(function, side_effect=Killed), suppress(Killed):
            yield
        self.reopen()

    def reopen(self):
        """What every command does first."""
        if needs_recovery(self.scavo.home):
            recover(self.scavo.home)

    @invariant()
    def each_searcher_finds_what_the_model_says(self):
        for who, access in SEARCHERS.items():
            expected = self.pages.found(self.rules, who)
            hits = self.scavo.search("not nowordatall", access, mode="boolean", fold=0, per_page=100).hits
            assert {hit.url: hit.title for hit in hits}.items() ^ expected.items() == set(), who
            # While a crawl runs, link text lags behind edits, but never behind who may see a page.
            if unseen := " ".join(link_word(url) for url in URLS if url not in expected):
                assert self.scavo.search(unseen, access, mode="any").hits == [], who


def test_the_link_text_of_a_page_that_closes_goes_while_the_crawl_still_runs():
    life = PageLife()
    try:
        life.first_crawl(Table(None, False, False), Table(None, False, False))
        life.change_page(URLS[3], "sign-in wall")
        life.begin_run(SECTIONS[1])
        life.go_on(0, 1, None)
        assert life.scavo.found(link_word(URLS[3])) == set()
    finally:
        life.teardown()


TestPageLife = PageLife.TestCase
TestPageLife.settings = settings(
    max_examples=int(os.environ.get("SCAVO_TEST_HISTORIES", 4)),
    stateful_step_count=40,
    phases=[Phase.generate],
)
