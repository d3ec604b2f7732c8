"""The admin's pages without JavaScript, and the commands that do the same."""

from html import escape
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import Engine, event

from indexer.admin import directory, tuning
from indexer.admin.checks import set_check
from indexer.admin.site_tree import branches
from indexer.config.settings import load_settings
from indexer.jobs import queue
from indexer.model.visit import Outcome, Visit
from tests.support.commands import run
from tests.support.loopback import page
from tests.support.pages import MARKUP, assert_inert, hits, link, parsed, text_of
from tests.support.pdfs import PICTURE, drawn
from tests.support.product import ORIGIN, Product


@pytest.fixture(autouse=True)
def campus(scavo):
    scavo.index(
        {
            "/": page("Campus", "Welcome to the campus", head='<meta name=keywords content="school, study">'),
            "/law/": page("Law", "The law school"),
            "/law/fees": page("Fees", "What a year costs"),
            "/law/fees?year=2020/21": page("Old prices", "Fees, fees and more fees of long ago"),
            "/law/rules/exams": page("Exams", "How exams are marked"),
            "/law-old/notes": page("Notes", "Archived lecture notes"),
        }
    )


def names(listing):
    return [found.text_content() for found in listing.cssselect("td:first-child a")]


def test_a_site_is_browsed_as_a_tree(scavo, admin):
    site = parsed(admin.client.get(link(admin.see("/sites"), "example.org")))
    top = parsed(admin.client.get(link(site, "Browse the pages")))
    assert names(top) == ["law", "law-old"]
    law = admin.see("/tree", url=f"{ORIGIN}/law/")
    assert names(law) == ["fees", "rules"]
    assert "4 searchable pages" in text_of(law)
    assert names(admin.see("/tree", url=f"{ORIGIN}/law/fees")) == ["?year=2020%2F21"]
    assert run(scavo, "tree", "example.org/law").split() == [
        *("2", f"{ORIGIN}/law/fees", "Fees"),
        *("1", f"{ORIGIN}/law/rules/"),
    ]


def test_local_files_are_a_tree_too_and_their_names_stay_text(scavo, admin, visitor, tmp_path):
    name = "<img src=x onerror=alert(1)> #1?.txt"
    (folder := tmp_path / "shared files").mkdir()
    (folder / name).write_text("Minutes of the board")
    scavo.scavo("folder", folder)
    assert admin.client.get(link(admin.see("/sites"), "Local files")).status_code == 200
    listing, found = admin.see("/tree", url=folder.as_uri()), parsed(admin.client.get("/search?q=minutes"))
    assert names(listing) == [name]
    assert name in text_of(found, ".path")
    assert_inert(listing)
    assert_inert(found)
    assert admin.client.get(hits(found)[0]).text == "Minutes of the board"
    assert visitor.get(hits(found)[0]).status_code == 404
    admin.press(listing, "Delete this page")
    assert not scavo.found("minutes", private=True)


@settings(max_examples=20)
@given(
    st.sets(
        st.lists(st.sampled_from(["a", "a-b", "a.b", "a%20b", "é", "z"]), min_size=1, max_size=4).map(tuple)
    )
)
def test_walking_the_tree_reaches_every_page_once(tmp_path_factory, paths):
    scavo = Product(tmp_path_factory.mktemp("tree"))
    urls = sorted(f"{ORIGIN}/{'/'.join(path)}" for path in paths)
    for part in (urls[::2], urls[1::2]):
        scavo.index({url: page(url, f"Text of {url}") for url in part})

    def walk(place):
        for branch in branches(scavo.searcher.index(), place)[0]:
            inside = list(walk(branch.place))
            if branch.title is not None:
                inside.append(branch.title)
            assert len(inside) == branch.pages
            yield from inside

    assert sorted(walk(None)) == urls


def test_a_large_folder_is_listed_page_by_page(scavo, admin):
    scavo.index({f"/news/{n:02}": page(f"News {n}", f"story{n}") for n in range(60)})
    first = admin.see("/tree", url=f"{ORIGIN}/news/")
    assert names(first) + names(parsed(admin.client.get(link(first, "Next")))) == [
        f"{n:02}" for n in range(60)
    ]


