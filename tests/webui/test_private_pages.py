"""Pages that a visitor may not see change nothing in what that visitor is told."""

import os
from random import Random
from string import ascii_lowercase
from urllib.parse import quote

import pytest

from indexer.admin import directory
from indexer.indexing.update import compact
from indexer.model.visit import Hints, Outcome, Visit
from indexer.scoring import variants
from indexer.search.request import Request
from tests.support.loopback import page, prose
from tests.support.product import ORIGIN

WORDS = "run runs cat cats città library fees fee run_cat the of".split()  # noqa: SIM905
MANY = [f"pre{first}{second}" for first in "abcdefghij" for second in "abcdefghijklmnopqrst"]
"""More words with one prefix than a completion looks at."""
HIDDEN_WORDS = "running Runs citta librery zebrafish cat_run feed prezz fées rún càt".split()  # noqa: SIM905
QUERIES = [
    *("run", "cats", "citta", "library fees", "librery", "libary", "zebrafish", "zebrafisk", "zebr*", "fee*"),
    *(
        '"run cat"',
        '"the fees"',
        "run-cat",
        "*un*",
        "admissions",
        "layoffs",
        "-zzz type:html",
        "copy",
        "lang:it",
    ),
    f"{ORIGIN}/staff/1",
]
PATHS = [
    *(f"/api/search?explain=1&facets=1&q={quote(q)}" for q in QUERIES),
    *(f"/api/search?mode=all&explain=1&facets=1&closest=1&q={quote(q)}" for q in QUERIES),
    *(f"/api/search?sort=date&mode=any&fold=0&per_page=30&q={quote(q)}" for q in QUERIES),
    *(f"/api/suggest?q={quote(q)}" for q in ("pre", "p", "ru", "zeb", "fe", "cat pre", "run-c")),
    *("/", "/search?q=run", "/search?q=zebrafisk", "/search?q=cat&sort=title", "/healthz", "/directory"),
    *("/feed.atom?q=fees", "/opensearch/suggest?q=li", "/cgi-bin/htsearch?words=run", "/directory/1"),
]
VISIBLE = [f"/{folder}{number}" for folder in ("", "own/") for number in range(20)]
HIDDEN = [f"/staff/{folder}{number}" for folder in ("", "board/") for number in range(13)]
MENU = '<div><a href="/0">Admissions and fees</a> <a href="/1">Library hours</a></div><p>Campus of the north'


def random_page(random, words, languages, targets):
    def text(most):
        return " ".join(random.choices(words, k=random.randint(1, most)))

    head = f'<meta name="date" content="{random.randint(2020, 2023)}-03-15">'
    if random.random() < 0.25:
        group = random.randrange(3)
        return page(f"Copy {group}", f"{MENU}<p>{prose(group, 200)} {text(4)}", head=head)
    links = "".join(f'<p><a href="{target}">{text(2)}</a>' for target in random.sample(targets, 2))
    body = f"{MENU}<h2>{text(3)}</h2><p>{text(40)}<p>{' '.join(random.sample(MANY, 30))}{links}"
    # Without a title, a page is named by the links to it.
    return page(random.choice(["", text(3), text(3)]), body, head=head, lang=random.choice(languages))


def private_changes(random, visible):
    """Pages that link to the public ones, copy them, redirect to them and share their menu; and deletions."""
    changes = {}
    for path in random.sample(HIDDEN, 18):
        url, target = ORIGIN + path, random.choice(VISIBLE)
        own = random_page(random, [*WORDS, *HIDDEN_WORDS, "layoffs"], ["en", "it", "fr"], VISIBLE + HIDDEN)
        moved = Visit(url, Outcome.REDIRECT, hints=Hints(redirect=ORIGIN + target), private=True)
        changes[path] = random.choice([own, own, own, own, visible[target], moved, Visit(url, Outcome.GONE)])
    return changes


class Outsider:
    """An anonymous searcher, or one who also sees the private pages under /own/. Neither sees /staff/."""

    def __init__(self, scavo, visitor, is_limited, settings=""):
        self._scavo, self._visitor, self._is_limited = scavo, visitor, is_limited
        scavo.configure(
            f'{settings}\n[web]\ntrusted_proxies = ["127.0.0.1"]\nuser_header = "Remote-User"\n'
            f'[[web.access]]\nusers = ["ada"]\nunder = ["{ORIGIN}/own/"]\n'
            f'[[web.access]]\nusers = ["bob"]\nunder = ["{ORIGIN}/staff/board/"]\n'
            + (f'[[site]]\nurl = "{ORIGIN}/own/"\ncrawl.public = false\n' if is_limited else "")
        )

    def add(self, pages):
        self._scavo.index({f"/own/{name}": html for name, html in pages.items()})

    def get(self, path):
        return self._visitor.get(path, headers={"Remote-User": "ada"} if self._is_limited else {})


@pytest.fixture(params=[False, True], ids=["anonymous", "limited"])
def outsider(request, scavo, visitor):
    return Outsider(scavo, visitor, request.param)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SCAVO_TEST_HISTORIES", "3"))))
