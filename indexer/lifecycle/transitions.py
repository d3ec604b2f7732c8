"""What each event does to a page. Nothing here reads or writes anything.

docs/internals/page-life.md draws the states and their transitions.
"""

from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from indexer.lifecycle.visibility import Rules
from indexer.model.page import Page, PageSource, PageState, Version
from indexer.model.rules import EXCLUDED
from indexer.model.similarity import PageText
from indexer.model.visit import UNREAD, Outcome, Visit


class Fetched(Struct, frozen=True):
    """A crawl or a folder run has an answer for the page, or has found no way to it."""

    visit: Visit
    source: PageSource = PageSource.CRAWL
    crawl_id: int | None = None
    ordered_at: float = float("inf")
    """When the operator ordered the run: by starting it, or by making its schedule."""
    started_at: float = float("inf")
    is_judged: bool = False
    """Whether its run as a whole was found sound, or approved. Until then a page's text is not replaced."""


class Pushed(Struct, frozen=True):
    """A program sends the page's text."""

    visit: Visit


class Withdrawn(Struct, frozen=True):
    """A program deletes the document that was pushed."""


class KeptPrivate(Struct, frozen=True):
    """A backup is restored, and a private document has been pushed to the page's address since that was made."""


class Reextracted(Struct, frozen=True):
    """The stored original was read again, by a later extractor or under other settings."""

    visit: Visit
    page: Page
    """As it was when the original was taken."""


class Removed(Struct, frozen=True):
    """The operator takes the page out."""

    removal_id: int
    reason: str


class Restored(Struct, frozen=True):
    """The operator undoes a removal or a crawl."""

    version: Version
    replaced_at: float
    reason: str


class RulesChanged(Struct, frozen=True):
    """Today's rules may differ from those under which the page was last saved."""


Event: TypeAlias = (
    Fetched | Pushed | Withdrawn | KeptPrivate | Reextracted | Removed | Restored | RulesChanged
)


class Action(Enum):
    IGNORE = auto()
    REFUSE = auto()
    """As IGNORE, because of an exclusion or a deletion, or since the page was pushed."""
    DEFER = auto()
    """The visit waits until its run has been judged."""
    UPDATE = auto()
    """The page's state changes, and its copy stays."""
    REPLACE = auto()
    """The visit takes the place of the page's copy."""


class Transition(NamedTuple):
    action: Action
    page: Page
    """As it is afterwards."""
    visit: Visit | None = None
    keeps_version: bool = False
    """Whether something is lost that `undo` must be able to bring back."""
    history: tuple[str, str] | None = None
    """The kind of change, and its reason."""


def transition(page: Page, event: Event, rules: Rules) -> Transition:
    match event:
        case Fetched():
            step = _fetched(page, event, rules)
        case Pushed():
            step = _pushed(page, event, rules)
        case Withdrawn():
            step = _withdrawn(page, rules)
        case KeptPrivate():
            private = replace(page, fetched_privately=True)
            step = Transition(Action.UPDATE, private) if page.has_text else Transition(Action.IGNORE, page)
        case Reextracted():
            step = _reextracted(page, event, rules)
        case Removed():
            step = _removed(page, event, rules)
        case Restored():
            step = _restored(page, event, rules)
        case RulesChanged():
            step = Transition(Action.UPDATE, page)
    if step.action not in (Action.UPDATE, Action.REPLACE):
        return step
    after = replace(step.page, visibility=rules.visibility(step.page))
    return step._replace(page=after, history=_history(page, after, event))


def failed_if_unread(visit: Visit, has_good_copy: bool) -> Visit:
    """A file that cannot be read is kept for its name only where there is nothing better."""
    if has_good_copy and visit.is_unread:
        return Visit(visit.url, Outcome.FAILED, visit.reason, visit.status, file=visit.file)
    return visit


