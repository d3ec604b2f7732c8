"""Chooses a result's title, since the stated one often holds the site's name or only a placeholder."""

import re
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from indexer.analysis.words import clean
from indexer.extract.conventions import DEFAULT_TITLES, FRONT_PAGE_TITLES
from indexer.extract.file_types import file_name
from indexer.extract.site_titles import SiteTitles
from indexer.extract.source import one_line
from indexer.model.content import Content

_PLACEHOLDER = re.compile(
    r"""
    microsoft\ (?:office\ )?(?:word|powerpoint|excel)\b(?:\ -\ .*|\ document)?
    | .*\.(?:docx?|xlsx?|pptx?|od[tsp]|rtf|pdf|e?ps|txt|tex|dvi|indd|qx[dp]|pages|fm|cdr|psd|wpd|tmp|jpe?g|png|tiff?)
    | [a-z]:\\.* | /\S* | [\W\d_]*
    | \W*(?:
        untitled(?:\ document)? | no\ title | title | unknown | none | anonymous | unbenannt | sans\ titre
        | senza\ titolo | sin\ título | do[ck]umento? | slide | folie | diapositiv[ae] | (?:work)?book | sheet
        | (?:powerpoint[ -])?pr[eéä]senta(?:tion|zione|ción)(?:\ (?:standard\ )?(?:d[ei]\ )?powerpoint)?
        | mappe | classeur | layout | scan | print
    )[\W\d_]*
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Words that say what a link does, and nothing of where it leads.
_GENERIC_WORDS = frozenset(
    """
    click here download view open read more link file document attachment full text version the this as in
    kb mb gb bytes pages pdf doc docx word xls xlsx excel ppt pptx odt ods odp rtf epub ps csv xml txt zip
    clicca qui scarica allegato il hier herunterladen klicken cliquez ici télécharger le aquí descargar
    aqui baixar скачать ダウンロード 下载 다운로드 הורדה indir
    """.split()  # noqa: SIM905
)
_FORMAT_NOTE = re.compile(r"[(\[][^()\[\]]*(?:\d\s*[kmg]i?[bo]|\bpdf)\b[^()\[\]]*[)\]]\s*$", re.IGNORECASE)
_DEFAULT = re.compile(rf"(?:{DEFAULT_TITLES})[ -]?\d*|\W*|[\w-]+\.(?:html?|php|aspx?)", re.IGNORECASE)
_FRONT_PAGE = re.compile(FRONT_PAGE_TITLES, re.IGNORECASE)
_FRONT_PATH = re.compile(r"/(?:(?:index|default)\.\w+)?", re.IGNORECASE)


class Title(NamedTuple):
    shown: str
    left_out: str = ""
    """The stated title, if less of it is shown. Its words still find the page."""
    site_name: str = ""
    """Only a front page has it."""


def best_title(content: Content, url: str, link_texts: Iterable[str], site: SiteTitles) -> Title:
    """`content` is without boilerplate, and `link_texts` come commonest first."""
    if content.title_chosen:
        return Title(content.title)
    if content.type != "html" or not content.title:
        return Title(_of_document(content, url, link_texts))
    own, site_name = site.split(content.title)
    parts = urlsplit(url)
    is_front_page = bool(_FRONT_PATH.fullmatch(parts.path)) and not parts.query
    if site_name and _FRONT_PAGE.fullmatch(own) and (is_front_page or not content.heading):
        own = site_name if is_front_page else content.title
    elif _DEFAULT.fullmatch(own) or (content.title in site.shared and not is_front_page):
        own = _own_heading(content, site, site_name) or own
    elif content.heading and content.heading != site_name and _is_address(own, url):
        own = content.heading
    left_out = "" if own == content.title else content.title
    return Title(own, left_out, site_name if is_front_page and own != site_name else "")


def _own_heading(content: Content, site: SiteTitles, site_name: str) -> str:
    """The first heading that is not the site's name; empty if there is none, or if a list of other pages begins."""
    listed = content.outline.items if content.outline else {}
    headings = list(takewhile(lambda line: line not in listed, content.headings.split("\n")))
    if content.heading in headings:
        headings.insert(0, content.heading)
    names = (site.everywhere, site_name)
    return next((line for line in headings if line not in names and not _DEFAULT.fullmatch(line)), "")


def _is_address(title: str, url: str) -> bool:
    """Whether the title is only the page's name in a wiki, such as `safety:spills`."""
    if " " in title or title != title.lower():
        return False
    parts = urlsplit(url)
    path = unquote(parts.path).replace(":", "/").rstrip("/")
    return path.endswith("/" + title.replace(":", "/")) or title in dict(parse_qsl(parts.query)).values()


def _of_document(content: Content, url: str, link_texts: Iterable[str]) -> str:
    """The first informative one of: metadata, link texts (commonest first), first heading, file name."""
    name = content.file_name or one_line(clean(file_name(url.rstrip("/"))))
    if content.title and (content.type == "md" or not _PLACEHOLDER.fullmatch(content.title)):
        return content.title
    for text in link_texts:
        text = _FORMAT_NOTE.sub("", one_line(text)).rstrip()
        is_informative = not _GENERIC_WORDS.issuperset(re.findall(r"[^\W\d_]{2,}", text.lower()))
        # A server's listing of a folder cuts long names short, as in `annual-rep..>`.
        is_address = "://" in text or text == name or text.endswith("..>") or _PLACEHOLDER.fullmatch(text)
        if is_informative and not is_address:
            return text
    heading = content.headings.partition("\n")[0]
    return (name or urlsplit(url).netloc) if _PLACEHOLDER.fullmatch(heading) else heading
