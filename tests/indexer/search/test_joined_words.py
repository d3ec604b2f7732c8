"""A word is found however it is joined or split, and words that only stand side by side are not taken for one."""

import pytest

from indexer.analysis.compounds import is_part
from tests.support.loopback import page
from tests.support.product import ORIGIN, Product

PAGES = {
    "/tied": ("en", "Free Hi-Fi repairs, X-rays and state-of-the-art I/O for Vue.js at the check-in"),
    "/whole": ("en", "One hifi, an xray, the BSc, NASA, daycare and a login for MED310"),
    "/dotted": ("en", "Her B.Sc. and LL. M. from the U.S.S.R."),
    "/names": ("en", "Ask D’Arcy or O'Neill, who can't say; we'll see"),
    "/spaced": ("en", "ART 150, LAW-220, IT 105 and BIO 310A need day care and time sheets"),
    "/sentence": ("en", "They are as good, not able to wait all day. Care is a 4 hour job<p>sun<p>flower"),
    "/phone": ("en", "Ring (0117) 496-0555 or 01 99 00 12 34 about the 25,000 seats of version 1.5"),
    "/phone2": ("en", "Ring 01134960999 about the 40000 seats in room 27"),
    "/code": ("en", "Run db_backup first"),
    "/de": ("de", "Die Kindergartengebühren zahlt das Jugendamt. Der Schulbus hält an den Krankenhäusern."),
    "/de2": ("de", "Die Steuerung prüft Ausweis und Passwort der Studierenden am Müll-Platz."),
    "/nl": ("nl", "Vraag een parkeervergunning aan bij het gemeentehuis."),
    "/english": ("en", "The greenhouse and the kindergarten"),
    "/fa": ("fa", "دانش\u200cآموز در سال ۱۴۰۲"),
    "/fa2": ("fa", "روزنامه امروز"),
    "/hi": ("hi", "कक्ष ३१७"),
    "/th": ("th", "ปี๒๕๖๗"),
}


@pytest.fixture(scope="module")
def spellings(tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("spellings"))
    product.index({path: page("·", body, lang=language) for path, (language, body) in PAGES.items()})
    return product


def marked(results):
    return {
        hit.url.removeprefix(ORIGIN): "|".join(hit.snippet[start:stop] for start, stop in hit.highlights)
        for hit in results.hits
    }


HIFI = {"/tied": "Hi-Fi", "/whole": "hifi"}


@pytest.mark.parametrize(
    ("q", "expected"),
    [
        ("hifi", HIFI),
        ("Hi-Fi", HIFI),
        ("hi fi", {"/tied": "Hi|Fi", "/whole": "hifi"}),
        ("hifi*", HIFI),
        ("xray", {"/tied": "X-rays", "/whole": "xray"}),
        ("x ray", {"/tied": "X|rays", "/whole": "xray"}),
        ("stateoftheart", {"/tied": "state-of-the-art"}),
        ("io vuejs checkin", {"/tied": "I/O|Vue.js|check-in"}),
        ("bsc", {"/dotted": "B.Sc", "/whole": "BSc"}),
        ("B.Sc.", {"/dotted": "B.Sc", "/whole": "BSc"}),
        ("llm ussr", {"/dotted": "LL. M|U.S.S.R"}),
        ("N.A.S.A.", {"/whole": "NASA"}),
        ("n a s a", {"/whole": "NASA"}),
        ("darcy oneill cant", {"/names": "D’Arcy|O'Neill|can't"}),
        ("oneills", {"/names": "O'Neill"}),
        ("art150 LAW220 bio310a", {"/spaced": "ART 150|LAW-220|BIO 310A"}),
        ("it105", {"/spaced": "IT 105"}),
        ("med-310", {"/whole": "MED310"}),
        ("daycare", {"/spaced": "day care", "/whole": "daycare"}),
        ("timesheet", {"/spaced": "time sheets"}),
        ("day care", {"/spaced": "day|care", "/whole": "daycare", "/sentence": "day|Care"}),
        ("log in", {"/whole": "login"}),
        ("dbbackup", {"/code": "db_backup"}),
        ('"free hifi repairs"', {"/tied": "Free Hi-Fi repairs"}),
        ('"an x-ray"', {"/whole": "an xray"}),
        ('"for MED 310"', {"/whole": "for MED310"}),
        ('"art150 law"', {"/spaced": "ART 150, LAW"}),
        ("01174960555", {"/phone": "0117) 496-0555"}),
        ("0199001234", {"/phone": "01 99 00 12 34"}),
        ("0117 4960555", {"/phone": "0117) 496-0555"}),
        ("011-7496-0555", {"/phone": "0117) 496-0555"}),
        ("(0113) 496 0999", {"/phone2": "01134960999"}),
        ('"0113 496 0999"', {"/phone2": "01134960999"}),
        ("25000", {"/phone": "25,000"}),
        ("40,000", {"/phone2": "40000"}),
        ("gebühr", {"/de": "Kindergartengebühren"}),
        ("garten", {"/de": "Kindergartengebühren"}),
        ("Amt Schule Haus", {"/de": "Jugendamt|Schulbus|Krankenhäusern"}),
        ("müllplatz", {"/de2": "Müll-Platz"}),
        ("vergunningen gemeente", {"/nl": "parkeervergunning|gemeentehuis"}),
        ("دانشآموز 1402", {"/fa": "دانش\u200cآموز|۱۴۰۲"}),
        ("روز\u200cنامه", {"/fa2": "روزنامه"}),
        ("روز نامه", {"/fa2": "روزنامه"}),
        ("317", {"/hi": "३१७"}),
        ("2567", {"/th": "๒๕๖๗"}),
        ("٢٧", {"/phone2": "27"}),
    ],
)
def test_another_spelling_is_found_and_marked(spellings, q, expected):
    assert marked(spellings.search(q, mode="all")) == expected


