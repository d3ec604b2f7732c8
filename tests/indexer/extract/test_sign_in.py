"""A sign-in page, as opposed to a page that has a sign-in box."""

import pytest

from indexer.extract.extractor import extract
from indexer.extract.source import Source
from tests.support.loopback import page, prose

FORM = "<form><label>User <input name=u></label><label>Password <input type=PASSWORD></label></form>"
MENU = "".join(f"<a href=/{n}>{prose(n, 3)}</a> " for n in range(80))
HOURS = "<p>The library is open from nine to five on weekdays, and from ten to two on Saturdays in term."
WALLS = {
    "only a form": page("Acme", FORM),
    "amid an undeclared menu": page("Log in | Acme", MENU + FORM),
    "with a notice": page("Acme", f"<p>Bitte anmelden, um diesen Beitrag zu lesen. {prose(1, 20)}</p>{FORM}"),
    "with terms of use": page("Acme", f"<h1>Sign in</h1><p>{prose(1, 100)}</p>{FORM}"),
    "with long terms": page("Acme - Login", f"{FORM}<p>{prose(1, 300)}</p>"),
    "a single sign-on's button": page("Sign in | Acme", "<a href=/saml>Continue with Acme ID</a>"),
    "a request to a provider": page("", "<form><input type=hidden name=SAMLRequest value=x></form>"),
    "in markup without spaces": page("Acme", f"<p>{prose(1, 20)}</p><p>Log in first.</p>{FORM}"),
    "a notice under a box": page("Pay", f"<header>{FORM}</header><p>Please <a href=/in>log in</a> first."),
}
PAGES = {
    "a word under a box": page("Contact", f"<header><h2>Log in</h2>{FORM}</header><p>Closed today."),
    "pictures under a box": page("Gallery", f"<aside>{FORM}</aside><img src=a.jpg>"),
    "a box outside main": page("Hours", f"<div>Log in {FORM}</div><main>Closed today.</main>"),
    "an undeclared box": page("Hours", f"<div><h3>Log in</h3>{FORM}</div>{HOURS}"),
    "headlines and a box": page("News", f"<div>{FORM}</div>{MENU}"),
    "one form around everything": page(
        "Hours", f"<form><div><input type=password></div>{HOURS}{HOURS}</form>"
    ),
    "a manual's page": page("Login - Manual", f"<p>{prose(1, 100)}</p>"),
    "a brief answer": page("How to log in", "Ask at the desk."),
    "an article about signing in": page("How to sign in", f"<p>{prose(1, 200)}</p>{FORM}"),
}


@pytest.mark.parametrize("name", [*WALLS, *PAGES])
def test_a_page_is_judged_by_its_own_text(name):
    visit = extract(Source("https://example.org/a", (WALLS | PAGES)[name].encode(), "text/html"))
    assert visit.hints.is_sign_in_page == (name in WALLS)
