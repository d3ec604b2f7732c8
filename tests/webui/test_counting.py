"""Which searches and clicks are counted, for which site, and what the reports make of them."""

import csv
import re

import pytest

from indexer.admin import query_log
from indexer.admin.query_log import spool, spool_click, spool_file, today
from indexer.admin.query_reports import QueryReport
from indexer.search.facets import FacetedSearch
from indexer.store import query_log as stored
from indexer.store.crawl_tables import crawls
from indexer.store.expiry import expire_daily
from indexer.store.query_log import Click, Found, Search
from tests.support.commands import run
from tests.support.counting import click, clicks, search, searches
from tests.support.loopback import page
from tests.support.pages import MARKUP, assert_inert, link, parsed, text_of
from tests.support.people import owner_of, signed_in
from tests.support.product import ORIGIN

LAW, ART, OURS = f"{ORIGIN}/law/", "https://www.art.example.org/", "http://localhost"


@pytest.fixture(autouse=True)
def _campus(scavo):
    scavo.index(
        {
            f"{LAW}fees": page("Fees", "What law students pay"),
            f"{LAW}visa": page("Visa", "A visa has fees of its own, and research needs one"),
            f"{ORIGIN}/law-old/x": page("Old rules", "Kept for historians"),
            f"{ART}paint": page("Paint", "Brushes and research into colour"),
        }
    )
    scavo.index({f"{LAW}salaries": page("Salaries", "What the dean earns")}, private=True)


@pytest.mark.parametrize("address", ["/search?q=visa", "/api/search?q=Visa+", "/cgi-bin/htsearch?words=visa"])
def test_a_repeated_search_counts_though_it_is_answered_with_304(scavo, visitor, address):
    tag = search(visitor, address).headers["ETag"]
    for came_from in (None, f"{OURS}/search?q=other"):
        assert search(visitor, address, came_from, **{"If-None-Match": tag}).status_code == 304
    assert [row[:3] for row in QueryReport(scavo.store).popular] == [("visa", 3, 0)]


def test_counting_a_search_its_304_and_its_click_asks_the_index_nothing_more(scavo, visitor, monkeypatch):
    run_searches, results = [], FacetedSearch.results
    monkeypatch.setattr(FacetedSearch, "results", lambda self: run_searches.append(self) or results(self))
    tag = search(visitor, "/search?q=visa").headers["ETag"]
    search(visitor, "/search?q=visa", **{"If-None-Match": tag})
    click(visitor, "visa", f"{LAW}visa", log_from=LAW)
    assert (len(run_searches), searches(scavo), len(clicks(scavo))) == (1, {"visa": 2}, 1)


def test_a_re_sort_a_tab_a_filter_and_a_next_page_are_the_same_search(scavo, visitor):
    first = "/search?q=research"
    search(visitor, first)
    for more in ("sort=date", "sort=title", "collection=people", "host=example.org", "page=2"):
        assert search(visitor, f"{first}&{more}", OURS + first).status_code == 200
    search(visitor, first, f"{OURS}{first}&sort=date")
    search(visitor, f"{first}&sort=title")
    assert searches(scavo) == {"research": 1}
    search(visitor, first, OURS + first)
    search(visitor, "/search?q=visa&sort=date", OURS + first)
    assert searches(scavo) == {"research": 2, "visa": 1}


def test_a_prefetch_a_keystroke_and_those_who_run_the_search_are_not_counted(scavo, app, visitor, admin):
    search(visitor, "/search?q=visa", **{"Sec-Purpose": "prefetch"})
    visitor.head("/search?q=visa", buffered=True)
    for address in ("/api/suggest?q=vis", "/embed/dialog?q=vis", "/api/search?q=visa&log=0"):
        search(visitor, address)
    for client in (admin.client, owner_of(app, LAW).client):
        search(client, "/search?q=visa")
        click(client, "visa", f"{LAW}visa")
    assert (searches(scavo), clicks(scavo)) == ({}, {})


def test_a_page_that_a_proxy_may_keep_reports_its_own_search(scavo, visitor):
    shown = parsed(search(visitor, "/search?q=visa", **{"Sec-Fetch-Dest": "document"}))
    assert searches(scavo) == {}
    address = shown.get_element_by_id("results").get("data-count")
    for headers in (
        {"Sec-Fetch-Dest": "empty"},
        {},
        {"Sec-Fetch-Dest": "empty", "Sec-Fetch-Site": "cross-site"},
    ):
        visitor.post(address, headers=headers, buffered=True)
    assert searches(scavo) == {"visa": 1}
    scavo.configure("[web]\ncache_seconds = 0")
    assert "data-count" not in search(visitor, "/search?q=visa", **{"Sec-Fetch-Dest": "document"}).text
    assert searches(scavo) == {"visa": 2}


