"""A guess about menus makes no text unfindable, and no change of indexed text is missed."""

import pytest

from tests.support.loopback import page, prose
from tests.support.samples import archive

MENU = '<div><a href="/">Welcome</a> | <a href="/about">Alumni</a></div>'


def site_with(vacancy):
    """Thirty pages and ten vacancies, six of them in Milan, with a menu and a footer that no markup sets apart."""
    bodies = {f"/p{n}": prose(n) for n in range(30)}
    for n in range(10):
        bodies[f"/jobs/{n}"] = vacancy.format(
            town="Milan" if n < 6 else "Turin", a=prose(50 + n), b=prose(70 + n)
        )
    return {path: page(path, f"{MENU}<div>{body}</div><p>Zanzibar Road") for path, body in bodies.items()}


@pytest.mark.parametrize(
    "vacancy",
    [
        "<p>{a}<p>Location: {town}<p>{b}",
        "<p>Location: {town}<p>{a}",
        "<p>{a}<p>Location: {town}",
        '<p>{a}<p><a href="/towns/{town}">{town}</a>',
        '<p>{a}<img alt="{town}">',
        "<p>{a}</p><aside>{town}</aside>",
        '<p>{a}</p><aside><img alt="{town}"></aside>',
        "<header>{town}</header><p>{a}",
        "<p>{a}</p><footer>{town}</footer>",
        "<p>{town}</p><main>{a}</main>",
        "<p>{a}</p><noscript>{town}</noscript>",
        "<p>{a}</p><svg><text>{town}</text><text>office</text></svg>",
        "<p>{a}</p><textarea>{town}</textarea>",
    ],
)
def test_a_line_that_some_pages_share_finds_them_all_and_menus_find_one(scavo, vacancy):
    scavo.index(site_with(vacancy))
    assert scavo.found("milan") == {f"/jobs/{n}" for n in range(6)}
    assert scavo.found("alumni") == scavo.found("zanzibar") == {"/p0"}


def test_a_line_that_every_page_has_amid_its_own_text_finds_them_all(scavo):
    scavo.index({f"/{n}": page(f"J{n}", f"<p>{prose(n)}<p>Milan<p>{prose(n + 50)}") for n in range(10)})
    assert len(scavo.found("milan")) == 10


def test_a_line_that_ends_every_page_of_a_folder_finds_them_all(scavo):
    scavo.index(site_with("<p>{a}<p>Salary negotiable"))
    assert len(scavo.found("negotiable")) == 10


def test_a_nav_that_some_pages_share_finds_one(scavo):
    scavo.index(site_with("<nav>{town}</nav><p>{a}"))
    assert scavo.found("milan") == {"/jobs/0"}


def test_a_books_footnotes_are_found(scavo):
    book = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="book.opf"/></container>',
        "book.opf": '<package><item id="a" href="a.xhtml"/><itemref idref="a"/></package>',
        "a.xhtml": "<p>Chapter</p><aside>ibidem</aside>",
    }
    scavo.index({"/book.epub": archive(book)})
    assert scavo.found("ibidem") == {"/book.epub"}


@pytest.mark.parametrize(
    "markup",
    [
        "<aside>{}</aside>",
        "<nav>{}</nav>",
        "<footer>{}</footer>",
        '<img alt="{}">',
        '<meta name="keywords" content="{}">',
        "<div data-nosnippet>{}</div>",
    ],
)
def test_an_edit_of_the_same_length_is_noticed(scavo, markup):
    for word in ("monday", "friday"):
        scavo.index({"/": page("Hours", f"<p>We are open</p>{markup.format(word)}")})
    assert (scavo.found("monday"), scavo.found("friday")) == (set(), {"/"})


def test_an_edit_in_the_aside_of_a_duplicate_is_noticed(scavo):
    for word in ("monday", "friday"):
        asides = {"/": "sunday", "/copy": word}
        scavo.index({path: page("Hours", f"Open<aside>{day}</aside>") for path, day in asides.items()})
    assert [scavo.search(day).total for day in ("sunday", "monday", "friday")] == [1, 0, 1]
