"""The search page without JavaScript."""

import subprocess
import sys
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.loopback import page
from tests.support.pages import MARKUP, assert_inert, hits, link, parsed, press, text_of

OTHER = "https://other.example/fees"


def dated(day):
    return f'<meta name="date" content="{day}">'


@pytest.fixture(autouse=True)
def campus(scavo):
    scavo.index(
        {
            "/law/fees": page("Law fees", "Tuition for lawyers", head=dated("2024-03-05")),
            "/law-old/fees": page("Old prices", "Tuition long ago", head=dated("2011-01-01")),
            "/tasse": page("Tasse", "Tuition e tasse per gli studenti della scuola", lang="it"),
            OTHER: page("Elsewhere", "Tuition at another school, with a library and more besides"),
        }
    )


def test_a_hit_shows_its_path_date_and_marked_words_and_its_menu_the_type_and_size(visitor):
    found = parsed(visitor.get("/search?q=lawyers"))
    assert text_of(found, ".hit .text") == "Law fees example.org › law › fees Mar 5, 2024 Tuition for lawyers"
    assert text_of(found, ".hit .menu").startswith("HTML · 1 kB")
    assert text_of(found, ".snippet mark") == "lawyers"
    assert text_of(found, "[role=status]") == "1 result"


def test_the_options_change_the_search_and_the_next_one_keeps_them(visitor):
    found = parsed(visitor.get("/search?q=lawy+scuol&correct=0"))
    for option in ("any word", "starts of words", "30", "Title, Z to A"):
        found = parsed(visitor.get(link(found.cssselect(".toolbar")[0], option)))
    assert hits(found) == ["/tasse", "/law/fees"]
    assert (
        text_of(found, ".toolbar [aria-current]")
        == "Title, Z to A any word starts of words titles and text 30"
    )
    assert text_of(found, ".chip") == "Find any word ✕ Match starts of words ✕"
    kept = {
        "q": "lawy scuol",
        "mode": "any",
        "match": "prefix",
        "per_page": "30",
        "sort": "title",
        "reverse": "1",
    }
    assert dict(found.get_element_by_id("search").form_values()) == kept


def test_the_form_of_the_dates_keeps_the_rest_of_the_search(visitor):
    (form,) = parsed(visitor.get("/search?q=tuition&site=example.org&since=2010")).cssselect(".dates form")
    assert len(hits(parsed(visitor.get(form.action, query_string=dict(form.form_values()))))) == 2
    assert ("site", "example.org") in form.form_values()


def test_each_hit_narrows_to_its_site_or_folder_and_a_chip_widens_again(visitor):
    hit = parsed(visitor.get("/search?q=tuition&sort=date")).cssselect(".hit")[0]
    assert len(hits(parsed(visitor.get(link(hit, "only this site"))))) == 3
    folder = parsed(visitor.get(link(hit, "only this folder")))
    assert hits(folder) == ["/law/fees"]
    assert ("under", "https://example.org/law/") in folder.get_element_by_id("search").form_values()
    assert len(hits(parsed(visitor.get(folder.cssselect(".chip")[0].get("href"))))) == 4


def test_facets_and_dates_narrow(visitor):
    found = parsed(visitor.get("/search?q=tuition"))
    assert hits(parsed(visitor.get(link(found, "Italian 1")))) == ["/tasse"]
    assert hits(parsed(visitor.get(link(found, "2011 1")))) == ["/law-old/fees"]
    assert hits(parsed(visitor.get("/search?q=tuition&since=2020-01-01&until=2025"))) == ["/law/fees"]


def test_a_malformed_boolean_query_is_pointed_at(visitor):
    refusal = parsed(visitor.get("/search", query_string={"q": " law and (fees", "mode": "boolean"}), 400)
    assert text_of(refusal, ".problem mark") == "("
    assert "never closed" in text_of(refusal)
    assert visitor.get(link(refusal, "instead")).status_code == 200


def test_a_misspelling_gets_a_suggestion_that_finds_something(visitor):
    found = parsed(visitor.get("/search?q=lawyesr&mode=all"))
    assert text_of(found, ".suggestion") == "Did you mean lawyers?"
    assert hits(parsed(visitor.get(link(found, "lawyers")))) == ["/law/fees"]


def test_a_plain_slip_is_searched_with_a_link_to_what_was_typed(visitor):
    found = parsed(visitor.get("/search?q=lawyesr"))
    assert text_of(found, ".suggestion") == "These are the results for lawyers. Search for lawyesr instead."
    assert (hits(found), hits(parsed(visitor.get(link(found, "lawyesr"))))) == (["/law/fees"], [])