def test_nothing_about_the_visitor_is_kept(scavo, visitor):
    visitor.environ_base["REMOTE_ADDR"] = "127.9.9.9"
    answers = [search(visitor, "/search?q=visa", f"{LAW}pat?id=7"), click(visitor, "visa", f"{LAW}visa#part")]
    assert not any("Set-Cookie" in answer.headers for answer in answers)
    assert spool_file(scavo.home).read_text().splitlines() == [
        f"{today()} 2 visa\texample.org/law\t0",
        f"{today()} c visa\t\t0\t{LAW}visa\t1",
    ]


def test_a_search_belongs_to_the_site_that_it_is_limited_to_or_made_on(scavo, visitor):
    search(visitor, f"/search?q=limited&under={LAW}", ART)
    search(visitor, "/search?q=twin&site=art.example.org")
    search(visitor, "/search?q=made", f"{LAW}no/such/page")
    search(visitor, "/search?q=next+door", f"{ORIGIN}/law-old/x")
    search(visitor, "/search?q=central", "https://elsewhere.example/")
    search(visitor, "/search?q=both&host=example.org&host=www.art.example.org")
    visitor.post("/embed/count", query_string={"q": "within", "within": f"under={ART}"}, buffered=True)
    visitor.post("/embed/count", query_string={"q": "dialog", "log_from": ART}, buffered=True)
    assert searches(scavo, "https://elsewhere.example/") == {}
    assert searches(scavo, LAW).keys() == {"limited", "made"}
    assert searches(scavo, ART).keys() == {"twin", "within", "dialog"}
    assert searches(scavo, f"{ORIGIN}/LAW/") == {}
    assert len(searches(scavo)) == 8


def test_a_miss_under_a_filter_is_told_apart(scavo, visitor, admin):
    for query in ("visa&type=pdf", "zebra&type=pdf", "brushes"):
        search(visitor, f"/search?under={LAW}&q={query}")

    def by_filter(*sites):
        return {row.query: row.filtered for row in QueryReport(scavo.store, 1, *sites).missed}

    assert by_filter() == {"visa": 1, "zebra": 0, "brushes": 1}
    assert by_filter(LAW) == {"visa": 1, "zebra": 0, "brushes": 0}
    first_cells = text_of(admin.see("/queries", site=LAW), "#missed td:first-child")
    assert re.fullmatch("brushes zebra visa ?Only because of a filter", first_cells)
    assert "visa  (1 because of a filter)" in run(scavo, "queries", "--no-result", "--site", LAW)


def test_clicks_tell_what_is_never_opened_and_how_far_down_people_go(scavo, visitor, admin):
    for address in ("/search?q=fees", "/search?q=research", "/api/search?q=brushes"):
        search(visitor, address)
    click(visitor, "fees", f"{LAW}fees")
    click(visitor, "fees", f"{LAW}visa", per_page=1, page=2)
    click(visitor, "fees", f"{LAW}visa", "/embed/click", {"Origin": ORIGIN, "Host": "search.example.org"})
    assert clicks(scavo) == {("fees", f"{LAW}fees"): (1, 1), ("fees", f"{LAW}visa"): (2, 2)}
    shown = admin.see("/queries")
    assert text_of(shown, "#unclicked td:first-child") == "research"
    assert text_of(shown, "#depth .number").startswith("1 (33%) 2 (67%) 0")
    assert run(scavo, "queries", "--no-click").split() == ["1", "research"]
    assert "1: 1; 2: 2; 3: 0" in run(scavo, "queries", "--clicks")


def test_a_click_on_a_local_file_counts(scavo, visitor, tmp_path_factory):
    (folder := tmp_path_factory.mktemp("files")).joinpath("a note.txt").write_text("Walrus feeding times")
    scavo.index_folder(folder, public=True)
    (found,) = parsed(visitor.get("/search?q=walrus")).cssselect(".hit h2 a")
    for start in ("", OURS):
        click(visitor, "walrus", start + found.get("href"))
    assert clicks(scavo) == {("walrus", (folder / "a note.txt").as_uri()): (2, 1)}


def test_a_click_is_believed_only_on_a_result_that_its_sender_may_see(scavo, visitor):
    answers = [
        click(visitor, "fees", "https://spam.example/"),
        click(visitor, "fees", f"{ART}paint"),
        click(visitor, "salaries", f"{LAW}salaries"),
        click(visitor, "fees", "http://[\t\n"),
        click(visitor, "fees", ""),
        click(visitor, "", f"{LAW}fees", under=LAW),
        click(visitor, "fees", f"{LAW}fees", headers={"Sec-Fetch-Site": "cross-site"}),
    ]
    assert {(answer.status_code, answer.data) for answer in answers} == {(204, b"")}
    assert (
        click(visitor, "fees", f"{LAW}fees", "/embed/click", {"Origin": "https://x.example"}).status_code
        == 403
    )
    assert click(visitor, "fees", f"{LAW}fees", page="x").status_code == 400
    assert not spool_file(scavo.home).exists()


