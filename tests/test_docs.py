"""The manual stays true to the program."""

import re
import tomllib
from importlib import import_module
from operator import attrgetter
from pkgutil import resolve_name

import msgspec
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from indexer.config.settings import Settings
from tests.support.product import PROJECT
from tests.support.references import REFERENCES, current

MANUAL = sorted((PROJECT / "docs").rglob("*.md"))
PAGES = [*sorted(PROJECT.glob("*.md")), *MANUAL]


@pytest.mark.parametrize("page", REFERENCES, ids=lambda page: page.name)
def test_the_references_are_current_and_whole(page):
    assert page.read_text() == current(page), "run python -m tests.support.references"
    assert "|  |" not in page.read_text(), "a setting or an option has no description"


def _anchors(page):
    """The anchors that GitHub gives to the page's headings."""
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.+)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            assert anchor in _anchors(target), link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_are_valid_settings(page):
    for example in re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL):
        msgspec.convert(tomllib.loads(example), Settings)


_UNITS = {"KB": 2**10, "MB": 2**20, "minutes": 60, "hours": 3600, "days": 86400}


def _value_of(name):
    """Of a constant, an entry of a constant, or a setting by default."""
    if constant := re.fullmatch(r"([a-z_.]+)\.(_?[A-Z_]+)(?:\.(\w+))?", name):
        value = getattr(import_module(constant[1]), constant[2])
        return value[constant[3]] if constant[3] else value
    return attrgetter(name)(Settings())


def test_the_limits_are_those_of_the_program():
    """Each figure on the page is followed by a comment that says where it is set."""
    text = (PROJECT / "docs/reference/limits.md").read_text()
    figures = re.findall(r"(\d[\d,]*) ?([A-Za-z]*)<!-- (\S+) -->", text)
    assert len(figures) == text.count("<!--") > 0
    for figure, unit, name in figures:
        number = int(figure.replace(",", ""))
        assert _value_of(name) in (number, number * _UNITS.get(unit, 1)), (
            f"docs/reference/limits.md misstates {name}"
        )


def test_the_readme_lists_every_page():
    readme = (PROJECT / "README.md").read_text()
    assert [page.name for page in MANUAL if f"({page.relative_to(PROJECT)})" not in readme] == []


def test_the_manual_names_only_source_files_that_exist():
    text = "\n".join(page.read_text() for page in PAGES)
    named = re.findall(r"`((?:benchmarks|crawler|deploy|indexer|packaging|webui|tests)/[\w/.-]*)`", text)
    assert named
    assert [name for name in named if not (PROJECT / name).exists()] == []


def test_the_manual_names_only_modules_and_classes_that_exist():
    text = "\n".join(page.read_text() for page in PAGES)
    named = re.findall(r"`((?:crawler|indexer|webui)[.:][\w.]+)", text)
    assert named
    for name in named:
        assert resolve_name(name), name


@pytest.mark.parametrize(("file", "extras"), [("requirements.txt", []), ("tests/requirements.txt", ["test"])])
def test_the_pins_satisfy_pyproject(file, extras):
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    pins = dict(re.findall(r"^([\w.-]+)==(\S+)", (PROJECT / file).read_text(), re.MULTILINE))
    wanted = project["dependencies"] + [
        line for extra in extras for line in project["optional-dependencies"][extra]
    ]
    for requirement in map(Requirement, wanted):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier, "run packaging/pin"
