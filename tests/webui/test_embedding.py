"""What the server gives to the scripts on the operator's pages, and the admin's page about them."""

import gzip
import tomllib
from functools import partial
from html import escape

import pytest
from lxml import html

from indexer.admin.query_reports import QueryReport
from indexer.urls.domains import registered_domain
from tests.support.loopback import page
from tests.support.pages import MARKUP, assert_inert, hits, parsed, text_of
from tests.support.product import ORIGIN

ANSWERS = ["/embed/dialog", "/embed/results", "/embed/box", "/embed/suggest"]


@pytest.fixture
def visitor(app):
    client = app.test_client()
    client.open = partial(client.open, base_url="https://search.example.org")
    return client


@pytest.fixture
def campus(scavo):
    scavo.index(
        {
            "/library/fees": page("Library fees", "Tuition does not cover fines"),
            "/law/fees": page(escape(MARKUP), f"Tuition for lawyers {escape(MARKUP)}"),
            "http://old.example.org:8080/library/": page("Old library", "Dust"),
            "https://vendor.example/": page("Vendor", "Software"),
        }
    )
    scavo.index({"https://hr.example.org/pay": page("Pay", "Tuition is waived for staff")}, private=True)


@pytest.mark.parametrize("name", ["dialog", "results", "widget"])
def test_each_script_is_under_15_kb_compressed(visitor, name):
    packed = visitor.get(f"/{name}.js", headers={"Accept-Encoding": "gzip"})
    assert len(packed.data) < 15_000
    assert gzip.decompress(packed.data) == visitor.get(f"/{name}.js").data
    assert "Accept-Encoding" in packed.vary


@pytest.mark.usefixtures("campus")
def test_with_no_settings_only_sites_in_our_domain_with_public_pages_get_results(visitor):
    allowed = [
        ORIGIN,
        "https://www.example.org",
        "http://old.example.org:8080",
        "https://old.example.org:8080",
    ]
    refused = [
        "http://example.org",
        "https://example.org:8443",
        "https://blog.example.org",
        "https://hr.example.org",
        "https://vendor.example",
    ]
    refused += [
        "https://example.org.evil.example",
        "http://old.example.org",
        "null",
        "https://",
        f"{ORIGIN}/law",
    ]
    for origin in allowed + refused:
        for path in ANSWERS:
            answer = visitor.get(f"{path}?q=tuitio", headers={"Origin": origin})
            assert answer.status_code == (200 if origin in allowed else 403), (origin, path)
            assert ("tuition" in answer.text.lower()) == (origin in allowed)
            assert answer.access_control_allow_origin == origin
            assert "Origin" in answer.vary
            assert "Access-Control-Allow-Credentials" not in answer.headers
    assert not visitor.get("/api/search?q=tuition", headers={"Origin": ORIGIN}).access_control_allow_origin


@pytest.mark.usefixtures("campus")
def test_no_crawled_site_can_read_a_search_on_a_laptop(app):
    assert app.test_client().get("/embed/box?q=tuition", headers={"Origin": ORIGIN}).status_code == 403


def test_no_other_origin_can_read_the_page_for_an_unknown_path(visitor):
    assert not visitor.get("/embed/nothing", headers={"Origin": ORIGIN}).access_control_allow_origin


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("WWW.law.example.ac.uk:8443", "example.ac.uk"),
        ("ada.github.io", "ada.github.io"),
        ("wiki.office.internal", "office.internal"),
        ("intranet", "intranet"),
        ("10.1.2.3:8080", "10.1.2.3"),
        ("127.0.0.1:4000", "localhost"),
        ("[::1]:4000", "localhost"),
    ],
)
def test_a_domain_is_what_one_owner_has_registered(host, domain):
    assert registered_domain(host) == domain


@pytest.mark.usefixtures("campus")
def test_private_pages_reach_no_other_origin_and_no_preview(scavo, visitor, admin):
    proxy = 'trusted_proxies = ["127.0.0.1"]\nuser_header = "Remote-User"\naccess = [{users = ["*"]}]'
    scavo.configure(f"[web]\n{proxy}")
    for path in ANSWERS[:3]:
        asked, named = f"{path}?q=tuition", {"Remote-User": "ada"}
        assert "hr.example.org" in visitor.get(asked, headers=named).text
        assert "hr.example.org" not in visitor.get(asked, headers=named | {"Origin": ORIGIN}).text
        assert "hr.example.org" not in admin.client.get(asked).text


@pytest.mark.usefixtures("campus")
def test_crawled_and_typed_text_stays_text(visitor):
    for path in ANSWERS[:2]:
        for q in ("lawyers", MARKUP):
            shown = parsed(visitor.get(path, query_string={"q": q}))
            assert_inert(shown)
            assert MARKUP in shown.text_content()
    assert_inert(parsed(visitor.get("/embed/dialog", headers={"Origin": MARKUP}), 403))