def test_no_answer_changes_as_hidden_pages_come_change_and_go(scavo, visitor, seed):
    def bodies():
        answers = {path: outsider.get(path) for path in PATHS}
        assert [path for path, answer in answers.items() if answer.status_code != 200] == []
        return {path: answer.text for path, answer in answers.items()}

    def changed():
        return {path: (before[path], body) for path, body in bodies().items() if body != before[path]}

    random = Random(seed)
    fuzzy = ["", "[fuzzy]\nprefix = 0.3\nspelling = 0.25\nsoundex = 0.1"][seed % 2]
    outsider = Outsider(scavo, visitor, is_limited=seed % 3 == 2, settings=fuzzy)
    visible = {path: random_page(random, WORDS, ["en"], VISIBLE + HIDDEN) for path in VISIBLE}
    for part in (VISIBLE[:22], VISIBLE[22:34], VISIBLE[34:]):
        scavo.index({path: visible[path] for path in part})
    directory.add_category(scavo.home, 0, "Campus")
    for path in ("/2", "/staff/2"):
        directory.list_site(scavo.store, 1, ORIGIN + path)
    before = bodies()
    for _ in range(3):
        scavo.index(private_changes(random, visible), private=True)
        assert scavo.found("layoffs", private=True)
        assert changed() == {}
    compact(scavo.store, scavo.settings)
    assert changed() == {}
    scavo.index({path: Visit(ORIGIN + path, Outcome.GONE) for path in HIDDEN})
    assert changed() == {}


def test_hidden_words_do_not_count_towards_the_limit_on_a_wildcard(scavo, outsider, monkeypatch):
    monkeypatch.setattr(variants, "MAX_VARIANTS", 5)
    outsider.add({"1": page("One", "prea preb prec"), "2": page("Two", "prec pred pree other")})
    scavo.index({"/staff/1": page("Staff", " ".join(MANY))}, private=True)
    assert outsider.get("/api/search?q=pre*").json["total"] == 2
    assert "prec" in outsider.get("/api/suggest?q=pre").text
    assert outsider.get("/api/search?q=pre*+othe*").status_code == 400


def test_hidden_words_do_not_crowd_out_a_correction(scavo, outsider):
    outsider.add({"1": page("One", "accommodation")})
    slips = [f"ac{first}{second}odation" for first in ascii_lowercase for second in "abcdefghijkl"]
    scavo.index({"/staff/1": page("Staff", " ".join(slips))}, private=True)
    assert outsider.get("/api/search?q=acomodation").json["suggestion"] == "accommodation"


def test_a_hidden_page_does_not_join_two_results_into_one(scavo, outsider):
    outsider.add({name: page(f"Report {name}", f"{prose(1, 200)} {name}") for name in ("north", "south")})
    scavo.index({"/staff/1": page("Report", prose(1, 200))}, private=True)
    assert scavo.search("report", private=True).total == 1
    assert outsider.get("/api/search?q=report").json["total"] == 2


def test_a_line_that_hidden_pages_repeat_is_not_taken_for_a_menu(scavo, outsider):
    line = "<p>Rossi leaves in May</p>"
    outsider.add(
        {name: page(name, f"{line}<p>{prose(n)}") for n, name in enumerate(("long-name", "longer-name"))}
    )
    before = outsider.get("/api/search?q=rossi&explain=1").text
    scavo.index({f"/staff/{n}": page("Staff", f"{line}<p>{prose(n + 2)}") for n in range(12)}, private=True)
    assert outsider.get("/api/search?q=rossi&explain=1").text == before


def test_the_best_completion_need_lead_in_no_segment(scavo):
    # The padding keeps the two sites' segments apart. Plain text has no boilerplate.
    for site, words, padding in (("large", MANY[:80], 60), ("small", MANY[80:160], 0)):
        bodies = [*[" ".join(words)] * 3, *["prezz"] * 2, *(prose(n, 300) for n in range(padding))]
        texts = {f"https://{site}.example/{n}.txt": f"{site} {n}\n\n{body}" for n, body in enumerate(bodies)}
        scavo.index(texts, content_type="text/plain")
    assert scavo.searcher.complete(Request(q="pre"))[0] == "prezz"


def test_a_limited_user_learns_nothing_of_other_folders(scavo, visitor, tmp_path):
    def bodies():
        queries = ("travel", "zebrafish", "zebrafisk", "form", "minutes")
        paths = [f"/api/search?explain=1&facets=1&q={q}" for q in queries]
        paths += ["/", "/search?q=travel", "/api/suggest?q=zebr", "/api/suggest?q=sa"]
        return [visitor.get(path, headers=ada).text for path in paths]

    ada = {"Remote-User": "ada"}
    staff, board = tmp_path / "share/all-staff-documents", tmp_path / "share/board"
    for folder in (staff, board):
        folder.mkdir(parents=True)
    scavo.configure(
        '[web]\ntrusted_proxies = ["127.0.0.1"]\nuser_header = "Remote-User"\n'
        f'[[web.access]]\nusers = ["ada"]\nunder = ["{staff.as_uri()}/"]\n'
    )
    (staff / "policy.txt").write_text(f"travel policy {prose(1)}")
    (staff / "form.html").write_text(page("", f"form {prose(2)}"))
    scavo.index_folder(staff.parent)
    before = bodies()
    assert "policy.txt" in before[0]
    (board / "sack-rossi.txt").write_text(f"travel policy {prose(1)}")
    naming = '<a href="../all-staff-documents/form.html">Severance form for zebrafish</a>'
    (board / "minutes.html").write_text(page("Minutes", naming))
    scavo.index_folder(staff.parent)
    assert scavo.found("minutes", private=True)
    assert bodies() == before
    for path, status in ((staff / "policy.txt", 200), (board / "sack-rossi.txt", 404)):
        assert visitor.get("/file", query_string={"url": path.as_uri()}, headers=ada).status_code == status