def test_a_hit_shows_the_words_that_it_lacks(visitor):
    assert (
        text_of(parsed(visitor.get("/search?q=lawyers+zeppelin")), ".lacks") == "Not on this page: zeppelin"
    )


def test_closest_matches_are_shown_while_the_total_stays_zero(visitor):
    found = parsed(visitor.get("/search?q=lawyers+library&mode=all"))
    assert "closest matches" in text_of(found)
    assert set(hits(found)) == {"/law/fees", OTHER}
    answer = visitor.get("/api/search?q=lawyers+library&mode=all").json
    assert (answer["total"], answer["hits"]) == (0, [])


def test_an_empty_result_offers_to_drop_the_filters(visitor):
    found = parsed(visitor.get("/search?q=lawyers&site=other.example"))
    assert hits(parsed(visitor.get(link(found, "Search without “Site")))) == ["/law/fees"]


def test_paging_reaches_every_result_once(scavo, visitor):
    scavo.index({f"/n{n}": page(f"Note {n}", f"memo word{n} other{n}") for n in range(35)})
    seen, address = [], "/search?q=memo&per_page=30"
    while address:
        found = parsed(visitor.get(address))
        seen.append(hits(found))
        address = next((each.get("href") for each in found.cssselect("[rel=next]")), None)
    assert list(map(len, seen)) == [30, 5]
    assert len({*seen[0], *seen[1]}) == 35
    assert "end before this page" in text_of(parsed(visitor.get("/search?q=memo&page=9")))


def test_collapsed_pages_can_be_shown(scavo, visitor):
    essay = " ".join(f"essay{n}" for n in range(300))
    scavo.index({"/essay": page("Essay", essay), "/essay-print": page("Essay", essay + " print")})
    found = parsed(visitor.get("/search?q=essay7"))
    assert len(hits(found)) == 1
    assert len(hits(parsed(visitor.get(link(found, "Show all"))))) == 2


def test_a_visitor_hides_and_prefers_sites_for_themselves_alone(app, visitor):
    def after(**choice):
        return parsed(
            visitor.post("/preferences", data={**choice, "next": "/search?q=tuition"}, follow_redirects=True)
        )

    assert hits(parsed(visitor.get("/search?q=tuition")))[0] != OTHER
    assert hits(after(prefer="other.example"))[0] == OTHER
    hidden = after(hide="other.example")
    assert OTHER not in hits(hidden)
    assert "You have hidden: other.example" in text_of(hidden)
    assert hits(parsed(visitor.get("/search?q=tuition&site=other.example"))) == [OTHER]
    assert OTHER in hits(parsed(app.test_client().get("/search?q=tuition")))
    assert OTHER in hits(after(forget="other.example"))
    assert visitor.get_cookie("scavo-preferences") is None


def test_hiding_a_site_says_that_its_subdomains_go_too(scavo, visitor):
    scavo.index({"https://law.other.example/": page("Law school", "Tuition for barristers")})
    found = parsed(visitor.get("/search?q=besides"))
    assert "other.example and its subdomains Prefer this site Hide this site" in text_of(found, ".hit .menu")
    visitor.post("/preferences", data={"hide": "other.example"})
    found = parsed(visitor.get("/search?q=tuition"))
    assert "You have hidden: other.example and its subdomains" in text_of(found)
    assert len(hits(found)) == 3


def test_a_preferred_sites_subdomain_has_the_tag_and_can_undo_it(scavo, visitor):
    scavo.index({"https://law.other.example/": page("Law school", "Tuition for barristers")})
    visitor.post("/preferences", data={"prefer": "other.example"})
    found = parsed(visitor.get("/search?q=barristers"))
    assert text_of(found, ".hit .tag") == "Preferred site"
    assert found.cssselect("button[name=forget]")[0].get("value") == "other.example"


@pytest.mark.parametrize(
    ("typed", "said"), [("example.org/law/", "not folders"), ("law school", "such as example.org")]
)
def test_what_is_no_whole_site_is_refused_in_its_form(visitor, typed, said):
    form = parsed(visitor.get("/preferences?next=/search?q=x"))
    refusal = parsed(press(visitor, form, "Hide", hide=typed), 400)
    assert said in text_of(refusal, "[role=alert]")
    assert refusal.cssselect("input[name=hide]")[0].value == typed
    assert link(refusal, "Go back") == "/search?q=x"
    assert visitor.get_cookie("scavo-preferences") is None


