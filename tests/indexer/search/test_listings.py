"""Pages that only list others: how they are told, ranked, explained and collapsed."""

import pytest

from indexer.admin.why import why
from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.indexing.listings import listing_of
from indexer.indexing.update import rebuild
from indexer.model.content import unpack_content
from tests.support.loopback import page, prose
from tests.support.product import ORIGIN, Product

POSTS = {
    "/news/rise": ("Tuition rises next year", f"The senate raised tuition. {prose(1, 25)}"),
    "/news/aid": ("More grants for nurses", f"Grants cover tuition and books. {prose(2, 25)}"),
    "/news/lab": ("Biology opens a greenhouse", f"The greenhouse has orchids. {prose(3, 25)}"),
}
MENU = '<nav><a href="/">Home</a> <a href="/fees">Fees</a> <a href="/hours">Hours</a> <a href="/map">Map</a></nav>'
FILTERS = "".join(f'<a href="?{{0}}{pair}">{pair[-3:]}</a> ' for pair in ("l=one", "l=two", "t=fal", "t=spr"))


def teasers(paths=POSTS, more=""):
    return "".join(f'<h2><a href="{p}">{POSTS[p][0]}</a></h2><p>{POSTS[p][1]} {more}</p>' for p in paths)


def rows(beside="", before=""):
    return "".join(f'<li>{before}<a href="{path}">{title}</a>{beside}' for path, (title, _) in POSTS.items())


def named(title, body):
    return page(title, f"{MENU}<main><h1>{title}</h1>{body}</main>")


def kind(path, html):
    visit = extract(Source(ORIGIN + path, html.encode(), "text/html"))
    listing = listing_of(unpack_content(visit.copy.content), visit.url)
    return listing and ("archive" if listing.is_archive else "hub")


@pytest.mark.parametrize(
    ("path", "body", "expected"),
    [
        ("/news/", teasers(), "hub"),
        ("/manual/", rows(), "hub"),
        ("/blog/", rows(before="Mar 3, 2021 "), "hub"),
        ("/events/", "".join(f'<li><a href="/e{n}">Open day</a> 202{n}' for n in range(4)), "hub"),
        ("/category/biology/", f"<p>{prose(4, 15)}</p>{teasers()}", "hub"),
        ("/list?d=bio", FILTERS.format("d=bio&") + rows(), "hub"),
        ("/tag/tuition/", teasers(["/news/rise"]), "archive"),
        ("/?cat=3", teasers(), "archive"),
        ("/2021/03/", teasers(more=prose(5, 400)), "archive"),
        ("/wiki/Category:Money", rows(), "archive"),
        ("/news/page/2/", teasers(), "archive"),
        ("/news?page=1", teasers(), "archive"),
        ("/news?sort_by=title", teasers(), "archive"),
        ("/list?d=bio&y=1", FILTERS.format("d=bio&y=1&") + "<p>None", "archive"),
        ("/past/", "".join(f'<h2><a href="/e{n}">Summer fair</a></h2>July 202{n}' for n in range(3)), "hub"),
        ("/news?dir=desc", teasers(), "archive"),
        ("/files?dir=minutes", rows(), "hub"),
        (
            "/visit",
            "".join(
                f"<h2><a href=/{name.lower()}>{name}</a></h2><p>More" for name in ("Fees", "Hours", "Map")
            ),
            "hub",
        ),
        ("/story", f"<p>{prose(6, 80)}</p>{teasers()}", None),
        ("/story", f"{rows()}<p>{prose(6, 80)}</p>", None),
        ("/story?page=2", f"<p>{prose(6, 80)}</p>{rows()}", None),
        ("/category/money/story", f"<p>{prose(6, 20)}</p>{teasers(['/news/aid'])}", None),
        ("/visit", "".join(f"<h2>{name}</h2><p>{prose(7)}" for name in ("Fees", "Hours", "Map")), None),
        ("/thread", "".join(f'<p><a href="/u{n}">user{n}</a><p>{prose(n, 40)}' for n in range(5)), None),
        ("/module", "".join(f'<p><a href="/help{n}">Field {n}:</a><p>{prose(n, 3)}' for n in range(4)), None),
        ("/links", rows().replace('"/news', '"https://example.com/news'), None),
    ],
    ids=lambda value: (value or "none")[:24],
)
def test_a_list_is_told_by_its_links_and_an_archive_by_its_address(path, body, expected):
    assert kind(path, named("Pages", body)) == expected


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Index of /a/", '<pre><a href="../">../</a>\n<a href="x.pdf">x.pdf</a> 02-Jan-2021 16:22 797</pre>'),
        ("Directory listing for /a/", '<li><a href="b/">b/</a><li><a href="c%20d.txt">c d.txt</a>'),
        (
            "Index of /a",
            '<a href="?C=N;O=D">Name</a> <a href="/">Parent Directory</a> '
            '<a href="annual-report-of-the-senate.pdf">annual-report-of-the..&gt;</a>',
        ),
    ],
)
def test_a_servers_folder_index_is_an_archive(title, body):
    assert kind("/a/", page(title, body)) == "archive"