@pytest.mark.parametrize(
    "q",
    [
        *["areas", "notable", "a4", "well", "sunflower", "15", "2.7", "2 7", "hifi e", '"xray repairs"'],
        *['"free xray"', "steuer", "eis", "ort", "ende", "house", '"garten"', "4960556"],
    ],
)
def test_what_only_has_the_same_letters_is_not_found(spellings, q):
    assert spellings.found(q, mode="all") == set()


@pytest.mark.parametrize(
    ("language", "word", "compounds", "others"),
    [
        ("de", "dienst", "namensdienst dienstplan winterdienste", "medien verdienen diensten"),
        ("de", "steuer", "steuererklärung grundsteuern grundsteuerbescheid", "steuerungen steuerlich"),
        ("de", "ort", "standort wohnorte", "passwort support zerstört"),
        ("de", "gebühren", "müllgebühr gebührenordnung", "gebührend"),
        ("nl", "straten", "hoofdstraat winkelstraten", "straatje"),
        ("nl", "straat", "winkelstraten straatnaam", "straatje"),
        ("nl", "huis", "ziekenhuizen huisarts", "verhuizen huisje"),
        ("sv", "skola", "grundskola grundskolor", "skolan"),
        ("en", "house", "", "greenhouse household"),
    ],
)
def test_a_compound_holds_its_parts_and_no_chance_letters(language, word, compounds, others):
    assert [
        each for each in f"{compounds} {others}".split() if is_part(word, each, language)
    ] == compounds.split()


@pytest.mark.parametrize(
    ("q", "mode", "expected"),
    [
        ("hifi zebra", "any", {"/tied", "/whole"}),
        ("(art150 or darcy) and not oneill", "boolean", {"/spaced"}),
        ("day care or zebra", "boolean", {"/spaced", "/whole", "/sentence"}),
        ("nasa not day care", "boolean", set()),
        ("repairs -hifi", "all", set()),
    ],
)
def test_spellings_hold_in_every_mode(spellings, q, mode, expected):
    assert spellings.found(q, mode=mode) == expected


def test_the_spelling_that_was_typed_comes_first(scavo):
    spelled = {"/whole": "daycare centre", "/tied": "day-care", "/spaced": "day care"}
    scavo.index({path: page("·", f"our {text}") for path, text in spelled.items()})
    assert scavo.ranked("daycare", mode="all") == ["/whole", "/tied", "/spaced"]


def test_a_word_found_in_another_spelling_needs_no_correction(scavo):
    scavo.index({"/a": page("Guests", "Free Wi-Fi for your wife")})
    assert scavo.search("wifi").suggestion is None


def test_private_pages_add_no_spelling_to_public_ones(scavo):
    def answers():
        found = [scavo.search(q, mode="any") for q in ("todo list", "to-do", "hunde", "hunde steuer")]
        return [[(hit.url, hit.score, hit.highlights) for hit in results.hits] for results in found]

    scavo.index({"/a": page("A", "a list of things to do"), "/b": page("B", "Hundesteuer", lang="de")})
    before = answers()
    scavo.index({"/c": page("C", "to-do todo Hunde Steuer Hundeleine", lang="de")}, private=True)
    assert answers() == before


def test_a_query_of_many_long_numbers_and_words_is_answered(spellings):
    assert spellings.found(" ".join(["01174960555", "stateoftheart" * 3] * 30), mode="any") == {"/phone"}