@pytest.mark.parametrize(
    ("button", "left"),
    [("Delete this branch", 2), ("Exclude from crawls", 2), ("Delete this page", 5)],
)
def test_deleting_can_be_undone(scavo, admin, button, left):
    after = admin.press(admin.see("/tree", url=f"{ORIGIN}/law/"), button)
    assert len(scavo.everything()) == left
    assert "/law-old/notes" in scavo.everything()
    assert ("Allow again" in text_of(admin.see("/sites"))) == button.startswith("Exclude")
    assert "back" in text_of(admin.press(after, "Undo"), ".news")
    assert len(scavo.everything()) == 6


@pytest.mark.parametrize(
    ("button", "task", "options"),
    [
        ("Refresh what is due", "refresh", {}),
        ("Reindex this page", "site", {"depth": "0", "force": "1"}),
        ("Explore three levels", "site", {"depth": "3", "explore": "1"}),
    ],
)
def test_a_branch_or_page_is_crawled_again_by_one_job(scavo, admin, button, task, options):
    for _ in range(2):
        shown = admin.press(admin.see("/tree", url=f"{ORIGIN}/law/"), button)
    assert "No worker is running" in text_of(shown)
    assert [(job.task, job.arguments) for job in queue.recent_jobs(scavo.store)] == [
        (task, {"start": f"{ORIGIN}/law/", **options})
    ]


def test_a_refused_form_comes_back_as_it_was_typed(scavo, admin):
    refusal = admin.press("/sites", "Crawl", 400, url="ftp://example.org/", depth="2")
    assert "is not a web address" in text_of(refusal, "[role=alert]")
    assert [found.value for found in refusal.cssselect("input[name=depth]")] == ["2"]
    assert "whole number" in text_of(admin.press(refusal, "Crawl", 400, url="example.org", depth="-1"))
    assert not queue.recent_jobs(scavo.store)


def test_weights_are_previewed_then_saved_beside_the_operators_comments(scavo, admin):
    scavo.configure("\ufeff# Mine\r\n[crawl]\r\nparallel = 2 # gentle\r\n")
    before, trial = scavo.ranked("fees"), {"ranking.weights.title": "0", "ranking.weights.url_words": "0"}
    assert before[0] == "/law/fees"
    preview = admin.press(admin.see("/weights", q="fees"), "Preview", **trial)
    assert text_of(preview, ".preview li").startswith("Old prices")
    assert "up 1" in text_of(preview, ".preview li")
    assert scavo.ranked("fees") == before
    admin.press(preview, "Save the weights")
    assert scavo.ranked("fees")[0] == "/law/fees?year=2020/21"
    assert load_settings(scavo.home).ranking.weights == {"title": 0, "url_words": 0}
    assert "parallel = 2 # gentle" in scavo.home.settings_file.read_text()
    run(scavo, "weights", "--reset")
    assert scavo.ranked("fees") == before


@pytest.mark.parametrize("change", ["title=-1", "title=nan", "title=much", "exact=0", "colour=1", "title"])
def test_a_bad_weight_changes_nothing(scavo, change):
    run(scavo, "weights", "proximity=0,25")
    assert change.partition("=")[0] in run(scavo, "weights", "backlinks=1", change, status=2)
    assert scavo.home.settings_file.read_text().split() == ["[ranking]", "proximity", "=", "0.25"]


def test_synonyms_and_common_words_take_effect_at_once(scavo, admin):
    admin.press("/words", "Save the synonyms", synonyms="tests, exams\r\n")
    admin.press("/words", "Save the common words", common="please")
    assert scavo.found("tests please") == {"/law/rules/exams"}
    assert run(scavo, "words", "synonyms") == "tests, exams\n"


def test_pins_take_effect_at_once(scavo, admin, visitor):
    run(scavo, "pin", "law", f"{ORIGIN}/law/")
    pinned = admin.press("/words", "Pin", query="Fees", urls=f"{ORIGIN}/law-old/notes {ORIGIN}/missing")
    assert text_of(pinned, "td .state") == "not indexed"
    found = parsed(visitor.get("/search?q=fees"))
    assert (hits(found)[0], text_of(found, ".tag")) == ("/law-old/notes", "Recommended")
    admin.press(pinned, "Remove", where="Fees")
    assert run(scavo, "pin") == f"law: {ORIGIN}/law/\n"


