"""`/api/page`, and passages through the API and the terminal."""

import tracemalloc

import pytest

from indexer.admin import removals
from indexer.model.visit import Outcome, Visit
from tests.support.people import with_token
from tests.support.product import ORIGIN
from tests.webui.programs_site import FEES, OTHER, SETTINGS, fill


@pytest.fixture(autouse=True)
def _pages(scavo):
    fill(scavo)


def _page(client, url, **more):
    return client.get("/api/page", query_string={"url": url, **more})


def test_a_page_is_read_by_the_url_or_the_link_of_its_hit(visitor):
    hit = visitor.get("/api/search?q=october&passages=1").json["hits"][0]
    (passage,) = hit["passages"]
    assert FEES in passage["text"]
    for url in (hit["url"], passage["link"], "example.org/fees/", "http://EXAMPLE.org/fees"):
        found = _page(visitor, url).json
        assert (found["url"], found["title"], found["description"]) == (hit["url"], "Fees", "What it costs")
        assert (found["text"], found["next_offset"]) == (f"Tuition\n{FEES}\nFinance", None)
        assert found["fields"] == {"department": "Finance"}
    assert _page(visitor, hit["url"], offset=10**9).json["text"] == ""


def test_private_closed_excluded_and_unknown_pages_get_the_same_answer(scavo, app, visitor):
    scavo.index({"/library": Visit(f"{ORIGIN}/library", Outcome.CLOSED, "noindex", 200)})
    removals.exclude(scavo.store, scavo.settings, f"{OTHER}/zoo")
    urls = [f"{ORIGIN}/never", f"{ORIGIN}/library", f"{OTHER}/zoo", f"{OTHER}/keys", ORIGIN]
    token = with_token(app, "read", ORIGIN)
    for client, more in ((visitor, [f"{ORIGIN}/salaries"]), (token, [])):
        answers = {
            (each.status_code, each.text, str(each.headers))
            for each in (_page(client, url) for url in urls + more)
        }
        assert [status for status, _, _ in answers] == [404]
    private = _page(token, f"{ORIGIN}/salaries")
    assert private.json["text"] == "Tuition pays for salaries."
    assert private.headers["Cache-Control"] == "private, no-store"


def test_a_page_that_the_settings_make_private_is_gone_at_once(scavo, visitor):
    assert _page(visitor, f"{ORIGIN}/fees").status_code == 200
    scavo.configure(SETTINGS + "crawl.public = false\n")
    assert _page(visitor, f"{ORIGIN}/fees").status_code == 404


def test_bad_parameters_are_named(visitor):
    for address, cause in {
        "/api/page": "parameter url",
        "/api/page?url=/fees": "not a web address",
        "/api/page?url=example.org/fees&offset=-1": "offset must be",
        "/api/page?url=example.org/fees&limit=99999999": "limit must be",
        "/api/search?q=fees&passages=6": "passages must be a whole number from 0 to 5",
        f"/api/search?q=fees&department={'a' * 20_000}": "20,000 characters in all",
        f"/api/search?q=fees&field.{'a' * 20_000}=b": "20,000 characters in all",
    }.items():
        answer = visitor.get(address)
        assert (answer.status_code, cause in answer.json["error"]) == (400, True), address


def test_an_address_of_many_folders_takes_little_memory(visitor):
    deep, too_deep = (f"file:///{'a/' * count}" for count in (4000, 5000))
    for path, name, status in (("/api/page", "url", 404), ("/api/search", "under", 200)):
        assert visitor.get(path, query_string={name: "file:///a"}).status_code == status
        tracemalloc.start()
        try:
            assert visitor.get(path, query_string={name: deep}).status_code == status
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert peak < 4 << 20
        assert "more than 8,192 characters" in visitor.get(path, query_string={name: too_deep}).json["error"]


@pytest.mark.slow
def test_the_terminal_prints_passages_with_their_links(scavo):
    printed = scavo.scavo("search", "october", "--passages", "2").stdout
    assert f"> Tuition  {ORIGIN}/fees#t" in printed
    assert f"\n   {FEES}\n" in printed
