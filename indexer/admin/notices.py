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

from indexer.admin.checks import CheckResult, run_checks
from indexer.admin.crawls import holds
from indexer.admin.reports import broken_links
from indexer.admin.wording import counted
from indexer.config.settings import Settings
from indexer.config.web import MAIL_ADDRESS, MailSettings, Owner
from indexer.errors import ScavoError
from indexer.search.searcher import Searcher
from indexer.store import notices as stored
from indexer.store.database import Store
from indexer.urls.identity import fingerprint
from indexer.urls.subtrees import subtrees_of, typed_subtree

_SHOWN = 50
"""So many notices of one kind are listed in a digest."""
_MAX_BROKEN_LINKS = 5000
_MAX_RECIPIENTS = 10
"""So many of the addresses in a page's `htdig-email` are written to."""


class NoticeKind(Enum):
    HELD = "Crawls that wait for approval"
    CHECK = "Searches that no longer show their page"
    DUE = "Pages that asked for a reminder"
    BROKEN = "Broken links"
    STALE = "Pages not updated for a long time"


class Notice(NamedTuple):
    kind: NoticeKind
    subject: str
    detail: str
    aspect: str = ""
    """Tells apart two notices that have one subject."""

    @property
    def fingerprint(self) -> int:
        """It stays the same while the matter lasts, though its detail may change."""
        return fingerprint(f"{self.kind.name} {self.subject}{self.aspect}".encode())


def check_notice(result: CheckResult) -> Notice:
    check = result.check
    return Notice(NoticeKind.CHECK, check.query, str(result), f" {check.url} {check.site}")


@dataclass(frozen=True)
class Digest:
    address: str
    notices: list[Notice]

    @property
    def fingerprints(self) -> set[int]:
        return {notice.fingerprint for notice in self.notices}

    @property
    def subject(self) -> str:
        """The mail's subject. No crawled text goes into a header."""
        return f"Scavo: {counted(len(self.notices), 'thing')} to look at on your pages"

    @property
    def text(self) -> str:
        lines = []
        for kind in NoticeKind:
            if notices := [notice for notice in self.notices if notice.kind is kind]:
                lines += [f"{kind.value} ({len(notices):,})", ""]
                for notice in notices[:_SHOWN]:
                    lines += [f"  {_one_line(notice.subject)}", f"    {_one_line(notice.detail)}"]
                if len(notices) > _SHOWN:
                    lines.append(f"  and {len(notices) - _SHOWN:,} more")
                lines.append("")
        return "\n".join(lines)


def _one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))[:500]


class Owners:
    """Who is written to about a page."""

    def __init__(self, mail: MailSettings) -> None:
        self._mail = mail
        self._by_subtree: defaultdict[str, list[Owner]] = defaultdict(list)
        for owner in mail.owner:
            self._by_subtree[typed_subtree(owner.url)].append(owner)

    def of(self, url: str) -> dict[str, int]:
        """Returns the addresses of the nearest owners, or the admin's, each with its `stale_days`."""
        mail = self._mail
        for subtree in reversed(subtrees_of(url if "://" in url else f"https://{url}")):
            if owners := self._by_subtree.get(subtree):
                return {o.address: mail.stale_days if o.stale_days is None else o.stale_days for o in owners}
        return {mail.admin: mail.stale_days} if mail.admin else {}


def digests(store: Store, settings: Settings) -> list[Digest]:
    mail = settings.mail
    if not (mail.admin or mail.owner or mail.page_domains):
        raise ScavoError(
            f"There is nobody to write to. Set `admin` under [mail] in {store.home.settings_file}."
        )
    by_address: defaultdict[str, dict[Notice, None]] = defaultdict(dict)
    for address, notice in _notices(store, mail, Owners(mail)):
        by_address[address.lower()][notice] = None
    return [Digest(address, list(notices)) for address, notices in sorted(by_address.items())]


def _notices(store: Store, mail: MailSettings, owners: Owners) -> Iterator[tuple[str, Notice]]:
    for hold in holds(store):
        notice = Notice(NoticeKind.HELD, f"{hold.site} (hold {hold.id})", f"{hold.reason}.")
        # Only the admin can approve it.
        yield from ((address, notice) for address in filter(None, [*owners.of(hold.site), mail.admin]))
    for result in run_checks(Searcher(store.home)):
        if not result.passed:
            yield from ((address, check_notice(result)) for address in owners.of(result.check.url))
    for link in broken_links(store, limit=_MAX_BROKEN_LINKS):
        for source in link.sources:  # whoever owns the page that holds the link can mend it
            notice = Notice(NoticeKind.BROKEN, f"{source} links to {link.url}", link.reason)
            yield from ((address, notice) for address in owners.of(source))
    yield from _stale(store, mail, owners)
    yield from _due(store, mail, owners)


def _stale(store: Store, mail: MailSettings, owners: Owners) -> Iterator[tuple[str, Notice]]:
    thresholds = [days for days in (mail.stale_days, *(owner.stale_days for owner in mail.owner)) if days]
    now = time.time()
    if thresholds:
        with store.reading() as connection:
            old = stored.dated_before(connection, now - min(thresholds) * 86400)
        for url, dated in old:
            notice = Notice(NoticeKind.STALE, url, f"dated {datetime.fromtimestamp(dated, UTC).date()}")
            for address, days in owners.of(url).items():
                if days and dated < now - days * 86400:
                    yield address, notice


def _due(store: Store, mail: MailSettings, owners: Owners) -> Iterator[tuple[str, Notice]]:
    domains = {domain.lower().lstrip("@") for domain in mail.page_domains}
    with store.reading() as connection:
        tagged = list(stored.notice_tags(connection))
    for url, tags in tagged:
        if not (written := tags.get("notification-date")):
            continue
        due = notification_date(written)
        if due and due > datetime.now(UTC).date():
            continue
        when = f"due {due}" if due else f"its htdig-notification-date {written!r} is no date"
        notice = Notice(NoticeKind.DUE, url, ": ".join(filter(None, [when, tags.get("email-subject")])))
        # A crawled page chooses these addresses, so only the operator's own domains are written to.
        named = [
            address
            for address in re.split(r"[\s,;<>]+|mailto:", tags.get("email", ""))
            if MAIL_ADDRESS.fullmatch(address) and address.partition("@")[2].lower() in domains
        ]
        yield from ((address, notice) for address in named[:_MAX_RECIPIENTS] or owners.of(url))


def notification_date(text: str) -> date | None:
    """Reads a date as ht://Dig does: year first, else month first, else day first."""
    if found := re.match(r"\s*(\d{1,4})\W+(\d{1,2})\W+(\d{1,4})(?!\d)", text):
        first, second, third = map(int, found.groups())
        year = third if third > 99 else third + (1900 if third >= 70 else 2000)
        orders = [(first, second, third)] if first > 99 else [(year, first, second), (year, second, first)]
        for order in orders:
            with suppress(ValueError):
                return date(*order)
    return None