def test_the_directory_is_built_described_edited_and_searched(scavo, admin, visitor):
    assert "Directory" not in text_of(parsed(visitor.get("/")), "footer")
    admin.press("/directory", "Add the category", new="Schools")
    run(scavo, "directory", "add", "schools > Law")
    admin.press("/directory/2", "Add the site", site="example.org/law/")
    assert text_of(parsed(visitor.get("/directory/2")), ".hit") == "Law example.org › law The law school"
    admin.press("/directory/2", "Save the entry", description="Learn to argue", keywords="attorneys")
    directory.describe_new_sites(scavo.store)
    assert "Law 1 site" in text_of(parsed(visitor.get("/directory/1")))
    assert not queue.recent_jobs(scavo.store)

    assert hits(parsed(visitor.get("/search?q=marked+archived&mode=any&category=1"))) == ["/law/rules/exams"]
    assert "Learn to argue" in text_of(parsed(visitor.get("/search?q=attorneys&category=1")), ".listed")
    run(scavo, "directory", "add", "Empty")
    assert visitor.get("/api/search?q=law&category=Empty").json["total"] == 0


def test_categories_are_moved_and_removed_unless_that_would_lose_something(scavo, admin, visitor):
    for category in ("Schools", "Schools > Law", "Empty"):
        run(scavo, "directory", "add", category)
    run(scavo, "directory", "add", "Schools > Law", f"{ORIGIN}/law/")
    assert "into itself" in run(scavo, "directory", "move", "Schools", "Schools > Law > Inner", status=2)
    assert "already" in text_of(admin.press("/directory", "Add the category", 400, new=" schools "))
    assert "not empty" in text_of(admin.press("/directory/1", "Remove", 400))
    admin.press("/directory/2", "Take it out")
    run(scavo, "directory", "move", "Schools > Law", "Jurisprudence")
    admin.press("/directory/1", "Remove")
    assert run(scavo, "directory") == "Empty\nJurisprudence\n"
    assert visitor.get("/directory/1").status_code == 404


def test_markup_stays_text_on_every_page_and_a_copy_is_never_live(scavo, admin, visitor):
    url = f"{ORIGIN}/{quote(MARKUP, safe='')}/x"
    scavo.index({url: page(escape(MARKUP), f"hostile {escape(MARKUP)}<script>alert(1)</script>")})
    visitor.get("/search", query_string={"q": MARKUP}, buffered=True)
    tuning.set_pin(scavo.home, MARKUP, [url])
    tuning.set_word_list(scavo.home, "synonyms", f"</textarea>{MARKUP}")
    set_check(scavo.home, MARKUP + " absent", url, 3)
    directory.list_site(scavo.store, directory.add_category(scavo.home, 0, MARKUP), url)
    queue.enqueue(scavo.store, "site", {"start": f"{ORIGIN}/{MARKUP}"})
    asked = {"q": MARKUP, "url": url, "under": url}
    for path in (
        "/",
        "/tree",
        "/why",
        "/queries",
        "/weights",
        "/words",
        "/directory/1",
        "/checks",
        "/mend",
        "/jobs",
        "/jobs/1",
    ):
        shown = admin.see(path, **asked)
        assert_inert(shown)
        assert "<img src=x" in text_of(shown), path
    assert_inert(admin.see("/embed", under=f"example.org/{MARKUP}"))
    assert_inert(admin.see("/embed", 400, under=MARKUP))
    assert_inert(parsed(visitor.get("/directory/1")))
    assert admin.client.get("/admin/copy", query_string={"url": url}).mimetype == "text/plain"


def test_a_damaged_index_leaves_the_way_to_a_rebuild_open(scavo, admin):
    next(scavo.home.index_path.glob("*.arrays")).unlink()
    assert "scavo rebuild" in text_of(admin.see("/", 503))
    assert "Rebuild" in text_of(admin.press("/maintenance", "Rebuild now"), "h1")


def test_a_category_path_may_be_spaced_in_any_way(scavo, visitor):
    run(scavo, "directory", "add", "Schools")
    run(scavo, "directory", "add", "Schools>Law")
    assert run(scavo, "directory") == "Schools\nSchools > Law\n"
    assert visitor.get("/api/search?q=law&category=schools+>law").status_code == 200
    assert "Law" in text_of(parsed(visitor.get("/directory/1/")))


