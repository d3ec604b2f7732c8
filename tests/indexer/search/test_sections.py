"""The sections that are listed under a long page."""

import pytest

from tests.support.commands import run
from tests.support.loopback import page
from tests.support.product import ORIGIN, Product

FILLER = "<p>" + " ".join(f"Rule {n} is plain." for n in range(60))
HEADINGS = ("Bicycles", "Parking permits", "Résumé clinic", "Visitor parking", "Permits", "Contact")


def handbook(title, head="", filler=FILLER):
    parts = (
        f'<h2 id="s{n}">{heading}<a href="#s{n}">¶</a></h2>{filler}' for n, heading in enumerate(HEADINGS)
    )
    return page(title, f"<h1 id=top>{title}</h1>{''.join(parts)}", head=head)


@pytest.fixture(scope="module")
def handbooks(tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("handbooks"))
    product.index(
        {
            "/long": handbook("Transport handbook"),
            "/short": handbook("Leaflet", filler="<p>It is plain."),
            "/limited": handbook("Digest", '<meta name="robots" content="max-snippet:40">'),
        }
    )
    return product


def _titles(product, q, path="/long"):
    (hit,) = product.search(q, sections=1, under=ORIGIN + path).hits
    return [section.title for section in hit.sections]


def test_a_long_page_links_to_the_sections_that_the_query_names(handbooks):
    (hit,) = handbooks.search("parking", sections=1, under=f"{ORIGIN}/long").hits
    assert [(each.title, each.link) for each in hit.sections] == [
        ("Parking permits", f"{ORIGIN}/long#s1"),
        ("Visitor parking", f"{ORIGIN}/long#s3"),
    ]


def test_the_heading_that_equals_the_query_comes_first(handbooks):
    assert _titles(handbooks, "permits") == ["Permits", "Parking permits"]


def test_a_sections_text_may_hold_the_rest_of_the_query(handbooks):
    assert _titles(handbooks, "parking plain") == ["Parking permits", "Visitor parking"]


@pytest.mark.parametrize(
    ("q", "path"),
    [
        ("parking", "/short"),
        ("parking", "/limited"),
        ("plain", "/long"),
        ("handbook", "/long"),
        ("bicycles", "/long"),
    ],
    ids=["short page", "limited snippet", "in no heading", "only the title", "where the link leads anyway"],
)
def test_no_sections_are_listed_where_they_would_not_help(handbooks, q, path):
    assert _titles(handbooks, q, path) == []


def test_sections_are_only_worked_out_when_asked_for(handbooks):
    assert not any(hit.sections for hit in handbooks.search("parking").hits)


def test_the_terminal_lists_sections_when_asked(handbooks):
    assert f"> Visitor parking  {ORIGIN}/long#s3" in run(handbooks, "search", "--sections", "parking")