@pytest.mark.parametrize("typed", ["https://Other.example/", "*.other.example", "other.example:80"])
def test_a_site_may_be_typed_as_an_address(visitor, typed):
    visitor.post("/preferences", data={"hide": typed})
    assert len(hits(parsed(visitor.get("/search?q=tuition")))) == 3


def test_changing_the_language_keeps_the_page(visitor):
    second = parsed(visitor.get("/search?q=tuition&per_page=2&page=2&lang=it"))
    german = parsed(press(visitor, second, "Deutsch"))
    assert (german.get("lang"), hits(german)) == ("de", hits(second))


@pytest.mark.parametrize(
    "target", ["//elsewhere.example", "/\\elsewhere.example", "https://elsewhere.example", "/\t/x"]
)
def test_preferences_lead_back_only_to_our_own_pages(visitor, target):
    assert visitor.post("/preferences", data={"theme": "dark", "next": target}).location == "/preferences"


def test_another_site_cannot_set_preferences(visitor):
    elsewhere = {"Sec-Fetch-Site": "cross-site"}
    assert visitor.post("/preferences", data={"hide": "example.org"}, headers=elsewhere).status_code == 403


def test_a_damaged_cookie_does_no_harm(visitor):
    visitor.set_cookie("scavo-preferences", "hidden=%00%20[&language=xx&theme=%22")
    assert len(hits(parsed(visitor.get("/search?q=tuition")))) == 4


@pytest.mark.parametrize(
    ("accepted", "code", "count"),
    [
        ("it-CH,en;q=0.5", "it", "4 risultati"),
        ("sv,fr;q=0.8", "fr", "4 résultats"),
        ("de-AT", "de", "4 Ergebnisse"),
        ("es-MX", "es", "4 resultados"),
        ("zh-CN", "zh", "4 条结果"),
        ("he-IL", "he", "4 תוצאות"),
        ("ja", "en", "4 results"),
    ],
)
def test_the_page_speaks_the_browsers_language(visitor, accepted, code, count):
    found = parsed(visitor.get("/search?q=tuition", headers={"Accept-Language": accepted}))
    assert (found.get("lang"), found.get("dir")) == (code, "rtl" if code == "he" else "ltr")
    assert text_of(found, ".count") == count


def test_a_chosen_language_beats_the_browsers_and_the_operators(scavo, visitor):
    scavo.configure('[web]\nlanguage = "it"')
    assert parsed(visitor.get("/")).get("lang") == "it"
    visitor.post("/preferences", data={"language": "he"})
    assert parsed(visitor.get("/", headers={"Accept-Language": "fr"})).get("lang") == "he"


def test_markup_in_a_page_stays_text(scavo, visitor):
    scavo.index(
        {"/%3Cimg%20src=x%20onerror=alert(1)%3E/x": page(escape(MARKUP), f"hostile {escape(MARKUP)}")}
    )
    found = parsed(visitor.get("/search?q=hostile"))
    assert_inert(found)
    assert text_of(found, ".hit h2") == MARKUP
    assert MARKUP in text_of(found, ".snippet")


def test_markup_in_a_parameter_stays_text(visitor):
    for name in ("q", "site", "under", "type", "language", "since", "mode", "category", "lang"):
        answer = visitor.get("/search", query_string={"q": "zzzz", name: MARKUP})
        assert_inert(parsed(answer, answer.status_code))
    assert "script-src" not in (policy := answer.headers["Content-Security-Policy"])
    assert policy.startswith("default-src 'self';")


@settings(max_examples=60)
@given(
    st.sampled_from(
        ["/search", "/api/search", "/api/suggest", "/feed.atom", "/opensearch.xml", "/preferences"]
    ),
    st.dictionaries(
        st.sampled_from(["q", "mode", "site", "under", "page", "since", "category", "lang", "next", "year"]),
        st.text() | st.sampled_from(["tuition", "boolean", "0", "²", "example.org", "http://["]),
    ),
)
def test_no_parameters_crash_the_server(visitor, path, parameters):
    assert visitor.get(path, query_string=parameters).status_code in (200, 400)


def test_searching_needs_neither_the_store_nor_the_crawler(scavo):
    scavo.home.store_file.unlink()
    program = (
        "import sys, webui; client = webui.create_app().test_client();"
        "assert 'Law fees' in client.get('/search?q=tuition', buffered=True).text;"
        "assert 'scrapy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], env=scavo.environment, check=True)
    assert not scavo.home.store_file.exists()
