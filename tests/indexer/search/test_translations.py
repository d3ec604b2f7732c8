"""A page's translations are one result."""

import pytest

from indexer.errors import InputError
from indexer.search.request import Request
from tests.support.loopback import page, prose
from tests.support.product import ORIGIN

TEXTS = {
    "en": "The Linux server keeps all the files",
    "de": "Der Linux Rechner speichert alle Dateien",
    "it": "Il calcolatore Linux conserva tutti i dati",
    "pt": "O servidor Linux guarda todos os arquivos",
}


def version(lang, note="", head=""):
    return page(f"Linux {lang}", f"{TEXTS[lang]} {note}", head=head, lang=lang)


def hreflang(**paths):
    return "".join(f'<link rel=alternate hreflang="{tag}" href="{path}">' for tag, path in paths.items())


def test_addresses_that_differ_by_a_language_code_are_one_result(scavo):
    forms = [
        "/{}/a",
        "/docs/{}/",
        "/b.{}.html",
        "/c.html.{}",
        "/d_{}.html",
        "/e?lang={}&x=1",
        "https://{}.example.org/f",
    ]
    scavo.index(
        {form.format(lang): version(lang, n) for n, form in enumerate(forms) for lang in ("en", "de")}
    )
    results = scavo.search("linux", prefer_language="de")
    assert {hit.url.removeprefix(ORIGIN) for hit in results.hits} == {form.format("de") for form in forms}
    assert (results.total, results.translations, results.folded) == (len(forms), len(forms), 0)
    assert {(hit.translations, hit.similar) for hit in results.hits} == {(1, 0)}
    assert scavo.search("linux", fold=0).total == 2 * len(forms)


@pytest.fixture
def manual(scavo):
    pages = {
        "/a": version("en"),
        "/de/a": version("de"),
        "/pt-BR/a": version("pt"),
        "/pt-PT/a": version("pt", 2),
    }
    scavo.index(pages | {"/b": version("en", "b"), "/it/b": version("it", "b")})
    return scavo


def test_the_result_is_in_the_first_language_that_the_searcher_reads(manual):
    expected = {
        "en": {"/a", "/b"},
        "fr de-AT en": {"/de/a", "/b"},
        "pt-PT it": {"/pt-PT/a", "/it/b"},
        "pt-br en": {"/pt-BR/a", "/b"},
    }
    assert {wish: manual.found("linux", prefer_language=wish.split()) for wish in expected} == expected


def test_a_name_that_a_translation_uses_more_often_still_finds_the_searchers_language(scavo):
    notes = {"en-US": "Apache", "de-DE": "Apache Apache Apache", "it-IT": "Apache Apache", "pt-BR": "Apache"}
    scavo.index({f"/{tag}/web.html": version(tag[:2], note) for tag, note in notes.items()})
    assert scavo.ranked("apache", mode="best", prefer_language="en") == ["/en-US/web.html"]


def test_words_in_another_language_find_that_translation(manual):
    assert manual.ranked("linux rechner dateien", mode="any", prefer_language="en") == ["/de/a", "/b"]


def test_a_language_filter_gives_that_language(manual):
    assert manual.found("linux", language="de", prefer_language="en") == {"/de/a"}


def test_each_facet_counts_what_it_gives_as_a_filter(manual):
    copy = prose(1, 80)
    manual.index({"/c": version("en", copy), "/de/c": version("de", "c")})
    manual.index({"https://other.example/c": version("en", f"{copy} mirror")})
    results = manual.search("linux", facets=1, prefer_language="en")
    assert (results.total, results.folded, results.translations) == (3, 1, 5)
    assert sum(hit.translations for hit in results.hits) == 5
    assert results.facets["language"] == {"en": 3, "de": 2, "it": 1, "pt": 1}
    assert results.facets["site"] == {"example.org": 3, "other.example": 1}
    for facet, counts in results.facets.items():
        for value, count in counts.items():
            assert manual.search("linux", prefer_language="en", **{facet: value}).total == count


def test_paging_lists_each_result_once(manual):
    pages = [
        manual.ranked("linux", per_page=1, page=n, sort="title", prefer_language="en") for n in (1, 2, 3)
    ]
    assert (sorted(pages[0] + pages[1]), pages[2]) == (["/a", "/b"], [])


def test_a_collapsed_translation_is_told_which_page_stands_for_it(manual):
    standing = manual.searcher.standing(Request("linux", languages=("en",)), ORIGIN + "/de/a")
    assert (standing.folded, standing.hit.url) == (True, ORIGIN + "/a")


def test_hreflang_links_join_only_pages_that_name_each_other(scavo):
    links = hreflang(en="/about", de="/ueber-uns")
    scavo.index(
        {
            "/about": version("en", head=links + hreflang(**{"x-default": "/"})),
            "/ueber-uns": version("de", head=hreflang(en="/about")),
            "/intruso": version("it", head=links),
        }
    )
    assert scavo.found("linux", prefer_language=["it", "de"]) == {"/ueber-uns", "/intruso"}


def test_folders_that_only_look_like_languages_stay_apart(scavo):
    scavo.index({path: version("en", path) for path in ("/", "/it/", "/hr/", "/to-do/")})
    assert scavo.search("linux").total == 4


def test_a_page_that_is_served_for_every_language_is_shown_under_its_own(scavo):
    scavo.index({"/da/a": version("en"), "/en/a": version("en"), "/de/a": version("de")})
    assert scavo.found("linux", prefer_language="en") == {"/en/a"}


def test_a_private_translation_changes_nothing_for_the_public(manual):
    before = manual.search("linux", facets=1, prefer_language="it")
    manual.index({"/it/a": version("it", head=hreflang(it="/it/a", en="/a", de="/b"))}, private=True)
    manual.index({"/de/b": version("de", "b")}, private=True)
    assert manual.search("linux", facets=1, prefer_language="it") == before
    assert "/de/b" in manual.found("linux", private=True, prefer_language="de")


def test_a_wish_that_is_no_language_is_refused(scavo):
    with pytest.raises(InputError, match="prefer_language must be a language code"):
        scavo.search("linux", prefer_language="German, please")
