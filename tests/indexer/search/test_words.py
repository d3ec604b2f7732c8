"""Words in many languages and spellings: each is found, and marked whole in its snippet."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.analysis.words import BLANK_OUT, clean, terms, word_pattern, written_words
from tests.support.loopback import page
from tests.support.product import Product

PAGES = {
    "/blocks": (
        "en",
        "<dl><dt>Tuition</dt><dd>waiver</dd></dl><p><b>Uni</b>versity<table><tr><td>left<td>right</table>",
    ),
    "/claim": ("en", "travel_claim_form.pdf for Aix-en-Provence, code INF-101"),
    "/deadline": ("en", "Deadline: 15/09/2026"),
    "/code": ("en", "call os.path.join or getElementById by email"),
    "/run": ("en", "The student was running to the libraries"),
    "/composed": ("fr", "Hélène"),
    "/combining": ("fr", "He\u0301le\u0300ne est là"),
    "/fr": ("fr", "l’inscription des chevaux"),
    "/fr2": ("fr", "une inscription"),
    "/it": ("it", "dell'università gli studenti"),
    "/de": ("de", "Prüfungs&shy;ordnung Straße Häuser"),
    "/he": ("he", 'ובבית הספר יש שָׁלוֹם וגם צה"ל'),
    "/ar": ("ar", "مَدْرَسَة في المكتبة أحمد"),
    "/ja": ("ja", "大学図書館の案内"),
    "/ja2": ("ja", "地図の案内"),
    "/zh": ("zh", "如何安装Debian软件包"),
    "/umlaut": ("en", "Anna Müller of Ålesund"),
    "/spelled": ("en", "Jan Schroeder"),
    "/ko": ("ko", "패키지를 설치합니다"),
    "/th": ("th", "ห้องสมุดมหาวิทยาลัยเปิดวันนี้"),
    "/hi": ("hi", "हिन्दी पुस्तकालय"),
    "/tr": ("tr", "İSTANBUL ışık"),
    "/ru": ("ru", "Большие библиотеки"),
    "/detected": (
        "",
        "Gli studenti che vogliono iscriversi al corso devono portare i documenti in segreteria entro la fine",
    ),
}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("world"))
    product.index({path: page("·", body, lang=language) for path, (language, body) in PAGES.items()})
    return product


@pytest.mark.parametrize(
    ("q", "expected"),
    [
        ("tuition", {"/blocks": "Tuition"}),
        ("waiver", {"/blocks": "waiver"}),
        ("university", {"/blocks": "University"}),
        ("mueller aalesund", {"/umlaut": "Müller|Ålesund"}),
        ("schröder", {"/spelled": "Schroeder"}),
        ("tuitionwaiver", {}),
        ("leftright", {}),
        ("claim", {"/claim": "travel_claim_form"}),
        ("travel_claim_form", {"/claim": "travel_claim_form"}),
        ("claim_form", {"/claim": "travel_claim_form"}),
        ("provence", {"/claim": "Provence"}),
        ("Aix-en-Provence", {"/claim": "Aix-en-Provence"}),
        ("INF-101", {"/claim": "INF-101"}),
        ("inf 101", {"/claim": "INF|101"}),
        ("15/09/2026", {"/deadline": "15/09/2026"}),
        ("deadline: 15/09/2026", {"/deadline": "Deadline|15/09/2026"}),
        ('"deadline', {"/deadline": "Deadline"}),
        ("os.path.join", {"/code": "os.path.join"}),
        ("path.join", {"/code": "path.join"}),
        ("getelementbyid", {"/code": "getElementById"}),
        ("element", {"/code": "getElementById"}),
        ("e-mail", {"/code": "email"}),
        ("runs library", {"/run": "running|libraries"}),
        ("student's running", {"/run": "student|running"}),
        ('"runs"', {}),
        ("helene", {"/composed": "Hélène", "/combining": "Hélène"}),
        ("Hélène", {"/composed": "Hélène", "/combining": "Hélène"}),
        ("He\u0301le\u0300ne", {"/composed": "Hélène", "/combining": "Hélène"}),
        ("inscription", {"/fr": "inscription", "/fr2": "inscription"}),
        ("l'inscription", {"/fr": "l’inscription", "/fr2": "inscription"}),
        ("cheval", {"/fr": "chevaux"}),
        ("universita", {"/it": "università"}),
        ("studente lang:it", {"/it": "studenti", "/detected": "studenti"}),
        ("Prüfungsordnung", {"/de": "Prüfungsordnung"}),
        ("STRASSE haus", {"/de": "Straße|Häuser"}),
        ("בית שלום", {"/he": "ובבית|שָׁלוֹם"}),
        ("סֵפֶר", {"/he": "הספר"}),
        ('צה"ל', {"/he": 'צה"ל'}),
        ("مدرسة احمد", {"/ar": "مَدْرَسَة|أحمد"}),
        ("مكتبة", {"/ar": "المكتبة"}),
        ("図書館", {"/ja": "図書館"}),
        ("案内", {"/ja": "案内", "/ja2": "案内"}),
        ("软件 debian", {"/zh": "Debian软件"}),
        ("패키지", {"/ko": "패키지"}),
        ("มหาวิทยาลัย", {"/th": "มหาวิทยาลัย"}),
        ("हिन्दी", {"/hi": "हिन्दी"}),
        ("istanbul isik", {"/tr": "İSTANBUL|ışık"}),
        ("библиотека", {"/ru": "библиотеки"}),
    ],
)
def test_a_word_is_found_and_marked(world, q, expected):
    marked = {
        hit.url.removeprefix("https://example.org"): "|".join(
            hit.snippet[start:stop] for start, stop in hit.highlights
        )
        for hit in world.search(q).hits
    }
    assert marked == expected


def test_endings_hold_in_the_pages_own_language_only(scavo):
    scavo.index({"/en": page("a", "a wide case", lang="en"), "/it": page("b", "le case", lang="it")})
    assert scavo.found("casa") == {"/it"}
    assert scavo.found("casing") == {"/en"}


@pytest.mark.parametrize(
    ("others", "expected"), [({"it": "ciao a tutti"}, "it"), ({"he": "שלום לכולם"}, None)]
)
def test_a_page_too_short_to_tell_takes_its_sites_language_if_that_has_its_letters(scavo, others, expected):
    declared = {
        f"/{n}": page(f"P{n}", f"{text} {n}", lang=code) for code, text in others.items() for n in range(3)
    }
    scavo.index(declared | {"/short": page("Q", "zebra 12", lang="")})
    assert scavo.search("zebra").hits[0].language == expected


def test_a_word_found_with_a_prefix_needs_no_correction(world):
    assert world.search("ספר").suggestion is None


def test_names_with_signs_put_their_own_page_first(scavo):
    scavo.index({"/cpp": page("C++ course"), "/cs": page("C# course"), "/c": page("Vitamin C")})
    assert [scavo.ranked(q)[0] for q in ("C++", "c#", "C")] == ["/cpp", "/cs", "/c"]


@given(st.text(st.one_of(st.sampled_from("a_+# .\u0301図é"), st.characters(codec="utf-8"))))
def test_chunks_hold_the_same_words_as_the_whole_text(text):
    """The index counts positions by chunks, and snippets count them in the text."""
    text = clean(text)
    chunks = text.encode().translate(BLANK_OUT).split()
    assert [word for chunk in chunks for word in written_words(chunk.decode())] == written_words(text)
    assert all(terms(text))
    assert not text.isascii() or word_pattern("é").findall(text) == written_words(text)
