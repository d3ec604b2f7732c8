"""Each thing that Whoosh's own classes can ask of our index either works, or fails clearly and harms nothing."""

import gc

import pytest
from whoosh.fields import TEXT
from whoosh.index import open_dir
from whoosh.qparser import QueryParser
from whoosh.query import Every, FuzzyTerm, Term
from whoosh.reading import TermNotFound
from whoosh.sorting import FieldFacet, StoredFieldFacet
from whoosh.writing import CLEAR, AsyncWriter, BufferedWriter

from indexer.errors import ScavoError
from tests.released.installation import COLLEGE, unpack_data_folder
from tests.support.commands import run
from tests.support.product import Product

STUDENTS = Term("body", "students")


@pytest.fixture(scope="module", autouse=True)
def _store_of_the_module():
    """Replaces the fixture behind `--postgres`: the released store is an SQLite file."""


@pytest.fixture(params=["as released", "rewritten"])
def scavo(request, tmp_path):
    """The released data folder, with its own table of contents or with today's."""
    unpack_data_folder(tmp_path)
    product = Product(tmp_path)
    if request.param == "rewritten":
        run(product, "compact")
    return product


@pytest.fixture
def index(scavo):
    return open_dir(str(scavo.home.index_path))


@pytest.fixture
def searcher(index):
    with index.searcher() as opened:
        yield opened


only_rewritten = pytest.mark.parametrize("scavo", ["rewritten"], indirect=True)


@pytest.mark.parametrize(
    "query",
    ["sextant", '"learn the sextant"', "sext*", "se?tant", "students NOT ropes", "[sextans TO sextanu]"],
)
def test_queries_work(searcher, query):
    hits = searcher.search(QueryParser("body", searcher.schema).parse(query))
    assert [hit["url"] for hit in hits] == [COLLEGE + "courses/navigation"]


@only_rewritten
def test_a_leading_wildcard_works(searcher):
    hits = searcher.search(QueryParser("body", searcher.schema).parse("*extant"))
    assert [hit["title"] for hit in hits] == ["Navigation"]


@pytest.mark.parametrize("field", ["title", "url"])
def test_sorting_by_a_stored_field_works(searcher, field):
    values = [hit[field] for hit in searcher.search(Every(), sortedby=StoredFieldFacet(field), limit=None)]
    assert len(values) == 27
    assert values == sorted(values)


def test_grouping_by_a_stored_field_works(searcher):
    groups = searcher.search(STUDENTS, groupedby=StoredFieldFacet("title")).groups()
    assert {title: len(hits) for title, hits in groups.items()} == {"Navigation": 1, "Rigging": 1}


@pytest.mark.parametrize("option", ["sortedby", "groupedby", "collapse"])
@pytest.mark.parametrize(
    "facet", ["title", FieldFacet("labels", allow_overlap=True)], ids=["title", "labels"]
)
def test_ordering_by_an_indexed_field_is_refused(searcher, option, facet):
    with pytest.raises(ScavoError, match="sort"):
        searcher.search(STUDENTS, **{option: facet})


def test_sorting_by_the_url_is_refused(searcher):
    with pytest.raises(TermNotFound, match="not indexed"):
        searcher.search(STUDENTS, sortedby="url")


def test_fuzzy_terms_are_refused(searcher):
    with pytest.raises(ScavoError, match="fuzzy"):
        searcher.search(FuzzyTerm("body", "sextent"))


def add(writer):
    writer.add_document(url="https://example.org/", body="intruder")
    writer.commit()


WRITES = {
    "commit": lambda index: index.writer().commit(),
    "add": lambda index: add(index.writer()),
    "clear": lambda index: index.writer().commit(mergetype=CLEAR),
    "optimize": lambda index: index.optimize(),
    "delete_by_term": lambda index: index.delete_by_term("body", "sextant"),
    "delete_by_query": lambda index: index.delete_by_query(STUDENTS),
    "add_field": lambda index: index.add_field("extra", TEXT()),
    "remove_field": lambda index: index.remove_field("title"),
    "AsyncWriter": lambda index: add(AsyncWriter(index)),
    "BufferedWriter": lambda index: add(BufferedWriter(index, period=None)),
    "MpWriter": lambda index: add(index.writer(procs=2)),
}


# Whoosh leaves the files of a failed commit open.
@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("write", WRITES)
def test_a_write_is_refused_and_harms_nothing(scavo, index, write):
    folder = scavo.home.index_path
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(ScavoError, match="only read"):
        WRITES[write](index)
    gc.collect()  # BufferedWriter and MpWriter hold the lock for as long as they live
    assert {path: path.read_bytes() for path in before} == before
    run(scavo, "compact")
    assert {path.suffix for path in folder.iterdir() if path.is_file()} == {"", ".arrays", ".json", ".toc"}
    assert scavo.found("sextant") == {"/courses/navigation"}
