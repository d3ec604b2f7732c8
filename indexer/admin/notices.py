"""Gathers what owners should hear about into one digest each."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from enum import Enum
from typing import NamedTuple

from indexer.admin.checks import try_checks
from indexer.admin.crawls import holds
from indexer.admin.reports import broken_links
from indexer.config.settings import Settings
from indexer.config.web import MAIL_ADDRESS, MailSettings, Owner
from indexer.errors import ScavoError
from indexer.search.searcher import Searcher
from indexer.store import notices
from indexer.store.database import Store
from indexer.urls.identity import fingerprint
from indexer.urls.subtrees import subtrees_of, typed_subtree

_SHOWN = 50
"""Of one kind, in one digest."""
_MAX_BROKEN_LINKS = 5000
_MAX_RECIPIENTS = 10
"""Of one page's `htdig-email`."""


class Kind(Enum):
    HELD = "Crawls that wait for approval"
    CHECK = "Searches that no longer show their page"
    DUE = "Pages that asked for a reminder"
    BROKEN = "Broken links"
    STALE = "Pages not updated for a long time"


class Matter(NamedTuple):
    kind: Kind
    subject: str
    detail: str


@dataclass(frozen=True)
class Digest:
    address: str
    matters: list[Matter]

    @property
    def fingerprints(self) -> set[int]:
        return {fingerprint(f"{matter.kind.name} {matter.subject}".encode()) for matter in self.matters}

    @property
    def subject(self) -> str:
        """No crawled text goes into a header."""
        count = len(self.matters)
        return f"Scavo: {count:,} thing{'s' * (count != 1)} to look at on your pages"

    @property
    def text(self) -> str:
        lines = []
        for kind in Kind:
            if matters := [matter for matter in self.matters if matter.kind is kind]:
                lines += [f"{kind.value} ({len(matters):,})", ""]
                for matter in matters[:_SHOWN]:
                    lines += [f"  {_one_line(matter.subject)}", f"    {_one_line(matter.detail)}"]
                lines += [f"  and {len(matters) - _SHOWN:,} more", ""] if matters[_SHOWN:] else [""]
        return "\n".join(lines)


def _one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))[:500]


class _Owners:
    def __init__(self, mail: MailSettings) -> None:
        self._mail = mail
        self._by_place: defaultdict[str, list[Owner]] = defaultdict(list)
        for owner in mail.owner:
            self._by_place[typed_subtree(owner.url)].append(owner)

    def of(self, url: str) -> dict[str, int]:
        """The addresses of the nearest owners, or the admin's, each with its `stale_days`."""
        mail = self._mail
        for place in reversed(subtrees_of(url if "://" in url else f"https://{url}")):
            if owners := self._by_place.get(place):
                return {o.address: mail.stale_days if o.stale_days is None else o.stale_days for o in owners}
        return {mail.admin: mail.stale_days} if mail.admin else {}


def digests(store: Store, settings: Settings) -> list[Digest]:
    mail = settings.mail
    if not (mail.admin or mail.owner or mail.page_domains):
        raise ScavoError(
            f"There is nobody to write to. Set `admin` under [mail] in {store.home.settings_file}."
        )
    by_address: defaultdict[str, dict[Matter, None]] = defaultdict(dict)
    for address, matter in _matters(store, mail, _Owners(mail)):
        by_address[address.lower()][matter] = None
    return [Digest(address, list(matters)) for address, matters in sorted(by_address.items())]


def _matters(store: Store, mail: MailSettings, owners: _Owners) -> Iterator[tuple[str, Matter]]:
    for hold in holds(store):
        matter = Matter(Kind.HELD, f"{hold.site} (hold {hold.id})", f"{hold.reason}.")
        # Only the admin can approve it.
        yield from ((address, matter) for address in filter(None, [*owners.of(hold.site), mail.admin]))
    for verdict in try_checks(Searcher(store.home)):
        if not verdict.passed:
            matter = Matter(Kind.CHECK, verdict.check.query, str(verdict))
            yield from ((address, matter) for address in owners.of(verdict.check.url))
    for link in broken_links(store, limit=_MAX_BROKEN_LINKS):
        for source in link.sources:  # whoever owns the page that holds the link can mend it
            matter = Matter(Kind.BROKEN, f"{source} links to {link.url}", link.reason)
            yield from ((address, matter) for address in owners.of(source))
    yield from _stale(store, mail, owners)
    yield from _due(store, mail, owners)


def _stale(store: Store, mail: MailSettings, owners: _Owners) -> Iterator[tuple[str, Matter]]:
    thresholds, now = (
        [days for days in (mail.stale_days, *(o.stale_days for o in mail.owner)) if days],
        time.time(),
    )
    if thresholds:
        with store.reading() as connection:
            old = notices.dated_before(connection, now - min(thresholds) * 86400)
        for url, dated in old:
            matter = Matter(Kind.STALE, url, f"dated {datetime.fromtimestamp(dated, UTC).date()}")
            for address, days in owners.of(url).items():
                if days and dated < now - days * 86400:
                    yield address, matter


def _due(store: Store, mail: MailSettings, owners: _Owners) -> Iterator[tuple[str, Matter]]:
    domains = {domain.lower().lstrip("@") for domain in mail.page_domains}
    with store.reading() as connection:
        tagged = [
            (url, tags) for url, tags in notices.notice_tags(connection) if tags.get("notification-date")
        ]
    for url, tags in tagged:
        due = notification_date(tags["notification-date"])
        if due and due > datetime.now(UTC).date():
            continue
        when = (
            f"due {due}" if due else f"its htdig-notification-date {tags['notification-date']!r} is no date"
        )
        matter = Matter(Kind.DUE, url, ": ".join(filter(None, [when, tags.get("email-subject")])))
        # A crawled page chooses these addresses, so only the operator's own domains are written to.
        named = [
            address
            for address in re.split(r"[\s,;<>]+|mailto:", tags.get("email", ""))
            if MAIL_ADDRESS.fullmatch(address) and address.partition("@")[2].lower() in domains
        ]
        yield from ((address, matter) for address in named[:_MAX_RECIPIENTS] or owners.of(url))


def notification_date(text: str) -> date | None:
    """As ht://Dig reads it: year first, or else month, day and year, or day first where only that makes a date."""
    if found := re.match(r"\s*(\d{1,4})\W+(\d{1,2})\W+(\d{1,4})(?!\d)", text):
        first, second, third = map(int, found.groups())
        year = third if third > 99 else third + (1900 if third >= 70 else 2000)
        for order in (
            [(first, second, third)] if first > 99 else [(year, first, second), (year, second, first)]
        ):
            with suppress(ValueError):
                return date(*order)
    return None
