"""Interprets what a page or its headers state: its date and its language."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

# ISO 639-3, in which the language detector answers too.
_TWO_LETTERS = dict(
    pair.split(":")
    for pair in """
    afr:af aka:ak amh:am ara:ar aze:az bel:be ben:bn bul:bg cat:ca ces:cs cmn:zh cym:cy dan:da deu:de ell:el
    eng:en epo:eo est:et fin:fi fra:fr guj:gu heb:he hin:hi hrv:hr hun:hu hye:hy ind:id ita:it jav:jv jpn:ja
    kan:kn kat:ka khm:km kor:ko lat:la lav:lv lit:lt mal:ml mar:mr mkd:mk mya:my nep:ne nld:nl nob:nb ori:or
    pan:pa pes:fa pol:pl por:pt ron:ro rus:ru sin:si slk:sk slv:sl sna:sn spa:es srp:sr swe:sv tam:ta tel:te
    tgl:tl tha:th tuk:tk tur:tr ukr:uk urd:ur uzb:uz vie:vi yid:yi zul:zu iw:he in:id
    """.split()  # noqa: SIM905
)


def parse_date(text: str | None) -> datetime | None:
    """Parses an ISO 8601 or HTTP date. One that names no zone is in UTC."""
    text = (text or "").strip()[:100]
    if not text:
        return None
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            date = parse(text)
        except (ValueError, OverflowError):
            continue
        return date if date.tzinfo else date.replace(tzinfo=UTC)
    return None


def page_date(stated: datetime | None, last_modified: str | None) -> int | None:
    """The page's own date, or else the header's, in Unix time."""
    date = stated or parse_date(last_modified)
    return int(date.timestamp()) if date and is_plausible(date) else None


def is_plausible(date: datetime) -> bool:
    """A page's date is neither in the future nor at the epoch."""
    return date.year >= 1000 and date.timestamp() != 0 and date <= datetime.now(UTC) + timedelta(days=1)


def three_letters(language: str) -> str:
    """The ISO 639-3 code of what `declared_language` returns."""
    return next((code for code, short in _TWO_LETTERS.items() if short == language), language)


def declared_language(tag: str | None) -> str:
    """The language of a tag such as `pt-BR`, in two letters where ISO 639-1 has them; empty if it names none."""
    code = re.match(r"\s*([a-z]{2,3})(?![a-z])", (tag or "").lower())
    return "" if code is None or code[1] in ("und", "mul", "zxx") else _TWO_LETTERS.get(code[1], code[1])
