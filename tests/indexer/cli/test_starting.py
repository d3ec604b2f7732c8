"""The commands that people wait for load only what they need."""

import re

from tests.support.loopback import page


def packages_of(scavo, *arguments):
    scavo.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    loaded = set(re.findall(r"^import time:.*\| +(\w+)", scavo.scavo(*arguments).stderr, re.MULTILINE))
    assert "click" in loaded
    return loaded


def test_help_loads_no_machinery(scavo):
    assert not packages_of(scavo, "--help") & {"numpy", "msgspec", "sqlalchemy", "whoosh", "rich", "ada_url"}


def test_a_search_loads_neither_store_nor_crawler_nor_server(scavo):
    scavo.index({"/": page("Fees", "late fees")})
    unwanted = {"sqlalchemy", "scrapy", "w3lib", "turbohtml", "flask", "asyncio", "psycopg", "urllib3"}
    assert not packages_of(scavo, "search", "fees") & unwanted


def test_a_mistyped_command_gets_a_suggestion(scavo):
    assert "'search'" in scavo.scavo("serch", status=2).stderr
