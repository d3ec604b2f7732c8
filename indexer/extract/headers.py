"""Reads what a response's headers say of a page: its file name, language, related pages and refresh."""

import re
from collections.abc import Iterator, Mapping
from email.message import Message
from email.utils import collapse_rfc2231_value
from urllib.parse import quote, unquote

from msgspec.structs import replace

from indexer.analysis.words import clean
from indexer.extract.language import with_detected_language
from indexer.extract.metadata import declared_language
from indexer.extract.source import Extraction, one_line
from indexer.model.content import Content
from indexer.model.locales import locale_number
from indexer.model.visit import Link
from indexer.urls.identity import folder_of, page_id, resolve

NAMES = DISPOSITION, LANGUAGE, LINK, REFRESH = "Content-Disposition", "Content-Language", "Link", "Refresh"
_MAX_LINKS = 300
_LINK = re.compile(r'<([^<>]*)>((?:[^,"<]|"[^"]*")*)')
_PARAMETER = re.compile(r';\s*([\w*-]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))')
_REFRESH = re.compile(r"""\s*(\d+)[\d.]*[;,\s]+(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.+))""", re.IGNORECASE)


def stated_name(headers: Mapping[str, str]) -> str:
    """The file's name by Content-Disposition (RFC 6266), without folders; empty if there is none."""
    if DISPOSITION not in headers:
        return ""
    message = Message()
    message[DISPOSITION] = one_line(headers[DISPOSITION], 2000)
    # `filename*`, which can hold any letter, comes last.
    names = [value for key, value in message.get_params((), DISPOSITION) if key == "filename"]
    name = unquote(collapse_rfc2231_value(names[-1])) if names else ""
    return one_line(clean(re.split(r"[/\\]", name)[-1]))


def named_url(url: str, headers: Mapping[str, str]) -> str:
    """The URL as if it ended in the file's stated name, for telling its type."""
    name = stated_name(headers)
    return folder_of(url) + quote(name) if "." in name else url


def with_headers(extraction: Extraction, url: str, headers: Mapping[str, str]) -> Extraction:
    """Adds what the headers say. Where the page says it too, the page wins."""
    content, hints, redirect = extraction.content, extraction.hints, extraction.redirect
    targets, alternates = [], []
    for target, relations, language in _links(headers.get(LINK, ""), url):
        if "canonical" in relations:
            hints = replace(hints, canonical=hints.canonical or target)
        if is_followed(relations, language):
            targets.append(target)
        if "alternate" in relations and locale_number(language):
            alternates.append((language, target))
    refresh = _REFRESH.match(headers.get(REFRESH, ""))
    if refresh and (moved_to := resolve(refresh[2] or refresh[3] or refresh[4] or "", url)):
        targets.append(moved_to)
        if not refresh[1].strip("0") and content.type == "html" and moved_to != url:
            redirect = redirect or moved_to
    links = {link.id: link for link in extraction.links}
    for target in targets:
        if target != url:
            links.setdefault(page_id(target), Link(page_id(target), target, ""))
    content = replace(
        _with_language(content, headers.get(LANGUAGE, "")),
        alternates=content.alternates or tuple(alternates),
        file_name=stated_name(headers),
    )
    return replace(extraction, content=content, links=tuple(links.values()), hints=hints, redirect=redirect)


def is_followed(relations: list[str], language: str) -> bool:
    """Whether a `<link>` or a Link header names a page: the next or the last of a series, or a translation."""
    is_page = not {"next", "prev", "previous"}.isdisjoint(relations)
    return (is_page or ("alternate" in relations and bool(language))) and "nofollow" not in relations


def _links(header: str, url: str) -> Iterator[tuple[str, list[str], str]]:
    """The target, relations and hreflang of each link (RFC 8288). One with an `anchor` is about something else."""
    for href, rest in _LINK.findall(header)[:_MAX_LINKS]:
        found = reversed(_PARAMETER.findall(rest.lower()))
        parameters = {name: quoted or bare for name, quoted, bare in found}
        if "anchor" not in parameters and (target := resolve(href, url)):
            yield target, parameters.get("rel", "").split(), parameters.get("hreflang", "")


def _with_language(content: Content, header: str) -> Content:
    """Many servers say English of whatever they send, so that counts only where the text leaves doubt."""
    language = "" if content.language or "," in header else declared_language(header)
    if language == "en":
        detected = with_detected_language(content)
        if detected.language and not detected.language_guessed:
            return detected
    return replace(content, language=language) if language else content