@pytest.mark.usefixtures("campus")
def test_a_tag_s_scope_is_no_filter_that_a_visitor_can_remove(visitor):
    asked = {"q": "tuition", "within": "under=example.org/library", "site": "example.org"}
    shown = parsed(visitor.get("/embed/results", query_string=asked))
    assert hits(shown) == ["/library/fees"]
    assert len(shown.cssselect(".chip")) == 1


@pytest.mark.parametrize("path", ANSWERS[:2])
def test_a_search_that_cannot_be_run_says_why(visitor, path):
    assert "since must be written" in text_of(parsed(visitor.get(f"{path}?q=a&since=x"), 400), ".reply")


@pytest.mark.usefixtures("campus")
def test_only_a_settled_search_is_counted(scavo, visitor):
    for path in ANSWERS:
        visitor.get(f"{path}?q=fines").close()
    visitor.post("/embed/count?q=fines", headers={"Origin": "https://evil.example"}).close()
    visitor.post("/embed/count?q=zebra", headers={"Origin": ORIGIN}).close()
    assert [(row.query, row.searches, row.misses) for row in QueryReport(scavo.store).popular] == [
        ("zebra", 1, 1)
    ]


def snippets(shown):
    return [html.fromstring(block.text_content()) for block in shown.cssselect("pre")[:4]]


def test_the_snippets_can_be_pasted_as_they_are(admin):
    under = 'https://example.org/a?b=1&copy="2"'
    *tags, form = snippets(admin.see("/embed", under=under))
    scripts = [tag.cssselect("script")[0] for tag in tags]
    assert [(script.get("src"), script.get("data-under")) for script in scripts] == [
        (f"http://localhost/{name}.js", under) for name in ("dialog", "results", "widget")
    ]
    assert form.form_values() == [("under", under)]


@pytest.mark.usefixtures("campus")
def test_a_typed_path_gives_a_form_that_finds_that_folder_s_pages(admin, visitor):
    shown = admin.see("/embed", under="/library/")
    form = snippets(shown)[-1]
    found = visitor.get(form.action, query_string=[*form.form_values(), ("q", "tuition")])
    assert hits(parsed(found)) == ["/library/fees"]
    assert "also on: old.example.org:8080" in text_of(shown)


@pytest.mark.usefixtures("campus")
@pytest.mark.parametrize(
    ("under", "cause"), [("/pay", "No site has public pages"), ("ftp://x", "not a web address")]
)
def test_a_folder_that_cannot_be_meant_gives_the_cause_and_no_snippets(admin, under, cause):
    shown = admin.see("/embed", 400, under=under)
    assert cause in text_of(shown, "[role=alert]")
    assert not shown.cssselect("pre")


@pytest.mark.usefixtures("campus")
def test_origins_are_allowed_and_removed_in_the_browser(scavo, admin, visitor):
    def status(origin):
        return visitor.get("/embed/dialog?q=a", headers={"Origin": origin}).status_code

    staging = "https://staging.example.org"
    assert "do not work yet on example.org, old" in text_of(admin.see("/embed"), "#origins")
    for typed in ("Staging.example.org:443/news/", staging):
        admin.press("/embed", "Allow this site", origin=typed)
    assert tomllib.loads(scavo.home.settings_file.read_text())["web"]["cors_origins"] == [staging]
    assert "not a web address" in text_of(admin.press("/embed", "Allow this site", 400, origin="ftp://x"))
    admin.press("/embed", "Allow only the listed sites")
    assert (status(staging), status(ORIGIN)) == (200, 403)
    admin.press("/embed", "Remove")
    admin.press("/embed", "Allow crawled sites")
    assert (status(staging), status(ORIGIN)) == (403, 200)


def test_the_dialog_shows_sections_and_a_quoted_answer_and_each_tab_has_the_same_words(scavo, visitor):
    filler = "<p>" + "Other matters are dealt with elsewhere. " * 120
    guide = (
        f"<h1>Guide</h1>{filler}<h2 id=due>When is tuition due?</h2><p>Tuition is due on the first of May each year."
        f"<h2 id=late>Late tuition</h2><p>Late tuition costs more.{filler}"
    )
    person = '<script type=application/ld+json>{"@type": "Person", "name": "Ann Mayer"}</script>'
    scavo.index(
        {"/guide": page("Guide", guide), "/ann": page("Ann Mayer", "<h1>Ann Mayer</h1>", head=person)}
    )

    def shown(query):
        return parsed(visitor.get(f"/embed/dialog?{query}"))

    assert "first of May" in text_of(shown("q=when+is+tuition+due"), ".quote")
    assert f"{ORIGIN}/guide#late" in [link.get("href") for link in shown("q=tuiti").cssselect(".section")]
    assert shown("q=may&collection=people").get("data-q") == shown("q=may").get("data-q") == "may"


@pytest.mark.usefixtures("campus")
def test_a_site_that_is_hidden_on_the_search_page_is_not_hidden_silently_in_embedded_results(visitor):
    visitor.post("/preferences", data={"hide": "example.org"})
    assert not hits(parsed(visitor.get("/search?q=fines")))
    assert hits(parsed(visitor.get("/embed/results?q=fines"))) == ["/library/fees"]
