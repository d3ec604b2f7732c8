"""Decides a page's date."""

from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime


def parse_date(text: str | None) -> datetime | None:
    """An ISO 8601 or HTTP date; UTC where it names no zone."""
    text = (text or "").strip()[:100]
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            date = parse(text)
        except (ValueError, OverflowError):
            continue
        return date if date.tzinfo else date.replace(tzinfo=UTC)
    return None


def page_date(stated: datetime | None, last_modified: str | None) -> int | None:
    """Unix time. What the page states beats the header; a date in the future, or at the epoch, is none."""
    date = stated or parse_date(last_modified)
    if date is None or date > datetime.now(UTC) + timedelta(days=1) or date.year < 1000:
        return None
    return int(date.timestamp()) or None
