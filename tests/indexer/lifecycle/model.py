"""What searchers should find, worked out in a few dictionaries and with none of Scavo's code."""

from dataclasses import dataclass, field, replace
from itertools import count

ROOT = "https://example.org/"
LIMITED_TO = ROOT + "hr/"
CLOSED, FAILED = "closed", "failed"
"""Answers that bring no text and take none away. Any other answer is a title, or None for no text."""

tick = count(1).__next__


@dataclass(frozen=True)
class Table:
    """A [[site]] table."""

    public: bool | None = None
    credentials: bool = False
    exclude: bool = False


@dataclass(frozen=True)
class Rules:
    tables: dict = field(default_factory=dict)
    exclusions: frozenset = frozenset()
    folder_root: str = ""
    folder_public: bool = False

    def above(self, url):
        """The tables above a URL, the closest first."""
        return [table for place, table in sorted(self.tables.items(), reverse=True) if url.startswith(place)]

    def has_credentials(self, url):
        return any(table.credentials for table in self.above(url))

    def public(self, url):
        has_own_credentials = False
        for table in self.above(url):
            if table.public is not None:
                return None if table.public and has_own_credentials else table.public
            has_own_credentials |= table.credentials
        return None

    def credentials_of(self, url):
        """Tables with the same credentials share the outermost one's."""
        return min(
            (place for place, table in self.tables.items() if table.credentials and url.startswith(place)),
            default="",
        )

    def public_from(self, url):
        """The outermost of the public tables in a row above a URL, inside the one that has its credentials."""
        found = ""
        for place in sorted((place for place in self.tables if url.startswith(place)), reverse=True):
            if not self.public(place) or len(place) < len(self.credentials_of(url)):
                break
            found = place
        return found

    def excludes(self, url):
        return url.startswith(tuple(self.exclusions)) or any(table.exclude for table in self.above(url))

    def is_private(self, url, page):
        if self.public(url) is False:
            return True
        if page.is_file:
            return not self.folder_public
        if self.public(url):
            return len(self.public_from(url)) < len(page.credentials_of)
        return self.has_credentials(url) or bool(page.credentials_of)

    def hides(self, url, page):
        return self.excludes(url) or (page.is_file and not url.startswith(self.folder_root))


@dataclass(frozen=True)
class Page:
    title: str | None = None
    credentials_of: str = ""
    is_file: bool = False
    is_closed: bool = False
    is_missed: bool = False
    removed_at: int = 0
    is_excluded: bool = False
    """Whether an exclusion removed it, which holds only until it is lifted."""
    changed_by: object = None
    found_within: str = ""
    """The root of the widest crawl that has come to it."""


@dataclass
class Undoable:
    """A run or a removal, with the pages as they were before it."""

    at: int
    before: dict = field(default_factory=dict)
    branch: str = ""
    """For a deleted branch, while runs that were ordered earlier may add nothing to it."""
    exclusion: str = ""


@dataclass
class Pages:
    """All that a backup holds. Runs are named ("run", id) and removals ("removal", id)."""

    known: dict = field(default_factory=dict)
    waiting: dict = field(default_factory=dict)
    """By URL: the run, and the page that it would make."""
    undoable: dict = field(default_factory=dict)
    undone: dict = field(default_factory=dict)
    reached_at: dict = field(default_factory=dict)

    def found(self, rules, searcher):
        """The titles by URL, for an "anonymous", a "limited" or a "full" searcher."""
        return {
            url: page.title
            for url, page in self.known.items()
            if page.title and not page.is_closed and not rules.hides(url, page)
            if searcher == "full"
            or not rules.is_private(url, page)
            or (searcher == "limited" and url.startswith(LIMITED_TO))
        }

    def deleted_since(self, url, moment):
        return any(
            each.branch and url.startswith(each.branch) and each.at > moment
            for each in self.undoable.values()
        )

    def keeps_out(self, rules, url, ordered_at):
        page = self.known.get(url, Page())
        is_removed = page.removed_at > ordered_at and not page.is_excluded
        is_deleted = is_removed or (not page.title and self.deleted_since(url, ordered_at))
        return is_deleted or rules.excludes(url)

    def answer(self, run, url, answer, **how):
        """A run has an answer for a page. What would replace or remove text waits for the run's end."""
        page = self.known.get(url, Page())
        if answer in (FAILED, CLOSED):
            if not page.removed_at:
                self.known[url] = replace(page, is_closed=page.is_closed or answer == CLOSED)
                if answer == CLOSED or self.waiting.get(url, [None])[0] == run:
                    self.waiting.pop(url, None)
            return
        new = Page(answer, changed_by=run, found_within=page.found_within, **how)
        self.waiting.pop(url, None)
        if page.title == answer and not page.removed_at:
            self.known[url] = replace(new, changed_by=page.changed_by)
        elif page.title:
            self.waiting[url] = run, new
        else:
            self._change(run, url, new)
            for each in self.undoable.values():
                if answer and each.branch and url.startswith(each.branch):
                    each.branch = ""

    def reach(self, url, root):
        page = self.known[url]
        widest = min(filter(None, [page.found_within, root]), key=len, default="")
        self.known[url], self.reached_at[url] = replace(page, found_within=widest), tick()

    def sweep(self, run, root):
        """A complete crawl loses the pages that it could have found, and that no run has come to meanwhile."""
        for url, page in self.known.items():
            is_missed = self.reached_at.get(url, 0) < self.undoable[run].at
            if page.title and page.found_within.startswith(root) and is_missed:
                self.waiting[url] = run, Page(changed_by=run, is_missed=True)

    def apply(self, rules, urls):
        for url in urls:
            run, new = self.waiting.pop(url)
            if new.is_missed or not rules.excludes(url):
                self._change(run, url, replace(new, found_within=self.known[url].found_within))

    def waiting_for(self, run):
        return {url for url, (its_run, _) in self.waiting.items() if its_run == run}

    def forget(self, urls):
        for url in urls:
            self.waiting.pop(url, None)

    def removable(self, chosen):
        return [url for url, page in self.known.items() if chosen(url) and not page.removed_at]

    def remove(self, removal, urls, **details):
        self.undoable[removal] = Undoable(tick(), **details)
        self.forget(urls)
        for url in urls:
            removed = Page(removed_at=tick(), is_excluded="exclusion" in details, changed_by=removal)
            self._change(removal, url, removed)

    def undo(self, name):
        """Puts back the pages that nothing has changed since. A later deletion holds, and so does a closure."""
        undone = self.undone[name] = self.undoable.pop(name)
        self.forget(self.waiting_for(name))
        for url, earlier in list(undone.before.items()):
            page = self.known[url]
            if page.changed_by == name and not self.deleted_since(url, undone.at):
                del undone.before[url]
                while earlier.changed_by in self.undone and url in self.undone[earlier.changed_by].before:
                    earlier = self.undone[earlier.changed_by].before[url]
                is_closed = (earlier.is_closed or page.is_closed) and not earlier.removed_at
                self.known[url], self.reached_at[url] = replace(earlier, is_closed=is_closed), tick()
                self.forget([url])

    def _change(self, by, url, new):
        page = self.known.get(url, Page())
        has_past = page.title or page.changed_by or new.removed_at
        self.undoable[by].before.setdefault(url, page if has_past else Page())
        self.known[url] = new
