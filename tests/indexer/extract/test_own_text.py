"""A page's own text, apart from its site's boilerplate; and near-duplicate pages."""

import random

import pytest

from tests.support.loopback import page
from tests.support.product import ORIGIN


def prose(seed, words=300):
    chance = random.Random(seed)
    return " ".join(f"w{chance.randrange(2000)}" for _ in range(words))


@pytest.mark.parametrize("own_heading", ["", "<h1>Course {n}</h1>"])
def test_menus_neither_flood_results_nor_fill_snippets(scavo, own_heading):
    def with_menus(n, title, text):
        menu = '<header>Admissions</header><div class="x1">Alumni Giving</div><div><a href="/0">Welcome</a></div>'
        foot = f'<div><a href="/{n + 1}">Next</a></div><p>Zanzibar Road 1<img alt="crest"></p>'
        return page(title, f"{menu}{own_heading.format(n=n)}<p>{text}</p>{foot}")

    site = {f"/{n}": with_menus(n, f"Course {n}", f"About subject{n}.") for n in range(28)}
    site["/apply"] = with_menus(28, "How to apply", "Admissions open in May.")
    site["/donate"] = with_menus(29, "Support us", "<h2>Alumni Giving</h2>Thank you.")
    scavo.index(site)
    assert scavo.ranked("admissions") == ["/apply", "/0"]
    assert scavo.ranked("alumni") == ["/donate", "/0"]
    assert (
        scavo.found("zanzibar")
        == scavo.found("crest")
        == scavo.found("next")
        == scavo.found("welcome")
        == {"/0"}
    )
    assert scavo.search("subject7").hits[0].snippet == "About subject7."


def test_markup_sets_menus_apart_even_on_a_small_site(scavo):
    def marked_up(n):
        return page(
            f"P{n}", f"<nav>Admissions</nav><div>Sidebar{n}</div><main>own{n}</main><footer>Imprint</footer>"
        )

    scavo.index({"/": marked_up(0), "/one": marked_up(1)})
    assert scavo.found("admissions") == scavo.found("imprint") == {"/"}
    assert scavo.found("sidebar1") == {"/one"}
    assert scavo.search("own1").hits[0].snippet == "own1"


def test_a_heading_that_every_page_has_above_its_own_text_stays(scavo):
    scavo.index(
        {f"/{n}": page(f"C{n}", f"<h1>C{n}</h1><h2>Prerequisites</h2><p>topic{n}") for n in range(10)}
    )
    assert scavo.found("prerequisites topic7") == {"/7"}


def test_pages_that_hold_nothing_but_the_same_text_are_all_found(scavo):
    scavo.index({f"/{n}": page(f"Page {n}", "<p>zebra crossing") for n in range(10)})
    assert scavo.search("zebra").total == 10


def test_a_sites_selectors_override_the_markup_and_rebuild_applies_them(scavo):
    scavo.index({"/": page("A", "<main>middle</main><aside class=story>tale <i class=ad>buy</i></aside>")})
    assert scavo.search("middle").hits[0].snippet == "middle"
    scavo.configure(f'[[site]]\nurl = "{ORIGIN}"\ntext.keep = ".story"\ntext.drop = ".ad"')
    scavo.scavo("rebuild")
    assert scavo.search("tale").hits[0].snippet == "tale"
    assert scavo.found("buy") == set()


def test_htdigs_noindex_markers_hide_text(scavo):
    scavo.index({"/": page("A", "before<!--htdig_noindex--><p>hidden</p><!--/HTDIG_NOINDEX-->after")})
    assert [scavo.search(q).total for q in ("before", "hidden", "after")] == [1, 0, 1]


def test_near_duplicates_collapse_unless_asked_not_to(scavo):
    scavo.index(
        {
            "/rules": page("Exam rules", f"exam {prose(1)}"),
            "/rules?print=1": page("Print: Exam rules", f"Printed today. exam {prose(1)}"),
            "https://mirror.test/copy": page("Exam rules", f"exam {prose(1)} mirrored"),
            "/other": page("Exam rules", f"exam {prose(2)}"),
            "/product": page("Blue pen", f"exam {prose(1)}"),
        }
    )
    results = scavo.search("exam")
    assert (results.total, results.folded, sorted(hit.similar for hit in results.hits)) == (3, 2, [0, 0, 2])
    assert scavo.search("exam", fold=0).total == 5
    assert scavo.found("mirrored") == scavo.found("exam", site="mirror.test") == {"/copy"}


def test_a_description_that_all_pages_of_a_small_site_share_is_no_snippet(scavo):
    head = '<meta name=description content="A generated site">'
    scavo.index({f"/{n}": page(f"Title{n}", f"<p>text{n}", head=head) for n in range(3)})
    assert scavo.search("title1").hits[0].snippet == "text1"
