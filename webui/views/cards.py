"""What templates show a result with: its address, the direction of its text, and an event's time."""

import re
import unicodedata
from collections import Counter
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

from babel import dates
from flask import Blueprint

from indexer.config.facets import default_label
from indexer.config.pins import is_contact
from indexer.urls.subtrees import host_of, sites_of
from webui.languages import is_right_to_left, locale
from webui.preferences import preferences

_MAIL_ADDRESS = re.compile(r"[\w.+'-]+@[\w.-]+")
_PHONE_NUMBER = re.compile(r"\+?[\d ()./-]{3,30}", re.ASCII)

blueprint = Blueprint("cards", __name__)
blueprint.add_app_template_filter(default_label, "field_label")


@blueprint.app_template_filter()
def steps(url: str) -> list[str]:
    """The host and the parts of the path, as people read them. A mail address or a phone number is one step."""
    if is_contact(url):
        return [unquote(url.partition(":")[2].partition("?")[0])]
    return [unquote(step) for step in url.partition(":")[2].split("/") if step]


@blueprint.app_template_filter()
def direction(text: str, language: str | None = None) -> str:
    """`rtl` or `ltr`. A browser's own guess goes by the first letter, and much Hebrew begins with a Latin name."""
    if text.isascii():
        return "ltr"
    kinds = Counter(map(unicodedata.bidirectional, text))
    letters = kinds["R"] + kinds["AL"]
    return "rtl" if letters > (0 if is_right_to_left(language or "") else kinds["L"]) else "ltr"


@blueprint.app_template_filter()
def preferred_site(url: str) -> str:
    """The site of the visitor's preferences that takes in this page, if any."""
    chosen = preferences().preferred
    return next((site for site in sites_of(url) if site in chosen), "") if chosen and host_of(url) else ""


@blueprint.app_template_test()
def domain(site: str) -> bool:
    """Whether a site can have subdomains, as an IP address cannot."""
    return len(sites_of(f"//{site}")) > 1


@blueprint.app_template_filter()
def initials(name: str) -> str:
    words = [word for word in name.partition(",")[0].split() if word[0].isalpha() and not word.endswith(".")]
    return "".join(word[0] for word in words[:1] + words[1:][-1:]).upper()


@blueprint.app_template_filter()
def plate_lines(code: str) -> list[str]:
    """A course's code as its subject and its number, or nothing if it would not fit on a small square."""
    found = re.fullmatch(r"([^\W\d]{1,6})[ -]?(\d[\w.]{0,4})", code)
    return list(found.groups()) if found else []


@blueprint.app_template_filter()
def contact_link(text: str) -> str:
    """The link that writes to a mail address or calls a number. It is empty for any other text."""
    if _MAIL_ADDRESS.fullmatch(text):
        return f"mailto:{text}"
    return "tel:" + re.sub(r"[^\d+]", "", text) if _PHONE_NUMBER.fullmatch(text) else ""


@blueprint.app_template_filter()
def date_part(iso: str, pattern: str) -> str:
    """A date in a CLDR pattern, such as `LLL` for the month's short name."""
    return dates.format_date(datetime.fromisoformat(iso), pattern, locale())


@blueprint.app_template_test()
def past(iso: str) -> bool:
    """Whether the day is over in every time zone. That changes only at midnight UTC, as a page's ETag does."""
    return iso[:10] < (datetime.now(UTC).date() - timedelta(days=1)).isoformat()


@blueprint.app_template_filter()
def period(starts: str, ends: str = "") -> str:
    """When an event takes place, in the time of its own place."""

    def day(iso: str) -> str:
        return dates.format_skeleton("yMMMEd", datetime.fromisoformat(iso[:10]), locale=locale())

    def time(iso: str) -> str:
        return dates.format_time(datetime.fromisoformat(iso).time(), "short", locale=locale())

    if ends[:10] > starts[:10]:
        return f"{day(starts)} – {day(ends)}"
    times = dict.fromkeys(time(iso) for iso in (starts, ends) if iso >= starts and iso[10:])
    return f"{day(starts)}, {' – '.join(times)}" if starts[10:] else day(starts)
