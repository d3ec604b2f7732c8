"""The API, the feeds, and what lets the search sit on the operator's own site."""

from html import escape
from urllib.parse import urlsplit

import pytest
from defusedxml import ElementTree
from jinja2 import Environment, PackageLoader
from lxml import html

from tests.support.loopback import page
from tests.support.pages import MARKUP, hits, parsed, text_of
from tests.support.product import PROJECT
from webui import create_app

ATOM = {"": "http://www.w3.org/2005/Atom"}


@pytest.fixture(autouse=True)
def campus(scavo):
    scavo.index(
        {
            "/law/fees": page(
                "Law fees", "Tuition for lawyers", head='<meta name="date" content="2024-03-05">'
            ),
            "/art": page(
                escape(MARKUP), f"Tuition {escape(MARKUP)}", head='<meta name="date" content="2025-01-01">'
            ),
        }
    )


def test_the_answer_has_the_documented_keys(visitor):
    answer = visitor.get("/api/search?q=lawyers&facets=1").json
    (hit,) = answer["hits"]
    assert (answer["total"], answer["suggestion"], hit["url"]) == (1, None, "https://example.org/law/fees")
    assert [hit["snippet"][start:stop] for start, stop in hit["highlights"]] == ["lawyers"]
    manual = (PROJECT / "docs" / "reference" / "api.md").read_text()
    assert not [key for key in [*answer, *hit] if f"`{key}`" not in manual]


def test_both_suggestion_endpoints_complete_a_word(visitor):
    assert visitor.get("/api/suggest?q=tuition+lawy").json == {"suggestions": ["tuition lawyers"]}
    assert visitor.get("/opensearch/suggest?q=lawy").json == ["lawy", ["lawyers"]]


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("/api/search?q=a&per_page=101", 400, "per_page"),
        ("/api/search?q=a&sort=size", 400, "sort"),
        ("/api/search?q=a+and&mode=boolean", 400, "needs a word after"),
        ("/api/search?q=" + "a" * 20_000, 400, "limit"),
        ("/api/search?q=a&category=7", 400, "no category"),
        ("/api/nothing", 404, "not found"),
    ],
    ids=range(6),
)
def test_a_bad_request_gets_an_error_that_names_the_cause(visitor, address, status, cause):
    answer = visitor.get(address)
    assert answer.status_code == status
    assert cause in answer.json["error"]


def test_health_follows_the_index(scavo, visitor):
    assert visitor.get("/healthz").json == {"pages": 2}
    next(scavo.home.index_path.glob("*.arrays")).unlink()
    visitor = create_app(scavo.home.path).test_client()
    assert visitor.get("/healthz").status_code == 503
    assert str(scavo.home.path) not in text_of(parsed(visitor.get("/search?q=a"), 503))


def test_other_origins_read_the_api_only_by_setting(scavo, visitor):
    def allowed(path, origin):
        answer = visitor.get(path, headers={"Origin": origin})
        assert "Access-Control-Allow-Credentials" not in answer.headers
        return answer.access_control_allow_origin

    assert allowed("/api/search?q=a", "https://www.example.org") is None
    scavo.configure('[web]\ncors_origins = ["https://www.example.org/"]')
    assert allowed("/api/search?page=x", "https://www.example.org") == "https://www.example.org"
    assert allowed("/api/search?q=a", "https://www.example.org.evil.example") is None
    assert allowed("/search?q=a", "https://www.example.org") is None


def test_the_feed_is_atom_newest_first_and_markup_stays_text(visitor):
    answer = visitor.get("/feed.atom", query_string={"q": "tuition \x01\uffff<"})
    assert answer.mimetype == "application/atom+xml"
    feed = ElementTree.fromstring(answer.data)
    assert [title.text for title in feed.iterfind("entry/title", ATOM)] == [MARKUP, "Law fees"]
    assert {found.get("type") for found in feed.iterfind("entry/summary", ATOM)} == {"text"}
    assert feed.findtext("updated", None, ATOM) == "2025-01-01T00:00:00Z"


def test_a_feed_needs_a_query(visitor):
    assert visitor.get("/feed.atom").status_code == 400


def test_each_opensearch_template_works_and_keeps_its_subtree(visitor):
    description = ElementTree.fromstring(visitor.get("/opensearch.xml?under=example.org/law").data)
    templates = [url.get("template") for url in description.iterfind("{*}Url")]
    answers = [visitor.get(template.replace("{searchTerms}", "tuition")) for template in templates]
    assert [answer.status_code for answer in answers] == [200] * 3
    assert hits(parsed(answers[0])) == ["/law/fees"]


def test_the_macro_works_in_a_plain_jinja_project(visitor):
    macros = Environment(loader=PackageLoader("webui")).get_template("searchbox.html").module
    form = html.fromstring(macros.search_box("/search", under="example.org/law", label=MARKUP))
    assert text_of(form, "button") == MARKUP
    form.fields["q"] = "tuition"
    assert hits(parsed(visitor.get(form.action, query_string=dict(form.form_values())))) == ["/law/fees"]


def test_templates_and_styles_are_overridden_from_the_data_folder(scavo, visitor):
    for name, text in {
        "templates/base.html": '\ufeff{% extends "scavo/base.html" %}'
        "{% block banner %}<p id=own>Campus</p>{% endblock %}",
        "static/custom.css": ":root { --accent: green }",
    }.items():
        (scavo.home.path / name).parent.mkdir()
        (scavo.home.path / name).write_text(text)
    found = parsed(visitor.get("/search?q=lawyers"))
    assert (text_of(found, "#own"), hits(found)) == ("Campus", ["/law/fees"])
    styles = [
        visitor.get(sheet.get("href"), buffered=True).text for sheet in found.cssselect("[rel=stylesheet]")
    ]
    assert "green" in styles[-1]


def test_static_paths_lead_nowhere_else_in_the_data_folder(scavo, visitor):
    scavo.home.static_path.mkdir()
    scavo.home.accounts_file.write_text("{}")
    assert visitor.get("/static/../accounts.json").status_code == 404


@pytest.mark.parametrize(
    ("toml", "path", "headers"),
    [
        ('public_url = "https://example.com/find/"', "/find/search", {}),
        ('public_url = "https://example.com/find"', "/search", {}),
        (
            'trusted_proxies = ["127.0.0.0/8"]',
            "/search",
            {"X-Forwarded-Prefix": "/find", "X-Forwarded-Host": "example.com", "X-Forwarded-Proto": "https"},
        ),
    ],
)
def test_under_a_prefix_every_link_carries_it(scavo, visitor, toml, path, headers):
    scavo.configure(f"[web]\n{toml}")
    found = parsed(visitor.get(f"{path}?q=tuition", headers=headers))
    ours = [address for _, _, address, _ in found.iterlinks() if not urlsplit(address).netloc]
    assert {address[:6] for address in ours} == {"/find/", "#resul"}
    assert "https://example.com/find/search?q=" in visitor.get("/opensearch.xml", headers=headers).text


def test_forwarded_headers_of_strangers_are_ignored(visitor):
    assert "evil" not in visitor.get("/opensearch.xml", headers={"X-Forwarded-Host": "evil.example"}).text