def _fetched(page: Page, event: Fetched, rules: Rules) -> Transition:
    visit = failed_if_unread(event.visit, page.has_good_copy)
    if page.is_pushed or _is_kept_out(page, event, rules):
        return Transition(Action.REFUSE, page)
    if _proves_nothing(page, event):
        return Transition(Action.IGNORE, page)
    if page.outcome is None:
        page = replace(page, source=event.source, file=visit.file)
    match visit.outcome:
        case Outcome.FAILED:
            return Transition(Action.UPDATE, _noted(page, visit, rules))
        case Outcome.WAITING:
            state = PageState.ABSENT if page.state is PageState.REMOVED else page.state
            return Transition(Action.UPDATE, replace(_noted(page, visit, rules), state=state))
        case Outcome.CLOSED:
            closed = replace(_noted(page, visit, rules), state=PageState.CLOSED, source=event.source)
            return Transition(Action.UPDATE, closed)
        case Outcome.UNCHANGED:
            return Transition(Action.UPDATE, _unchanged(page))
    after = _answered(page, visit, rules)
    is_change = after.text_digest != page.text_digest
    if page.has_text and is_change and not event.is_judged:
        return Transition(Action.DEFER, page, visit)
    file = visit.file or page.file
    if event.source is PageSource.FOLDER and visit.outcome is Outcome.UNREACHED:
        file = None
    after = replace(after, source=event.source, file=file)
    if not is_change and page.state is not PageState.REMOVED:
        return Transition(Action.REPLACE, after, visit)
    # Undoing this run must lead back to whatever took the page's text before, so that it can be undone in turn.
    has_past = page.has_text or page.changed_by is not None
    return Transition(Action.REPLACE, replace(after, changed_by=event.crawl_id), visit, has_past)


def _is_kept_out(page: Page, event: Fetched, rules: Rules) -> bool:
    """An exclusion holds against every run until it is lifted, and a deletion against those ordered before it."""
    is_deleted = page.state is PageState.REMOVED and page.reason != EXCLUDED
    if is_deleted and event.ordered_at < (page.removed_at or 0):
        return True
    if not page.has_text and rules.deletion(page.url, since=event.ordered_at):
        return True
    may_leave = event.visit.outcome is Outcome.UNREACHED and page.has_copy
    return not may_leave and bool(rules.exclusion(page.url, event.visit.file or page.file))


def _proves_nothing(page: Page, event: Fetched) -> bool:
    outcome = event.visit.outcome
    if outcome is Outcome.UNREACHED:  # another run may have found it meanwhile
        is_found = not event.is_judged and (page.reached_at or 0) > event.started_at
        return is_found or page.state is PageState.REMOVED
    if page.state is PageState.REMOVED and outcome in (Outcome.FAILED, Outcome.CLOSED, Outcome.OFF_TOPIC):
        return True
    if page.state is PageState.CLOSED and page.source is not event.source:
        # A file that can be read on disk does not show that the web server has opened it again.
        return event.source is PageSource.FOLDER or outcome is Outcome.UNCHANGED
    if outcome is Outcome.UNCHANGED:
        return not page.has_copy
    return outcome is Outcome.OFF_TOPIC and page.has_text


def _noted(page: Page, visit: Visit, rules: Rules) -> Page:
    return replace(
        page, outcome=visit.outcome, reason=visit.reason, status=visit.status, visited_at=rules.now
    )


def _unchanged(page: Page) -> Page:
    """The site has the stored copy, so a failure or a closure is over."""
    if page.outcome not in (Outcome.FAILED, Outcome.WAITING, Outcome.CLOSED):
        return page
    if page.has_text:
        return replace(page, state=PageState.LIVE, outcome=Outcome.KEPT, reason="")
    reason = "the page asks not to be indexed"
    return replace(page, state=PageState.ABSENT, outcome=Outcome.NOINDEX, reason=reason)


def _answered(page: Page, visit: Visit, rules: Rules) -> Page:
    """The page with the visit as its copy."""
    text_digest = visit.copy.digest if visit.copy else None
    return replace(
        _noted(page, visit, rules),
        state=PageState.ABSENT if text_digest is None else PageState.LIVE,
        has_copy=visit.copy is not None,
        is_unread=visit.copy is not None and visit.copy.extractor_version == UNREAD,
        text_digest=text_digest,
        fetched_privately=visit.private,
        credentials_of=visit.credentials_of,
        expires_at=visit.hints.expires_at,
    )


def _pushed(page: Page, event: Pushed, rules: Rules) -> Transition:
    """The document takes the place of whatever had its address. It is an order, so no deletion holds against it."""
    url = event.visit.url
    if rules.exclusion(url):
        return Transition(Action.REFUSE, page)
    after = replace(
        _answered(page, event.visit, rules), url=url, source=PageSource.PUSH, file=None, changed_by=None
    )
    return Transition(Action.REPLACE, after, event.visit)


