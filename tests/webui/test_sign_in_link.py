"""A browser that was signed in by a link is told so, and can sign out."""

import pytest

from indexer.admin import accounts
from tests.support.loopback import page
from tests.support.pages import hits, parsed, press, text_of
from webui.auth.sessions import COOKIE

SEARCH = "/search?q=fees"


@pytest.fixture
def reader(app, scavo):
    scavo.index({"/staff": page("Staff fees")}, private=True)
    client = app.test_client()
    client.get("/sign-in", query_string={"token": accounts.issue(scavo.home, accounts.Grant.READER_LINK)})
    return client


def test_only_a_reader_is_told_that_results_include_private_pages(reader, visitor):
    for path in ("/", SEARCH):
        assert "You are signed in" in text_of(parsed(reader.get(path)), "body")
        assert "signed in" not in visitor.get(path).text
    assert text_of(parsed(reader.get("/?lang=it")), ".signed-in button") == "Esci"


def test_signing_out_ends_the_session_for_every_copy_of_its_cookie(reader, visitor):
    visitor.set_cookie(COOKIE, reader.get_cookie(COOKIE).value)
    assert hits(parsed(visitor.get(SEARCH))) == ["/staff"]
    assert "signed in" not in press(reader, parsed(reader.get(SEARCH)), "Sign out").text
    assert not reader.get_cookie(COOKIE)
    assert not hits(parsed(visitor.get(SEARCH)))


def test_another_site_cannot_sign_a_reader_out(reader):
    assert reader.post("/sign-out", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert hits(parsed(reader.get(SEARCH))) == ["/staff"]
