"""A page's language, as the two-letter code of ISO 639-1 where there is one."""

import re

from msgspec.structs import replace
from turbohtml.detect import detect_language

from indexer.model.content import Content

# The detector answers in ISO 639-3.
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
_SAMPLE = 500
_ENGLISH = frozenset(("the", "and", "that", "this", "with", "which", "from", "when", "you"))
"""Frequent there, and words of hardly any other language."""


def declared(tag: str | None) -> str:
    """The language of a tag such as `pt-BR`; empty if it names none."""
    code = re.match(r"\s*([a-z]{2,3})(?![a-z])", (tag or "").lower())
    return "" if code is None or code[1] in ("und", "mul", "zxx") else _TWO_LETTERS.get(code[1], code[1])


def with_detected_language(content: Content) -> Content:
    """Judged from the longest lines, since menus and code are short. Left empty if in doubt."""
    blocks = [line for passage in content.passages[:20] for line in _middle(passage.text).split("\n")]
    sample = " ".join([*sorted(blocks, key=len, reverse=True)[:10], content.title])[:_SAMPLE]
    words = sample.lower().split()
    # The detector takes as long as parsing the page, and most pages that declare nothing are plainly English.
    english = sum(map(_ENGLISH.__contains__, words))
    if english >= max(2, len(words) / 12):
        return replace(content, language="en")
    match = detect_language(sample)
    # It is confident of nonsense too, such as a list of class names; prose has short words.
    short = [word for word in sample.split() if len(word) < 4 and word.isalpha() and word.islower()]
    is_prose = match.script != "Latin" or (len(set(short)) >= 3 and len(short) >= len(words) / 8)
    return replace(
        content,
        language=declared(match.language) if match.confidence >= (0.4 if is_prose else 0.9) else "",
        language_guessed=not (
            is_prose and match.confidence >= 0.9 and (english < 2 or match.language == "eng")
        ),
    )


def _middle(text: str) -> str:
    start = max(0, len(text) // 2 - 4 * _SAMPLE)
    return text[start : start + 8 * _SAMPLE]