def test_what_a_signed_in_person_asks_is_for_admins_alone(scavo, app, admin):
    reader = signed_in(app, "rita", "reader").client
    search(reader, f"/search?q=dean&under={LAW}", LAW)
    click(reader, "dean", f"{LAW}salaries", under=LAW)
    owner = owner_of(app, LAW)
    for path in ("/", "/queries", "/queries.csv", "/queries.csv?list=clicked"):
        assert "dean" not in owner.client.get(f"/admin{path}").text
    assert not any(QueryReport(scavo.store, 1, LAW).depth.values())
    assert text_of(admin.see("/queries"), "#popular td") == "dean signed in 1 1"
    assert "No clicked result" in run(scavo, "checks", "from-clicks")


def test_an_owner_sees_no_page_of_another_site_that_was_clicked_from_theirs(scavo, app, visitor):
    search(visitor, "/search?q=brushes", LAW)
    click(visitor, "brushes", f"{ART}paint", log_from=LAW)
    click(visitor, "research", f"{LAW}visa")
    shown = owner_of(app, LAW).see("/queries")
    assert "paint" not in text_of(shown)
    assert text_of(shown, "#popular td") == "brushes 1 1"
    assert text_of(shown, "#clicked td").startswith("research example.org/law/visa 1")


def test_lists_are_whole_and_the_csv_is_that_of_the_period(scavo, admin, monkeypatch):
    for query in (*(f"lost{number:02}" for number in range(60)), f"={MARKUP}"):
        spool(scavo.home, Search(query), Found.NOTHING)
    with monkeypatch.context() as earlier:
        earlier.setattr(query_log, "today", lambda: today() - 3)
        spool(scavo.home, Search("old"), Found.NOTHING)
    start = admin.see("/queries", days=1)
    assert_inert(start)
    first = parsed(admin.client.get(link(start, "All 61")))
    second = parsed(admin.client.get(link(first, "Next")))
    assert [len(each.cssselect("tbody tr")) for each in (first, second)] == [50, 11]
    download, day = admin.client.get(link(start, "Download CSV")), str(QueryReport(scavo.store).last_day)
    rows = list(csv.reader(download.text.splitlines()))
    assert (len(rows), rows[1]) == (62, [f"'={MARKUP}".lower(), "1", "1", "0", "0", day, day])
    assert f"{day}-to-{day}.csv" in download.headers["Content-Disposition"]
    assert "and 12 more" in run(scavo, "queries", "--no-result")


def test_counting_is_stopped_and_the_counts_are_deleted(scavo, admin, visitor):
    for label in ("Stop counting", "Delete the counts"):
        search(visitor, "/search?q=visa")
        click(visitor, "visa", f"{LAW}visa")
        assert (searches(scavo), clicks(scavo)) == ({"visa": 1}, {("visa", f"{LAW}visa"): (1, 1)})
        admin.press("/queries", label)
    assert (searches(scavo), clicks(scavo)) == ({}, {})
    assert "data-click" not in visitor.get("/search?q=visa").text


def test_old_counts_are_forgotten_though_nothing_more_is_counted(scavo):
    with scavo.store.writing() as connection:
        for query, age in (("old", stored.KEPT_DAYS + 1), ("recent", stored.KEPT_DAYS - 1)):
            stored.add_searches(connection, today() - age, {(Search(query), Found.SHOWN): 1})
        connection.execute(crawls.update().values(finished_at=1))
        expire_daily(connection)
        assert [row.query for row in stored.asked(connection, 0, None)] == ["recent"]


def test_a_flood_cannot_fill_the_store(scavo, monkeypatch):
    monkeypatch.setattr(stored, "MAX_A_DAY", 5)
    monkeypatch.setattr(stored, "MAX_CLICKS_A_DAY", 4)
    for _ in range(2):
        for query in ("fees", "fees", *(f"noise{number}" for number in range(9))):
            spool(scavo.home, Search(query), Found.SHOWN)
            spool_click(scavo.home, Click(Search(query), LAW, 10**6))
        asked, clicked = searches(scavo), clicks(scavo)
    assert (len(asked), asked["fees"], len(clicked), clicked["fees", LAW]) == (5, 4, 4, (4, 100))


def test_lines_that_the_first_release_spooled_are_counted(scavo):
    spool_file(scavo.home).write_text(f"{today()} 1 late fees\n{today()} 0 late fees\n")
    report = QueryReport(scavo.store)
    assert ([row[:3] for row in report.popular], report.unclicked) == ([("late fees", 2, 1)], [])
