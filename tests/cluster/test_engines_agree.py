"""Random pages, changed at random, give the same answers to random queries in both engines."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.admin.site_tree import branches, indexed_among
from indexer.admin.status import status
from indexer.engines.opensearch import matches
from indexer.errors import InputError
from indexer.indexing.update import rebuild
from indexer.model.filters import site_label
from indexer.model.visit import Outcome, Visit
from indexer.search.request import Request
from tests.support.loopback import page, prose
from tests.support.product import Product

WRITTEN = """
    run Runs running città citta cat cats kat chat chats run_cat catRun getHTTPServer C++ 図 書 館 7 the of
    e-mail email l'école ספרים הספר Straße ﷺ library librery os.path.join Katzenbuch 770 O’Cat
""".split()  # noqa: SIM905
TYPED = """
    run runs citta città cat chats run_cat cat_run http c++ 図書 館 7 the e-mail école ספר strasse ﷺ library
    libary runing path.join os.pa* ru* *un* *th.jo* cit* absent title:cat code:run "run,cat" "cats" "the,of"
    site:example.org site:b.test/docs lang:it feline
    runcat catruns pathjoin ocat cat7 770770 email katze buch "cat,email"
""".split()  # noqa: SIM905
ORIGINS = ["https://example.org", "https://www.example.org", "http://b.test", "file://"]
URLS = [
    f"{origin}/{folder}{n}{end}"
    for origin in ORIGINS
    for folder, end in [("", ""), ("docs/", ".html"), ("docs/Old/", "?x=[1]"), ("docs/page/", "/")]
    for n in range(7)
]
RULES = """
[[site]]
url = "https://example.org/"
text.fields = {code = {selector = "code"}}
[[pin]]
query = "cat"
urls = ["http://b.test/docs/3.html", "https://example.org/2"]
"""
TUNINGS = [
    "",
    "[fuzzy]\nsoundex = 0.1\nmetaphone = 0.2\nprefix = 0.3\nsubstring = 0.15\nspelling = 0.25",
    "[fuzzy]\naccents = 0\npieces = 0\n[ranking]\nweights = {title = 0, headings = 9}",
]


def random_page(random):
    def text(most):
        count = random.randint(0, most)
        return "".join(random.choice(WRITTEN) + random.choice([" ", " ", ", ", "-"]) for _ in range(count))

    date = f'<meta name="date" content="{random.randint(2020, 2023)}-0{random.randint(1, 9)}-15">'
    head, language = date * (random.random() < 0.7), random.choice(["en", "en", "it", "fr", "de", "he", "ja"])
    if random.random() < 0.25:
        group = random.randrange(4)
        return page(f"Copy {group}", f"<p>{prose(group, 300)} {text(2)}", head=head, lang=language)
    if random.random() < 0.2:
        items = "".join(f'<li><a href="/{n}">{prose(n, 3)}</a> {text(4)}' for n in range(4))
        return page(text(2), items, head=head, lang=language)
    body = f"<h2>{text(3)}</h2><h2>{text(2)}</h2><p>{text(14)}<code>{text(2)}</code>"
    body += f'<p><a href="{random.choice(URLS)}">{text(2)}</a>'
    return page(text(3), body, head=head, lang=language)


@pytest.fixture(scope="module")
def engines(tmp_path_factory, opensearch):
    """The embedded one, then the other."""
    products = [Product(tmp_path_factory.mktemp("engine")) for _ in range(2)]
    servers = ["", f'[index]\nurl = "{opensearch.new_index()}"\nshards = 3\n']
    for product, server in zip(products, servers, strict=True):
        product.rules, random = server + RULES, Random(7)
        product.configure(product.rules)
        product.home.synonyms_file.write_text("feline, cat\nrun, e-mail\n")
        for count in (95, 25, 25):
            urls = random.sample(URLS, count)
            product.save({url: Visit(url, Outcome.GONE) for url in urls[:5]})
            product.save({url: random_page(random) for url in urls[5:12]}, private=True)
            product.index({url: random_page(random) for url in urls[12:]})
        product.index(
            {"/zh": page("図書館", "図書館", lang="ja")}
        )  # chance may put no two of them side by side
    return products


@pytest.fixture(scope="module", autouse=True)
def _few_candidates():
    """As if the pages were long, so that the server's own scores and order show."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matches, "CANDIDATE_WORDS", 0)
        yield


def tune(engines, tuning):
    for product in engines:
        if product.home.settings_file.read_text() != product.rules + tuning:
            product.configure(product.rules + tuning)


words = st.sampled_from(TYPED)
clauses = st.tuples(st.sampled_from(["", "", "", "-", "+"]), words).map("".join)
expressions = st.recursive(
    words,
    lambda parts: st.tuples(parts, st.sampled_from(["and", "or", "and not"]), parts).map(
        lambda each: f"({' '.join(each)})"
    ),
    max_leaves=4,
)
queries = st.one_of(
    st.tuples(st.lists(clauses, min_size=1, max_size=3).map(" ".join), st.sampled_from(["all", "any"])),
    st.tuples(expressions, st.just("boolean")),
)
restrictions = st.lists(
    st.sampled_from(
        [
            ("match", "prefix"),
            ("match", "part"),
            ("site", "example.org"),
            ("not_site", "www.example.org"),
            ("under", "http://b.test/docs"),
            ("language", "en"),
            ("since", "2021-05"),
            ("until", "2022-05-15"),
            ("restrict", "DOCS/*.html$"),
            ("restrict", "?x="),
            ("exclude", "^http://"),
            ("prefer_site", "b.test"),
        ]
    ),
    max_size=2,
).map(dict)


