"""Mends a query that failed, with a pin or a synonym: for every search, or for one site without touching the others."""

from msgspec.structs import replace

from indexer.admin import tuning
from indexer.analysis.words import clean, terms
from indexer.cluster.editing import edit_settings
from indexer.config.home import Home
from indexer.config.pins import MAX_SYNONYM_LINE
from indexer.config.settings import load_settings
from indexer.errors import InputError
from indexer.model.filters import Access, under_label
from indexer.query.parse import check_length
from indexer.query.site_synonyms import MAX_SITE_WORDS
from indexer.search.request import Request
from indexer.search.results import Results
from indexer.search.searcher import Searcher
from indexer.urls.subtrees import typed_subtree

MAX_OF_A_SITE = 200
"""So many pins, synonyms and checks of each kind. All of them are read from one file."""


def results_on(searcher: Searcher, query: str, site: str, private: Access = False) -> Results:
    """What a search of this site finds now; with no site, a search of all."""
    return searcher.search(request_on(query, site, private))


def request_on(query: str, site: str, private: Access = False) -> Request:
    asked = Request.from_parameters({"q": [query]}, private)
    return replace(asked, filters=((under_label(typed_subtree(site)),),)) if site else asked


def require_room(sites: list[str], site: str, kind: str) -> None:
    """`sites` has the site of each entry of that kind. A site's folders share their host's room."""
    hosts = [typed_subtree(each).partition("/")[0] for each in (site, *sites) if each]
    if site and hosts[1:].count(hosts[0]) >= MAX_OF_A_SITE:
        raise InputError(f"A site can have {MAX_OF_A_SITE} {kind} of its own. Remove one first.")


def pin_page(home: Home, query: str, url: str, site: str) -> None:
    check_length(query)
    require_room([pin.site for pin in load_settings(home).pin], site, "pins")
    tuning.set_pin(home, query, [url], site=site)


def add_synonym(home: Home, query: str, meaning: str, site: str) -> None:
    """Has a query also find what other words do. That does not work the other way round."""
    typed, meant = (" ".join(terms(clean(text))) for text in (query, meaning))
    if not (typed and meant) or typed == meant:
        raise InputError("A synonym needs a query, and other words that your pages use for it.")
    if len(line := f"{typed} => {meant}") > MAX_SYNONYM_LINE:
        raise InputError(f"The query and its synonym may have {MAX_SYNONYM_LINE} characters together.")
    if not site:
        tuning.add_synonyms(home, line)
        return
    if len(typed.split()) * len(meant.split()) > MAX_SITE_WORDS:
        raise InputError("That synonym is too long to take effect. Use fewer words.")
    with edit_settings(home) as tables:
        entries = tables.setdefault("synonym", [])
        require_room([entry["site"] for entry in entries], site, "synonyms")
        if (entry := {"site": site, "words": line}) not in entries:
            entries.append(entry)


def remove_synonym(home: Home, site: str, words: str) -> None:
    with edit_settings(home) as tables:
        entries = tables.get("synonym", [])
        if (entry := {"site": site, "words": words}) not in entries:
            raise InputError("That synonym has been changed or removed since you opened this page.")
        entries.remove(entry)