def test_an_address_typed_into_the_directory_file_is_tidied_or_refused(scavo, visitor):
    run(scavo, "directory", "add", "Schools")
    run(scavo, "directory", "add", "Schools", f"{ORIGIN}/law/")
    file = scavo.home.path / "directory.json"
    saved = file.read_text()
    file.write_text(saved.replace(f"{ORIGIN}/law/", "example.org"))
    assert visitor.get("/api/search?q=archived&category=1").json["total"] == 1
    file.write_text(saved.replace(f"{ORIGIN}/law/", "htp://example.org"))
    assert "directory.json: 'htp://example.org' is not a web address" in run(scavo, "directory", status=1)


def test_pinning_a_page_that_is_not_indexed_says_so(scavo):
    said = run(scavo, "pin", "law", f"{ORIGIN}/law/", f"{ORIGIN}/lwa/")
    assert said.count("is not indexed") == 1
    assert f"{ORIGIN}/lwa/ is not indexed" in said


def test_a_mistake_in_the_settings_is_shown_to_the_admin_alone(scavo, admin, visitor):
    assert not admin.see("/").cssselect(".problem")
    scavo.configure('[web]\ntitel = "Find"')
    for path, status in (("/", 200), ("/jobs", 200), ("/weights", 503)):
        (problem,) = admin.see(path, status).cssselect(".problem")
        assert "titel" in problem.text_content()
    assert "titel" not in visitor.get("/admin/sign-in").text


def test_the_dashboard_says_how_many_scans_wait_and_what_to_install(scavo, admin, monkeypatch):
    scavo.index({"/a.pdf": drawn(PICTURE, PICTURE)})
    monkeypatch.setenv("PATH", "")
    assert "wait for OCR: 2, in 1 file. Install Tesseract" in text_of(admin.see("/"))


def test_the_dashboard_counts_broken_links_without_reading_them(scavo, admin):
    def asked(path):
        statements = []

        def note(_connection, _cursor, statement, *_):
            statements.append(statement)

        event.listen(Engine, "before_cursor_execute", note)
        try:
            return text_of(admin.see(path)), sum("links" in statement for statement in statements)
        finally:
            event.remove(Engine, "before_cursor_execute", note)

    lost = [f"{ORIGIN}/lost/{number}" for number in range(120)]
    scavo.index(
        {"/hub": page("Hub", links=lost)} | {url: Visit(url, Outcome.GONE, "HTTP 404") for url in lost}
    )
    text, queries = asked("/")
    assert ("120 broken links" in text, queries) == (True, 1)
    text, queries = asked("/reports")
    assert (text.count("example.org/hub"), queries) == (100, 101)


def test_the_directory_describes_a_page_that_is_known_by_another_address_too(scavo, visitor):
    html = page("Library", "Books to borrow", head='<link rel=canonical href="/books/home">')
    scavo.index({"/books/": html, "/books/home": html, "/copy/": html.replace("borrow", "lend")})
    run(scavo, "directory", "add", "Reading")
    for path in ("/books/", "/copy/"):
        run(scavo, "directory", "add", "Reading", ORIGIN + path)
    assert text_of(parsed(visitor.get("/directory/1")), ".hit h2") == "Library Library"


def test_synonyms_that_would_break_a_start_are_refused_and_come_back_as_typed(scavo, admin):
    typed = "cost, fees\n" + ", ".join(f"word{n}" for n in range(201))
    refused = admin.press("/words", "Save the synonyms", status=400, synonyms=typed)
    assert "more than 200 entries (at line 2)" in text_of(refused)
    assert refused.cssselect("textarea[name=synonyms]")[0].text == typed
    assert not scavo.home.synonyms_file.exists()


def test_a_word_list_that_was_broken_by_hand_is_named_and_can_be_replaced(scavo, admin):
    admin.see("/words")
    scavo.home.synonyms_file.write_bytes("cost, fees\ncafé, bar".encode("latin-1"))
    assert "synonyms.txt is not UTF-8; save it in that encoding (at line 2)" in text_of(admin.see("/words"))
    assert "UTF-8" not in text_of(admin.press("/words", "Save the synonyms", synonyms="price, fees"))
    assert "/law/fees" in scavo.found("price")


def test_a_setting_that_does_nothing_is_shown(scavo, admin):
    scavo.configure(f"[[site]]\nurl = '{ORIGIN}/law/*'\n")
    assert "A setting has no effect" in text_of(admin.see("/"))