def outcome(product, q, **parameters):
    try:
        return product.search(q, per_page=100, facets=1, **parameters)
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("tuning", TUNINGS, ids=["defaults", "all algorithms", "fewer"])
@settings(max_examples=40)
@given(queries, restrictions, st.sampled_from([False, False, True, (site_label("b.test"),)]), st.booleans())
def test_match_sets_totals_and_facets_are_equal(engines, tuning, query, restriction, private, fold):
    tune(engines, tuning)
    (q, mode), asked = query, restriction | {"private": private, "fold": int(fold)}
    ours, theirs = (outcome(product, q, mode=mode, **asked) for product in engines)
    if isinstance(ours, str):
        assert ours == theirs
        return
    assert (theirs.total, theirs.folded, theirs.facets) == (ours.total, ours.folded, ours.facets)
    assert theirs.suggestion == ours.suggestion
    shown = [
        {hit.url: (hit.title_highlights, hit.similar, hit.pinned) for hit in each.hits}
        for each in (ours, theirs)
    ]
    assert shown[0] == shown[1]
    if ours.total <= 20:  # then both rank them all by positions
        assert {hit.url: hit.score for hit in theirs.hits} == pytest.approx(
            {hit.url: hit.score for hit in ours.hits}, rel=1e-4
        )
        assert {hit.snippet for hit in theirs.hits} == {hit.snippet for hit in ours.hits}


@pytest.mark.parametrize(
    "q", ["run", "cat chats città", "e-mail path.join 7 図書", "the of 7 run cats library email 館"]
)
def test_the_server_scores_words_as_the_embedded_engine_does(engines, q):
    tune(engines, "[ranking]\nproximity = 0\nequality = 0")
    ours, theirs = (
        outcome(product, q, mode="any", prefer_site="b.test", explain=1).hits for product in engines
    )
    assert len(ours) > matches.MIN_CANDIDATES
    assert [hit.score for hit in theirs] == pytest.approx([hit.score for hit in ours], rel=1e-4)
    assert [sum(part.score for part in hit.explanation) for hit in theirs] == pytest.approx(
        [hit.score for hit in theirs], rel=1e-4
    )


@pytest.mark.parametrize("sort", ["score", "date", "title"])
@pytest.mark.parametrize("reverse", [0, 1])
def test_pages_of_results_join_up(engines, sort, reverse):
    tune(engines, "")
    ours, theirs = engines
    asked = {"mode": "any", "sort": sort, "reverse": reverse}
    whole = theirs.search("run cat", per_page=100, **asked).hits
    paged = [hit for n in range(1, 8) for hit in theirs.search("run cat", per_page=13, page=n, **asked).hits]
    assert [hit.url for hit in paged] == [hit.url for hit in whole]
    expected = ours.search("run cat", per_page=100, **asked).hits
    assert len(whole) == len(expected) > matches.MIN_CANDIDATES
    if sort == "score":
        assert whole[-reverse].url == expected[-reverse].url
    else:
        assert [getattr(hit, sort) for hit in whole] == [getattr(hit, sort) for hit in expected]


def test_a_pages_rank_is_its_place_among_the_results(engines):
    tune(engines, "")
    theirs, request = engines[1], Request("run chats", mode="any", per_page=100)
    urls = [hit.url for hit in theirs.searcher.search(request).hits]
    for place in (0, 29, 30, len(urls) - 2, len(urls) - 1):
        assert theirs.searcher.standing(request, urls[place]).rank == place + 1


def test_long_queries_are_answered(engines):
    tune(engines, "")
    for q in (" ".join(WRITTEN * 2), "図書館" * 10, " ".join(prose(0, 300).split()[:200])):
        ours, theirs = (product.search(q, mode="any") for product in engines)
        assert theirs.total == ours.total > 0
        assert theirs.hits[0].url == ours.hits[0].url


def test_a_query_too_large_for_the_server_is_clearly_refused(engines):
    tune(engines, "")
    with pytest.raises(InputError, match="too large"):
        engines[1].search("図書館" * 100)


def test_the_site_trees_are_equal(engines):
    def walk(index, place):
        found = branches(index, place)[0]
        return [(branch, walk(index, branch.place) if branch.is_folder else None) for branch in found]

    ours, theirs = (product.searcher.index() for product in engines)
    assert walk(theirs, None) == walk(ours, None) != []


@pytest.mark.parametrize("private", [False, True])
def test_the_same_urls_are_indexed(engines, private):
    ours, theirs = (product.searcher.index() for product in engines)
    assert indexed_among(theirs, URLS, private) == indexed_among(ours, URLS, private)


def test_the_status_is_equal(engines):
    ours, theirs = (status(product.home, product.settings, None) for product in engines)
    assert (theirs.pages, theirs.sites) == (ours.pages, ours.sites)


def test_an_updated_index_answers_as_a_rebuilt_one(engines):
    def answers():
        found = [engines[1].search(q, private, mode="any", per_page=100) for q, private in asked]
        return [[(hit.url, hit.similar, hit.snippet) for hit in results.hits] for results in found]

    asked = [(q, private) for q in ("copy", "run cat", "ru*") for private in (False, True)]
    updated = answers()
    assert any(similar for _, similar, _ in updated[0])
    rebuild(engines[1].store, engines[1].settings)
    assert answers() == updated