def _withdrawn(page: Page, rules: Rules) -> Transition:
    """No version is kept. If the operator has removed the document, undoing that no longer brings it back."""
    if page.source is PageSource.PUSH and page.state is PageState.REMOVED:
        return Transition(Action.UPDATE, replace(page, changed_by=None))
    if not page.is_pushed:
        return Transition(Action.IGNORE, page)
    reason = "it was pushed, and then deleted through the API"
    # It stays marked as private, so that no restore shows an earlier, public version.
    visit = Visit(page.url, Outcome.UNREACHED, reason, private=page.fetched_privately)
    return Transition(Action.REPLACE, _answered(page, visit, rules), visit)


def _still_closed(after: Page, closed: Page) -> Page:
    """Only the site can open a page again: no reading of an old copy does."""
    return replace(after, state=PageState.CLOSED, outcome=Outcome.CLOSED, reason=closed.reason)


def _reextracted(page: Page, event: Reextracted, rules: Rules) -> Transition:
    is_same_copy = (page.changed_by, page.text_digest) == (event.page.changed_by, event.page.text_digest)
    if page.source is PageSource.PUSH:  # the same text may have been pushed again, as private
        is_same_copy = page == event.page
    # The same bytes may fail now for want of time, memory or a program. If they are cut, they were so before.
    visit = event.visit
    is_name_only = visit.is_unread and visit.copy is not None and not PageText.of(visit.copy.content).text
    has_failed = visit.outcome is Outcome.FAILED or (is_name_only and page.has_good_copy)
    if not (page.has_copy and is_same_copy) or has_failed:
        return Transition(Action.IGNORE, page)
    after = replace(_answered(page, event.visit, rules), credentials_of=page.credentials_of)
    if page.state is PageState.CLOSED:
        after = _still_closed(after, page)
    return Transition(Action.REPLACE, after, event.visit)


def _removed(page: Page, event: Removed, rules: Rules) -> Transition:
    if page.outcome is None or page.state is PageState.REMOVED:
        return Transition(Action.IGNORE, page)
    visit = Visit(page.url, Outcome.REMOVED, event.reason, private=page.is_pushed and page.fetched_privately)
    after = replace(
        _answered(page, visit, rules),
        state=PageState.REMOVED,
        removed_at=rules.now,
        changed_by=-event.removal_id,
    )
    return Transition(Action.REPLACE, after, visit, keeps_version=True)


def _restored(page: Page, event: Restored, rules: Rules) -> Transition:
    version = event.version
    is_latest = page.changed_by == version.replaced_by and not (version.replaced_by is None and page.has_text)
    is_removed_since = page.state is PageState.REMOVED and not is_latest
    if is_removed_since or rules.deletion(page.url, since=event.replaced_at):
        return Transition(Action.REFUSE, page)
    if not is_latest or page.is_pushed:
        return Transition(Action.IGNORE, page)
    after = replace(
        _answered(page, version.visit, rules),
        source=version.source,
        file=version.visit.file,
        changed_by=version.changed_by,
    )
    if after.url.startswith("file:") and not rules.folder_of(after.url):
        after = replace(after, fetched_privately=True)  # no rule says that it is still public
    if version.state is PageState.REMOVED:
        after = replace(after, state=PageState.REMOVED)
    elif page.state is PageState.CLOSED:
        after = replace(_still_closed(after, page), source=page.source)
    elif version.state is PageState.CLOSED:
        after = replace(after, state=PageState.CLOSED, outcome=Outcome.CLOSED)
    return Transition(Action.REPLACE, after, version.visit, keeps_version=page.has_text)


def _history(before: Page, after: Page, event: Event) -> tuple[str, str] | None:
    """What searchers can notice of a change."""
    if isinstance(event, Reextracted):
        return None
    if not after.is_searchable:
        if not before.is_searchable:
            return None
        kind = "closed" if after.state is PageState.CLOSED else "gone"
        return kind, after.visibility.hidden_because or after.reason
    if isinstance(event, Restored):
        return "restored", event.reason
    if not before.has_text:
        return "new", ""
    if before.state is PageState.CLOSED:
        return "changed", "it is open again"
    if not before.is_searchable:
        return "restored", "no rule hides it any more"
    if after.visibility.private != before.visibility.private:
        return "changed", "it is now private" if after.visibility.private else "it is now public"
    return ("changed", "") if after.text_digest != before.text_digest else None