def test_a_folder_index_ranks_below_its_files(scavo):
    index = page("Index of /senate/", '<h1>Index of /senate/</h1><a href="minutes.html">minutes.html</a>')
    scavo.index(
        {"/senate/": index, "/senate/minutes.html": page("Senate minutes", f"<p>The senate met. {prose(1)}")}
    )
    assert scavo.ranked("senate") == ["/senate/minutes.html", "/senate/"]


def test_a_slash_in_a_front_pages_title_makes_no_folder_index():
    assert kind("/", page("24/7 Plumbing", "<p>We mend pipes. <a href='/?page_id=2'>Prices</a>")) != "archive"
    assert kind("/", page("Index of /", "<a href='?C=N'>Name</a> <a href='a/'>a/</a>")) == "archive"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    scavo = Product(tmp_path_factory.mktemp("lists"))
    scavo.index(
        {path: named(title, f"<p>{text} {prose(path, 60)}") for path, (title, text) in POSTS.items()}
        | {
            "/fees": named("Tuition and fees", f"<p>Tuition is due in May. {prose(8)}"),
            "/tag/tuition/": named("Tuition", teasers(["/news/rise", "/news/aid"])),
            "/biology/": named("Biology", teasers()),
            "/biology/page/2/": named("Biology – Page 2", teasers(["/news/lab"])),
            "/list": named("Courses", FILTERS.format("") + rows()),
            "/list?d=bio": named("Courses", FILTERS.format("d=bio&") + rows(", Botany")),
        }
    )
    return scavo


def test_a_list_ranks_below_what_it_lists(site):
    assert site.ranked("orchids", fold=0)[0] == "/news/lab"
    assert site.ranked("more grants for nurses", fold=0)[0] == "/news/aid"


def test_a_tag_page_ranks_below_the_pages_named_for_its_word(site):
    assert site.ranked("tuition")[2] == "/tag/tuition/"
    assert set(site.ranked("tuition")[:2]) == {"/fees", "/news/rise"}


def test_a_hub_wins_its_own_name(site):
    assert site.ranked("biology")[:2] == ["/biology/", "/news/lab"]


def test_the_variants_of_a_list_are_one_result(site):
    assert site.found("courses", fold=0) == {"/list", "/list?d=bio"}
    assert [hit.similar for hit in site.search("courses").hits] == [1]
    assert (site.search("orchids", fold=0).total, site.search("orchids").total) == (3, 2)


def test_a_list_with_one_filter_is_named_by_what_its_items_share(site):
    (hit,) = site.search("botany", explain=1).hits
    assert "terms" in hit.explanation[0].fields


def test_the_explanation_says_what_a_list_loses(site):
    hit = next(hit for hit in site.search("senate", explain=1).hits if "/tag/" in hit.url)
    parts = {part.name: part.score for part in hit.explanation}
    assert parts["only listing other pages"] < 0
    assert parts["being an archive"] < 0
    assert "a preferred site" not in parts
    assert sum(parts.values()) == pytest.approx(hit.score, rel=1e-4)


def test_why_tells_an_archive_from_a_hub(site):
    assert "It is an archive" in str(why(site.store, site.searcher, f"{ORIGIN}/tag/tuition/"))
    assert "It only lists other pages" in str(why(site.store, site.searcher, f"{ORIGIN}/biology/"))


def test_a_menu_that_no_markup_sets_apart_makes_no_list(scavo):
    menu = "".join(f'<p><a href="/p{n}">All about subject {n}</a>' for n in range(8))
    scavo.index({f"/p{n}": page(f"Page {n}", f"{menu}<p>{prose(n, 10)} parking") for n in range(8)})
    hits = scavo.search("parking", explain=1).hits
    assert len(hits) == 8
    assert "only listing" not in str(hits)


def test_a_noindex_rule_keeps_links_and_applies_to_stored_pages(scavo):
    scavo.index({"/tag/a": named("Tagged", rows()), "/news/lab": named("Greenhouse", prose(1))})
    scavo.configure(f'[[site]]\nurl = "{ORIGIN}/"\ntext.noindex = ["/TAG/*"]')
    rebuild(scavo.store, scavo.settings)
    assert scavo.everything() == {"/news/lab"}
    assert scavo.found("opens") == {"/news/lab"}
    assert "in the site's noindex" in why(scavo.store, scavo.searcher, f"{ORIGIN}/tag/a").verdict
