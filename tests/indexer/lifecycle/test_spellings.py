"""A rule that keeps pages from visitors holds under every spelling of their addresses."""

import pytest

from indexer.admin import removals
from tests.support.commands import run
from tests.support.loopback import page, prose
from tests.support.product import ORIGIN

WWW = "https://www.example.org"


def index(scavo, *places):
    scavo.index({place: page(place, prose(place)) for place in places})


@pytest.mark.parametrize(
    ("typed", "gone", "kept"),
    [
        ("/team/index.html", ["/team/index.html", "/team/", "/team/?sort=name"], "/team/anna"),
        ("/team/?id=5", ["/team/index.php?id=5"], "/team/"),
        ("/index.php", ["/index.php", "/index.php?action=edit"], "/"),
        ("/hr/", [f"{WWW}/hr/pay", "http://example.org/hr/pay", "/HR/Pay.aspx"], "/hra"),
        (f"{WWW}/HR/", ["/hr/pay"], "https://shop.example.org/hr/"),
        (WWW, [f"{WWW}/news"], "/news"),
        ("/hr/*.aspx", [f"{WWW}/hr/pay.aspx"], f"{WWW}/hr/"),
    ],
)
def test_an_exclusion_covers_other_spellings(scavo, typed, gone, kept):
    index(scavo, *gone, kept)
    removal = removals.exclude(scavo.store, scavo.settings, typed if "://" in typed else ORIGIN + typed)
    assert removal.count == len(gone)
    index(scavo, *gone)
    (hit,) = scavo.search("not nowordatall", private=True, mode="boolean", fold=0).hits
    assert hit.url.removeprefix(ORIGIN) == kept


def test_an_exclusion_tells_files_apart_by_their_case(scavo, tmp_path):
    (share := tmp_path / "share").mkdir()
    for name in ("index.html", "index.htm", "INDEX.html"):
        (share / name).write_text(page(name, prose(name)))
    scavo.index_folder(share, public=True)
    run(scavo, "exclude", share / "index.html")
    assert scavo.everything() == {f"{share}/index.htm", f"{share}/INDEX.html"}


@pytest.mark.parametrize(
    ("url", "private", "public"),
    [("/hr/", [f"{WWW}/hr/pay", "/HR/leave"], "/hra"), ("/team/index.html", ["/team/"], "/team/anna")],
)
def test_a_private_branch_is_private_under_other_spellings(scavo, url, private, public):
    scavo.configure(f'[[site]]\nurl = "{ORIGIN}{url}"\ncrawl.public = false')
    index(scavo, *private, public)
    assert scavo.everything() == {public}
    assert len(scavo.everything(private=True)) == len(private) + 1


def test_a_spelling_with_its_own_table_follows_that(scavo):
    tables = {ORIGIN: "false", WWW: "true", f"{WWW}/hr/": "false", f"{WWW}/hr/index.html": "true"}
    scavo.configure("".join(f'[[site]]\nurl = "{url}"\ncrawl.public = {on}\n' for url, on in tables.items()))
    index(scavo, "/intranet", f"{WWW}/news", f"{WWW}/hr/pay", f"{WWW}/hr/index.html")
    assert scavo.everything() == {"/news", "/hr/index.html"}


@pytest.mark.parametrize(
    ("url", "pattern", "gone", "kept"),
    [
        (ORIGIN, "/hr/", f"{WWW}/hr/pay", f"{WWW}/news"),
        (WWW, f"^{WWW}/hr/", "/hr/pay", "/news"),
        (f"{ORIGIN}/hr/", "pay", "/HR/pay", "/pay"),
        (WWW, "*", f"{WWW}/hr/pay", "/news"),
    ],
)
def test_a_tables_exclude_covers_other_spellings(scavo, url, pattern, gone, kept):
    scavo.configure(f'[[site]]\nurl = "{url}"\ncrawl.exclude = ["{pattern}"]')
    index(scavo, gone, kept)
    assert scavo.everything(private=True) == {kept.removeprefix(WWW)}
