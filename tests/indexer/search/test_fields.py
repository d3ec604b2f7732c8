"""One declaration in the schema makes a field filter and count everywhere."""

import runpy

import pytest
from click.testing import CliRunner

from indexer import schema
from tests.support.loopback import page
from tests.support.pages import hits, link, parsed, text_of
from webui import create_app

DEPARTMENT = schema.KeywordField(
    "department",
    lambda page: {url.split("/")[3] for url in page.urls},
    operators=("dept",),
    option=("NAME", "Only this department."),
    facet="Department",
)


@pytest.fixture
def declared():
    schema.KEYWORD_FIELDS.append(DEPARTMENT)
    yield
    schema.KEYWORD_FIELDS.remove(DEPARTMENT)


@pytest.fixture
def faculty(declared, scavo):
    scavo.index({path: page(path, "fees") for path in ("/law/a", "/law/b", "/arts/c")})
    return scavo


def test_a_new_keyword_field_is_counted(faculty):
    assert faculty.search("fees", facets=1).facets["department"] == {"law": 2, "arts": 1}


def test_a_new_keyword_field_is_a_parameter(faculty):
    assert faculty.found("fees", department="Law") == {"/law/a", "/law/b"}


def test_a_new_keyword_field_is_a_filter_in_queries(faculty):
    assert faculty.found("fees dept:arts") == faculty.found("fees -dept:law") == {"/arts/c"}


def test_a_new_keyword_field_is_an_option_in_the_terminal(faculty):
    command = runpy.run_path(schema.__file__.replace("schema.py", "cli/commands/search.py"))["command"]
    arguments = ["fees", "--department", "arts", "--facets"]
    printed = CliRunner(env={"SCAVO_HOME": str(faculty.home.path)}).invoke(command, arguments).output
    assert printed.startswith("1 result\n")
    assert "department: law (2), arts (1)" in printed


def test_a_new_keyword_field_narrows_the_search_page(faculty):
    visitor = create_app(faculty.home.path).test_client()
    results = parsed(visitor.get("/search?q=fees"))
    assert "Department" in text_of(results, ".facets h2")
    assert len(hits(parsed(visitor.get(link(results, "law 2"))))) == 2


def test_a_new_keyword_field_has_a_chip_that_removes_it(faculty):
    visitor = create_app(faculty.home.path).test_client()
    results = parsed(visitor.get("/search?q=fees&department=law"))
    assert text_of(results, ".chip") == "Department law ✕"
    assert len(hits(parsed(visitor.get(link(results, "Department law ✕"))))) == 3


def test_a_new_keyword_field_is_kept_for_the_next_search(faculty):
    visitor = create_app(faculty.home.path).test_client()
    results = parsed(visitor.get("/search?q=fees&department=law"))
    assert ("department", "law") in results.get_element_by_id("search").form_values()


def test_a_new_keyword_field_changes_the_signature(declared):
    assert schema.signature() != schema.SIGNATURE
