"""Recognises an error page that is served with status 200, by what the site says to an address that cannot exist."""

import asyncio
import re
from collections import Counter
from random import choices
from string import ascii_lowercase
from typing import NamedTuple
from urllib.parse import unquote

from crawler.fetch.probes import Prober, text_of
from indexer.extract.formats.html_sign_in import BRIEF
from indexer.model.similarity import PageText, is_shell, url_words, words_of
from indexer.model.visit import NOWHERE, FrontierEntry, Outcome, Visit
from indexer.urls.identity import origin_of
from indexer.urls.routes import route_of

MAX_FOLDERS = 30
"""Of one origin. Each costs a request; the pages of further folders are compared with the top folder's answer."""
_SIZE_MARGIN = 500
"""Bytes of packed content. A page that is larger than the error page by more is not unpacked."""
_MAX_VARYING_WORDS = 60
_REQUEST_ID = re.compile(r"(?<![a-z0-9-])(?=[a-z-]{0,20}\d)[a-z0-9-]{6,}", re.IGNORECASE)
_NOT_FOUND = re.compile(
    r"404|not (?:be )?found|n.t (?:be )?f(?:ou|i)nd|n[o'’]t exist|no such|non trovat|non esiste|inesistente|introuvable"
    r"|non trouvé|existe pas|nicht gefunden|existiert nicht|no encontrad|no existe|não encontrad|niet gevonden"
    r"|hittades inte|ikke fun[dn]et|ei löy|nie znalezion|nenalezen|nem található|nu a fost găsit|bulunamadı"
    r"|не найден|не знайден|δεν βρέθηκε|לא נמצא|غير موجود|見つかりません|找不到|未找到|不存在|찾을 수 없"
)


class _Answer(NamedTuple):
    """The page that a probe got."""

    asked_url: str
    final_url: str
    text: PageText
    size: int


class Soft404Detector:
    def __init__(self, prober: Prober) -> None:
        self._prober = prober
        self._unknown_name = "scavo-check-" + "".join(choices(ascii_lowercase, k=12))  # unlike a request id
        self._answers: dict[tuple[str, bool], asyncio.Task[_Answer | None]] = {}
        """By address, and by whether it is the second answer."""
        self._probed_folders: Counter[str] = Counter()

    async def is_error_page(self, entry: FrontierEntry, visit: Visit) -> bool:
        if visit.outcome is not Outcome.KEPT or visit.copy is None or "html" not in visit.copy.content_type:
            return False
        is_start_of_a_site = entry.is_start and entry.root != NOWHERE
        if is_start_of_a_site and visit.links:
            # Later, the probe would queue behind the start's links, and their answers would all wait for it.
            await self._answer(self._folders(entry)[0] + self._unknown_name)
        if visit.reason or is_start_of_a_site or entry.url == f"{origin_of(entry.url)}/":
            return False
        for folder in self._folders(entry):
            unknown = await self._answer(folder + self._unknown_name)
            if unknown is None or len(visit.copy.content) > unknown.size + _SIZE_MARGIN:
                continue
            page = text_of(visit)
            if not await self._is_like(page, entry.url, unknown):
                continue
            if _says_not_found(page) or not await self._may_be_real(entry, visit, folder, unknown):
                return True
        return False

    def _folders(self, entry: FrontierEntry) -> list[str]:
        """Where to probe. Sites answer in the language of the first folder, and an application may own just that."""
        if route := route_of(entry.url):
            return [entry.url.removesuffix(route) + route[: route.index("/") + 1]]
        origin = origin_of(entry.url)
        folders = [entry.root if entry.root.startswith(origin) else f"{origin}/"]
        name, _, rest = entry.url.partition("?")[0].removeprefix(f"{origin}/").partition("/")
        first_folder = f"{origin}/{name}/"
        if rest and first_folder.startswith(entry.root) and first_folder not in folders:
            if (first_folder + self._unknown_name, False) in self._answers:
                folders.append(first_folder)
            elif self._probed_folders[origin] < MAX_FOLDERS:
                self._probed_folders[origin] += 1
                self._start_probe(first_folder + self._unknown_name)
                folders.append(first_folder)
        return folders

    async def _may_be_real(self, entry: FrontierEntry, visit: Visit, folder: str, unknown: _Answer) -> bool:
        """Whether the site gives unknown addresses something that is no error page.

        That is a shell for scripts to fill, a page that it redirects them to, or what the folder itself shows:
        its home page, or a maintenance page, which is for the holds to judge.
        """
        if not unknown.text.text or is_shell(visit) or visit.hints.is_sign_in_page:
            return True
        if entry.url == folder or (entry.url == unknown.final_url and not entry.redirect_chain):
            return True
        home = await self._answer(folder)
        return home is not None and await self._is_like(home.text, folder, unknown)

    async def _is_like(self, page: PageText, url: str, unknown: _Answer) -> bool:
        """Whether a page is the probe's answer. A second answer shows what varies: a token, suggested pages."""
        if _reads_like(page, url, unknown):
            return True
        words, first = page.words - url_words(url), unknown.text.words - url_words(unknown.asked_url)
        if not (words & first) or len(words ^ first) > _MAX_VARYING_WORDS:
            return False
        if (again := await self._answer(unknown.asked_url, is_second=True)) is None:
            return False
        second = again.text.words - url_words(unknown.asked_url)
        constant, varying = first & second, first ^ second
        return bool(constant and varying) and constant <= page.words and len(words - constant) <= len(varying)

    async def _answer(self, url: str, is_second: bool = False) -> _Answer | None:
        return await asyncio.shield(self._start_probe(url, is_second))

    def _start_probe(self, url: str, is_second: bool = False) -> asyncio.Task[_Answer | None]:
        if (url, is_second) not in self._answers:
            self._answers[url, is_second] = asyncio.create_task(self._probe(url))
        return self._answers[url, is_second]

    async def _probe(self, url: str) -> _Answer | None:
        urls, visit = await self._prober.follow(url, lambda target: origin_of(target) == origin_of(url))
        if not (visit and visit.copy and visit.copy.content):
            return None
        return _Answer(url, urls[-1], text_of(visit), len(visit.copy.content))


def _says_not_found(page: PageText) -> bool:
    said = f"{page.title}\n{page.text if len(page.text) < BRIEF else page.headings[:BRIEF]}"
    return _NOT_FOUND.search(said.lower()) is not None


def _reads_like(page: PageText, url: str, unknown: _Answer) -> bool:
    """Whether the two differ only in numbers, in request ids and in echoing their addresses."""
    words, expected = _words(page, url), _words(unknown.text, unknown.asked_url)
    extra, missing = words - expected, expected - words
    if extra and not missing:
        return False  # it is named after its address, which the error page is not
    return extra <= url_words(url) and missing <= url_words(unknown.asked_url)


def _words(page: PageText, url: str) -> frozenset[str]:
    """The words without the page's own path, which is cut out first: not all scripts put a space around it."""
    said, path = f"{page.title} {page.text}", url.removeprefix(origin_of(url))
    for echo in (url, path, unquote(path)):
        said = said.replace(echo, " ")
    return words_of(_REQUEST_ID.sub(" ", said))
