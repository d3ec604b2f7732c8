"""Which pages a directory entry stands for."""

import pytest

from indexer.config.directory import DirectoryEntry


@pytest.mark.parametrize(
    ("listed", "found_at", "places"),
    [
        ("a.org/physics", "a.org/science/phys/", {"a.org/science/phys"}),
        ("a.org/physics/", "a.org/science/phys", {"a.org/science/phys"}),
        ("a.org/physics/", "phys.a.org/", {"phys.a.org"}),
        ("a.org/physics.html", "a.org/physics/index.html", {"a.org/physics"}),
        ("a.org/", "www.a.org/en/home", {"a.org", "www.a.org"}),
        ("a.org/docs/", "a.org/docs/3.12/", {"a.org/docs"}),
        ("a.org/docs/3.12", "a.org/docs/3.12/", {"a.org/docs/3.12"}),
        ("a.org/3.12", "", {"a.org/3.12"}),
        ("a.org/node.js", "a.org/node.js/", {"a.org/node.js"}),
        ("a.org/law/about.html?x=1.2", "", {"a.org/law"}),
    ],
)
def test_an_entry_stands_for_its_own_pages_wherever_it_has_led(listed, found_at, places):
    assert DirectoryEntry(listed, found_at=found_at).places() == places
