"""Meta-only mode and named fields."""

import pytest

from indexer.config.settings import load_settings
from indexer.errors import ScavoError
from tests.support.loopback import page
from tests.support.product import ORIGIN
from tests.support.samples import pdf

SITE = f'[[site]]\nurl = "{ORIGIN}"\n[site.text]\n'
DESCRIBED = '<meta name=description content="Orchard fruit"><meta name=keywords content="pome, jam">'
PAGES = {
    "/quince": page("Quince", "<p>astringent", head=DESCRIBED),
    "/list": page("List", "<p>Harvest calendar", links=["/quince"]),
}


def test_meta_only_leaves_out_the_text_and_fills_gaps_from_it(scavo):
    scavo.configure(SITE + "meta_only = true")
    scavo.index(PAGES)
    assert scavo.found("quince orchard jam") == {"/quince"}
    assert scavo.found("astringent") == set()
    assert scavo.search("harvest").hits[0].snippet.startswith("Harvest calendar")


def test_gaps_are_filled_from_linked_pages_and_follow_their_changes(scavo):
    scavo.configure(SITE + 'meta_only = true\nmissing_meta = "links"')
    scavo.index(PAGES)
    assert (scavo.found("orchard jam"), scavo.found("harvest")) == ({"/quince", "/list"}, set())
    scavo.index({"/quince": PAGES["/quince"].replace("jam", "jelly")})
    assert (scavo.found("jelly"), scavo.found("jam")) == ({"/quince", "/list"}, set())
    scavo.index({"/quince": PAGES["/quince"]}, private=True)
    assert scavo.found("orchard") == set()


def test_rebuild_applies_changed_rules_to_the_originals(scavo):
    scavo.index(PAGES)
    scavo.configure(SITE + 'meta_only = true\nmissing_meta = "skip"\nfields.taste.selector = "p"')
    scavo.scavo("rebuild")
    assert scavo.everything() == scavo.found("taste:astringent") == {"/quince"}
    scavo.configure("")
    scavo.scavo("rebuild")
    assert scavo.found("harvest") == {"/list"}


def test_rebuild_names_a_selector_that_is_not_valid_css(scavo):
    scavo.index(PAGES)
    scavo.configure(SITE + 'fields.taste.selector = "p["')
    assert "`p[`" in scavo.scavo("rebuild", status=1).stderr


def test_named_fields_are_searched_and_shown(scavo):
    scavo.configure(
        SITE
        + """
        fields.author.selector = "meta[name=author], .byline"
        fields.room = {selector = "tr", pattern = 'Room\\s+(\\w+)'}
        fields.sku = {selector = "[data-sku]", attribute = "data-sku"}
        fields.code.pattern = '[A-Z]{3}-\\d+'
        """
    )
    body = "<p class=byline>Ada Rossi<table><tr><th>Room<td>B12</table><i data-sku=x9>INF-101, INF-101</i>"
    scavo.index(
        {
            "/a": page("A", body, head='<meta name=author content="Bo Li">'),
            "/b": page("B", "About Ada Rossi"),
            "/c.pdf": pdf("Notes for MAT-7"),
        }
    )
    (hit,) = scavo.search("author:rossi").hits
    assert hit.fields == {"author": "Bo Li\nAda Rossi", "room": "B12", "sku": "x9", "code": "INF-101"}
    assert scavo.found("code:MAT-7") == {"/c.pdf"}


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("a.pattern = '('", "not a regular expression"),
        ("a = {}", "needs a `selector`"),
        ("'A b'.selector = 'p'", "name"),
    ],
)
def test_a_bad_rule_is_named(scavo, rule, message):
    scavo.configure(f"{SITE}fields.{rule}")
    with pytest.raises(ScavoError, match=message):
        load_settings(scavo.home)
