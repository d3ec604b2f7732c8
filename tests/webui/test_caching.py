"""Public answers can be kept and checked without a search; private ones cannot be kept."""

import shutil

import pytest

from indexer.admin import directory, tuning
from indexer.search.searcher import Searcher
from tests.support.loopback import page
from webui import create_app
from webui.http import caching

PATHS = [
    "/",
    "/search?q=fees",
    "/api/search?q=fees",
    "/api/suggest?q=fe",
    "/opensearch/suggest?q=fe",
    "/feed.atom?q=fees",
    "/cgi-bin/htsearch?words=fees",
    "/directory",
]
PAGE, API = PATHS[1:3]


@pytest.fixture(autouse=True)
def _indexed(scavo):
    scavo.index({"/": page("Fees", "Late fees")})


def tag(client, path, **headers):
    return client.get(path, headers=headers).headers["ETag"]


def put(scavo, name, text):
    (scavo.home.path / name).parent.mkdir(exist_ok=True)
    (scavo.home.path / name).write_text(text)


def test_an_answer_that_still_holds_is_confirmed_without_a_search(visitor, monkeypatch):
    first = {path: visitor.get(path) for path in PATHS}
    for method in ("search", "complete", "page_count"):
        monkeypatch.delattr(Searcher, method)
    for path, answer in first.items():
        again = visitor.get(path, headers={"If-None-Match": f'"other", {answer.headers["ETag"]}'})
        assert (again.status_code, again.data) == (304, b"")
        assert answer.headers["Cache-Control"] == "public, max-age=0, s-maxage=5"
        assert "Cookie" in answer.vary
        assert all(again.headers[name] == answer.headers[name] for name in ("ETag", "Cache-Control", "Vary"))


def test_whatever_changes_an_answer_changes_its_tag(scavo, visitor, monkeypatch):
    everywhere = [
        lambda: scavo.index({"/b": page("More fees")}),
        lambda: tuning.set_weights(scavo.home, {"title": "9"}),
        lambda: tuning.set_word_list(scavo.home, "synonyms", "fees, tuition"),
        lambda: tuning.set_word_list(scavo.home, "common", "late"),
        lambda: monkeypatch.setattr(caching, "today", lambda: 0),
    ]
    on_pages = [
        lambda: directory.add_category(scavo.home, 0, "Science"),
        lambda: put(scavo, "templates/hit.html", "<li>{{ hit.url }}"),
        lambda: put(scavo, "static/custom.css", ""),
        lambda: visitor.post("/preferences", data={"hide": "example.org"}),
    ]
    for change in everywhere + on_pages:
        before = tag(visitor, PAGE), tag(visitor, API)
        change()
        assert visitor.get(PAGE, headers={"If-None-Match": before[0]}).status_code == 200
        assert (tag(visitor, API) != before[1]) == (change in everywhere)


@pytest.mark.parametrize("path", [PAGE, API])
@pytest.mark.parametrize("language", ["it", "de"])
def test_each_language_has_its_own_tag(visitor, path, language):
    assert tag(visitor, path, **{"Accept-Language": language}) != tag(visitor, path)
    assert "Accept-Language" in visitor.get(path).vary


def test_the_tag_of_a_search_in_a_category_follows_the_directory(scavo, visitor):
    directory.add_category(scavo.home, 0, "Science")
    before = tag(visitor, f"{API}&category=1")
    directory.list_site(scavo.store, 1, "example.org")
    assert tag(visitor, f"{API}&category=1") != before


def test_a_tag_holds_nothing_of_the_node(scavo, visitor, tmp_path):
    put(scavo, "templates/hit.html", "<li>{{ hit.url }}")
    tuning.set_word_list(scavo.home, "synonyms", "fees, tuition")
    other = shutil.copytree(scavo.home.path, tmp_path / "other")
    (other / "synonyms.txt").touch()
    assert tag(create_app(other).test_client(), PAGE) == tag(visitor, PAGE)


def test_a_tag_changes_with_the_program(scavo, visitor, monkeypatch):
    monkeypatch.setattr(caching, "_program", lambda: "later")
    assert tag(create_app(scavo.home.path).test_client(), PAGE) != tag(visitor, PAGE)


def test_someone_signed_in_gets_no_tag_and_no_confirmation(visitor, admin):
    for path in PATHS:
        answer = admin.client.get(path, headers={"If-None-Match": tag(visitor, path)})
        assert (answer.status_code, answer.headers["Cache-Control"]) == (200, "private, no-store")
        assert "ETag" not in answer.headers


@pytest.mark.parametrize("setting", ['user_header = "Remote-User"', "cache_seconds = 0"])
def test_where_a_proxy_names_users_or_the_operator_says_so_only_browsers_keep_answers(
    scavo, visitor, setting
):
    scavo.configure(f"[web]\n{setting}")
    assert visitor.get(API).headers["Cache-Control"] == "private, no-cache"
    named = visitor.get(API, headers={"If-None-Match": tag(visitor, API), "Remote-User": "ada"})
    assert named.status_code == (200 if "user" in setting else 304)


def test_refusals_and_the_health_check_are_never_kept(visitor):
    for path in ("/search?q=a&page=0", "/api/search?page=0", "/feed.atom", "/nowhere", "/healthz"):
        answer = visitor.get(path)
        assert answer.cache_control.no_store
        assert "ETag" not in answer.headers
