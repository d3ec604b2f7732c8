"""Why names the true cause in plain words, and tells an owner nothing of other sites."""

import pytest

from indexer.model.visit import Outcome, Visit
from tests.support.commands import run
from tests.support.crawls import crawl
from tests.support.loopback import Reply, page
from tests.support.pages import text_of
from tests.support.people import owner_of
from tests.support.product import ORIGIN


@pytest.mark.slow
def test_a_page_behind_an_unread_one_gets_the_cause_of_that(scavo, serve):
    robots = Reply("User-agent: *\nDisallow: /hr/", headers={"Content-Type": "text/plain"})
    site = serve(
        {"/": page("Home", "Welcome", ["/hr/", "/shop/"]), "/robots.txt": robots, "/shop/": Reply(status=403)}
        | {"/hr/": page("Staff", links=["pay.html"]), "/hr/pay.html": page("Pay")}
    )
    scavo.crawl(site.url)
    answer = run(scavo, "why", f"{site.url}hr/pay.html")
    assert f"robots.txt has the rule “Disallow: /hr/”. That also keeps crawls from {site.url}hr/," in answer
    assert f"{site.url}shop/ may do so, but was not read: HTTP 403" in run(
        scavo, "why", f"{site.url}shop/a/b"
    )
    assert "no crawled page, sitemap or feed links to it" in run(scavo, "why", f"{site.url}hrm")


@pytest.mark.parametrize(
    "asked",
    ["https://example.org/docs", "http://example.org/docs/", "http://www.example.org/docs/index.html"],
)
def test_another_spelling_leads_to_the_page_that_is_searchable(scavo, admin, asked):
    scavo.index({"/docs/": page("Docs", "The manual")})
    shown = text_of(admin.see("/why", url=asked, q="manual"))
    assert f"This is about {ORIGIN}/docs/, which differs only in spelling. It is searchable." in shown
    assert "It ranks 1 of 1" in shown


def test_a_site_that_was_never_added_is_named_as_such(scavo):
    scavo.index({"/": page("Home", "Welcome", ["https://other.example/a"])})
    assert "the site new.example has not been added" in run(scavo, "why", "https://new.example/a")
    assert "the site other.example has not been added" in run(scavo, "why", "https://other.example/a")


@pytest.mark.slow
def test_nothing_is_called_excluded_once_it_is_allowed_again(scavo, serve, admin):
    site = serve({"/": page("Home", "Welcome", ["/old/a"]), "/old/a": page("Old", "Minutes")})
    scavo.crawl(site.url)
    run(scavo, "exclude", f"{site.url}old/")
    site.pages["/"] = page("Home", "Welcome", ["/old/a", "/old/b"])
    scavo.crawl(site.url)

    def verdicts():
        return [run(scavo, "why", f"{site.url}old/{name}").splitlines()[1] for name in "abc"]

    assert all("excluded" in verdict for verdict in verdicts())
    admin.press("/sites", "Allow again")
    assert verdicts()[0] == "It is searchable."
    assert "excluded" not in str(verdicts())


def test_visits_are_told_in_plain_words(scavo):
    crawl(scavo, {"/a": page("A", "First words")})
    answer = run(scavo, "why", f"{ORIGIN}/a")
    assert "The last visit: it was read" in answer
    assert "It became searchable" in answer


@pytest.mark.parametrize(("path", "field"), [("/why", "url"), ("/reports", "under")])
@pytest.mark.parametrize("typed", ["/library/", "htp://example.org", "https://exa mple.org/"])
def test_a_mistyped_address_brings_back_the_form_with_the_cause(scavo, app, admin, path, field, typed):
    for person in (admin, owner_of(app, ORIGIN)):
        shown = person.see(path, 400, **{field: typed})
        assert shown.cssselect(f"input[name={field}]")[0].value == typed
        assert typed in text_of(shown, "[role=alert]")
        assert "damaged" not in text_of(shown)


def test_an_owner_learns_nothing_of_other_sites_from_why_or_the_reports(scavo, app):
    law = page("Fees", "What students pay")
    links = ["/law/fees", "/law/lost", "/art/lost"]
    scavo.index({"/law/fees": law, "/art/copy": law, "/law/": page("Law", "Courts", links[:2])})
    scavo.index({"/art/secret": page("Secret fees", "Hidden", links)}, private=True)
    scavo.index({path: Visit(ORIGIN + path, Outcome.GONE, "not found", 404) for path in links[1:]})
    run(scavo, "pin", "pay", f"{ORIGIN}/art/secret", f"{ORIGIN}/law/fees")
    owner = owner_of(app, f"{ORIGIN}/law/")
    why, report = (
        text_of(owner.see("/why", url=f"{ORIGIN}/law/fees", q="fees")),
        text_of(owner.see("/reports")),
    )
    assert "It ranks 1 of 1 on your site" in why
    assert "law/lost" in report
    assert "/art/" not in why + report
    for path in ("/why", "/copy"):
        owner.see(path, 403, url=f"{ORIGIN}/art/secret")
    owner.see("/reports", 403, under=ORIGIN)


@pytest.mark.parametrize("host", ["192.0.2.7", "192.0.2.7:8080", "[2001:db8::7]", "www."])
def test_an_unknown_page_of_an_unusual_host_is_explained(scavo, host):
    scavo.index({"/": page("Home")})
    assert f"the site {host} has not been added" in run(scavo, "why", f"http://{host}/fees?year=2")
