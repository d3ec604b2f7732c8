"""`[[site]]` tables inherit from those above them, key by key."""

import pytest

from tests.support.loopback import page, prose
from tests.support.product import ORIGIN

SIGNED_IN = "crawl.user = 'ada'\ncrawl.password_env = 'ADA'\n"


def table(path, keys, origin=ORIGIN):
    return f"[[site]]\nurl = '{origin}{path}'\n{keys}\n"


def site_at(scavo, path, *tables):
    scavo.configure("".join(tables))
    return scavo.settings.site_of(ORIGIN + path)


@pytest.mark.parametrize("order", [1, -1])
def test_the_closest_table_that_has_a_key_gives_it_in_any_order(scavo, order):
    tables = [
        table("/", f"{SIGNED_IN}crawl.delay = 1\ncrawl.depth = 1\ntext.drop = 'nav'"),
        table("/a/", "crawl.delay = 2\ntext.keep = 'main'"),
        table("/a/b/", "crawl.depth = 3"),
        table("/ab/", "crawl.delay = 9"),
    ]
    site = site_at(scavo, "/a/b/c", *tables[::order])
    assert (site.crawl.user, site.crawl.delay, site.crawl.depth) == ("ada", 2, 3)
    assert (site.text.keep, site.text.drop) == ("main", "nav")


def test_exclusions_add_up_and_cannot_be_emptied(scavo):
    outer = table("/", "crawl.exclude = ['/x/']\ncrawl.exclude_extensions = ['pdf']")
    inner = table("/a/", "crawl.exclude = ['/y/']\ncrawl.exclude_extensions = []")
    crawl = site_at(scavo, "/a/", outer, inner).crawl
    assert (crawl.exclude, crawl.exclude_extensions) == (("/x/", "/y/"), ("pdf",))


def test_a_default_that_is_written_out_drops_the_inherited_value(scavo):
    outer = table("/", f"{SIGNED_IN}crawl.include = ['/x/']\ncrawl.headers_env = {{Key = 'KEY'}}")
    inner = table("/a/", "crawl.user = ''\ncrawl.include = []\ncrawl.headers_env = {}")
    crawl = site_at(scavo, "/a/", outer, inner).crawl
    assert not crawl.has_credentials
    assert crawl.include == ()


def test_named_fields_are_inherited_one_by_one(scavo):
    outer = table("/", "text.fields.who.selector = 'b'\ntext.fields.room.selector = 'i'")
    fields = site_at(scavo, "/a/", outer, table("/a/", "text.fields.who.selector = 'u'")).text.fields
    assert {name: rule.selector for name, rule in fields.items()} == {"who": "u", "room": "i"}


def test_start_is_not_inherited(scavo):
    assert not site_at(scavo, "/a/", table("/", f"crawl.start = ['{ORIGIN}/']"), table("/a/", "")).crawl.start


def test_another_hosts_table_gives_nothing(scavo):
    assert not site_at(
        scavo, "/a/", table("/", SIGNED_IN, "https://example.net"), table("/a/", "")
    ).crawl.user


@pytest.mark.parametrize(
    ("tables", "public"),
    [
        ([table("/", "crawl.public = false"), table("/a/", "crawl.delay = 1")], set()),
        ([table("/", "crawl.public = false"), table("/a/", "crawl.public = true")], {"/a/1"}),
        ([table("/", "crawl.public = true"), table("/a/", SIGNED_IN)], {"/b"}),
        ([table("/a/", "crawl.public = false"), table("/a", "crawl.public = true")], {"/b"}),
    ],
    ids=["private is inherited", "the closest wins", "public stops at credentials", "private wins a tie"],
)
def test_who_finds_a_branch(scavo, tables, public):
    scavo.configure("".join(tables))
    scavo.index({path: page(path, prose(path)) for path in ("/a/1", "/b")})
    assert scavo.everything() == public
    assert scavo.everything(private=True) == {"/a/1", "/b"}
