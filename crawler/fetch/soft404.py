"""Recognises a page that says "not found" with status 200."""

import re
from secrets import token_hex
from urllib.parse import unquote

from crawler.fetch.extraction import ResponseExtractor
from indexer.model.similarity import PageText, url_words
from indexer.model.visit import FrontierEntry, Outcome, Visit
from indexer.urls.identity import origin_of

BRIEF = 1000
"""Characters. A page with more has something to say besides a form or an error."""
_SHORT_BYTES = 6000
"""Packed content that is longer is no error page, and is not unpacked."""
_NOT_FOUND = re.compile(
    r"404|not (?:be )?found|n.t (?:be )?f(?:ou|i)nd|n[o'’]t exist|no such|non trovat|non esiste|inesistente|introuvable"
    r"|non trouvé|existe pas|nicht gefunden|existiert nicht|no encontrad|no existe|não encontrad|niet gevonden"
    r"|hittades inte|ikke fun[dn]et|ei löy|nie znalezion|nenalezen|nem található|nu a fost găsit|bulunamadı"
    r"|не найден|не знайден|δεν βρέθηκε|לא נמצא|غير موجود|見つかりません|找不到|未找到|不存在|찾을 수 없"
)


class Soft404Detector:
    def __init__(self, extractor: ResponseExtractor) -> None:
        self._extractor = extractor
        self._unknown_name = f"scavo-check-{token_hex(6)}"

    async def is_error_page(self, entry: FrontierEntry, visit: Visit) -> bool:
        """Whether the page reads like the site's answer for an address that cannot exist.

        Words such as "not found" only raise the suspicion.
        """
        if visit.outcome is not Outcome.KEPT or visit.copy is None or len(visit.copy.content) > _SHORT_BYTES:
            return False
        origin = origin_of(entry.url)
        path = entry.url.removeprefix(origin)
        if path == "/" or entry.is_start or visit.reason:
            return False
        page = PageText.of(visit.copy.content)
        said = f"{page.title}\n{page.text if len(page.text) < BRIEF else page.headings[:BRIEF]}"
        if not (_NOT_FOUND.search(said.lower()) or path in said or unquote(path) in said):
            return False
        # Sites answer in the language of the first folder, and an application may own just that folder.
        name, slash, _ = path.partition("?")[0][1:].partition("/")
        first_folder = f"{origin}/{name}/" if slash else f"{origin}/"
        root = entry.root if entry.root.startswith(origin) else f"{origin}/"
        for folder in dict.fromkeys([root, first_folder]):
            url = folder + self._unknown_name
            found = await self._extractor.probe(url, key=url) if folder.startswith(entry.root) else None
            if found and found.copy and found.copy.content:
                words, expected = page.words, PageText.of(found.copy.content).words
                if words - expected <= url_words(entry.url) and expected - words <= url_words(url):
                    return True
        return False
