"""The titles of web pages: without their site's name, and from the heading where they say nothing."""

import pytest

from tests.support.loopback import page
from tests.support.product import ORIGIN

NAMES = ("Fees", "Parking", "Library hours", "Terms - a glossary")


def titles(scavo):
    hits = scavo.search("not nowordatall", mode="boolean", fold=0, per_page=100).hits
    return {hit.url.removeprefix(ORIGIN): hit.title for hit in hits}


def site(form, names=NAMES, folder=""):
    return {f"{folder}/p{n}": page(form.format(name), f"<p>text{n}") for n, name in enumerate(names)}


@pytest.mark.parametrize(
    "form",
    [
        "{} – Acme",
        "{} | Catalog | Acme",
        "{} [Acme Wiki]",
        "Acme: {}",
        "Acme » {}",
        "Acme :: {} - Docs",
        "{}｜Acme",
    ],
)
def test_titles_lose_the_name_of_the_site_which_still_finds_them(scavo, form):
    scavo.index(site(form))
    assert sorted(titles(scavo).values()) == sorted(NAMES)
    assert scavo.found("acme parking") == {"/p1"}


@pytest.mark.parametrize(("own", "shown"), [("Home", "Acme"), ("We make anvils", "We make anvils")])
def test_the_front_page_wins_the_name_of_the_site(scavo, own, shown):
    scavo.index(
        site("{} | Acme") | {"/": page(f"{own} | Acme", "<p>Hello"), "/a": page("A | Acme", "<p>Acme")}
    )
    assert titles(scavo)["/"] == shown
    assert scavo.ranked("acme")[0] == "/"


def test_a_part_that_the_headings_have_too_is_no_site_name(scavo):
    names = [f"Minutes - {month}" for month in ("May", "June", "July")]
    scavo.index({f"/{n}": page(name, f"<h1>{name}</h1>") for n, name in enumerate(names)})
    assert sorted(titles(scavo).values()) == sorted(names)


def test_a_folder_loses_its_own_suffix_unless_that_tells_its_pages_from_others(scavo):
    blog = site("{} - Blog", ("Snow", "Rain", "Hail"), "/blog")
    scavo.index(blog | site("{} - Law", folder="/law") | site("{} - Medicine", folder="/med"))
    shown = titles(scavo)
    assert (shown["/blog/p0"], shown["/law/p0"], shown["/med/p0"]) == (
        "Snow",
        "Fees - Law",
        "Fees - Medicine",
    )


@pytest.mark.parametrize(
    "body",
    [
        "<main><h1>{}</h1><p>text</main>",
        "<h1>Parish Council</h1><h2>{}</h2><p>text",
        "<header><h1>Our parish</h1></header><h2>{}</h2><p>text",
    ],
)
def test_pages_that_share_a_title_are_called_by_their_headings(scavo, body):
    scavo.index({f"/{n}": page("Parish Council", body.format(name)) for n, name in enumerate(NAMES)})
    assert sorted(titles(scavo).values()) == sorted(NAMES)
    assert scavo.found("council parking") == {"/1"}


def test_pages_that_share_both_title_and_heading_keep_them(scavo):
    days = {f"/day{n}": page("Open day", f"<h1>Open day</h1><h2>Tour {n}</h2>") for n in range(3)}
    scavo.index(site("{}") | days)
    assert {titles(scavo)[path] for path in days} == {"Open day"}


@pytest.mark.parametrize(
    ("path", "title", "shown"),
    [
        ("/doku.php?id=safety:spills", "safety:spills [Lab]", "Chemical spills"),
        ("/safety/spills", "safety:spills [Lab]", "Chemical spills"),
        ("/doku.php?id=spills", "spills [Lab]", "Chemical spills"),
        ("/a", "Untitled Document", "Chemical spills"),
        ("/a", "page12.html", "Chemical spills"),
        ("/spills", "Spills [Lab]", "Spills"),
        ("/spills.html", "spills [Lab]", "spills"),
    ],
)
def test_a_title_that_says_nothing_gives_way_to_the_heading(scavo, path, title, shown):
    body = "<header><h1>Lab</h1></header><main><h1>Chemical spills</h1><p>Leave the room.</main>"
    scavo.index(site("{} [Lab]") | {path: page(title, body)})
    assert titles(scavo)[path] == shown
    assert scavo.search("room").hits[0].snippet == "Leave the room."


def test_a_list_is_not_called_by_its_first_item(scavo):
    def listing(names):
        return page(
            "Blog", "".join(f'<h2><a href="/{n}">{name}</a></h2><p>text' for n, name in enumerate(names))
        )

    scavo.index({f"/blog/page/{n}": listing(NAMES[n:]) for n in range(3)})
    assert set(titles(scavo).values()) == {"Blog"}
