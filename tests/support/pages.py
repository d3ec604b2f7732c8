"""Reads the server's pages as a browser without JavaScript would."""

from urllib.parse import urlsplit

from lxml import html
from werkzeug.datastructures import MultiDict

from tests.support.product import ORIGIN

MARKUP = "<img src=x onerror=alert(1)>\"'&amp;</script>"
PASSWORD = "correct horse"


def parsed(response, status=200):
    assert response.status_code == status, response.text
    return html.fromstring(response.text)


def text_of(element, selector="main"):
    return " ".join(" ".join(found.text_content() for found in element.cssselect(selector)).split())


def hits(page):
    """The results' addresses, without their fragments, and without the tests' usual origin."""
    return [
        urlsplit(link.get("href"))._replace(fragment="").geturl().removeprefix(ORIGIN)
        for link in page.cssselect(".hits h2 a")
    ]


def link(page, text):
    return next(found.get("href") for found in page.cssselect("a") if text in found.text_content())


def assert_inert(page):
    assert not page.cssselect("[onerror], img[src=x], script:not([src])")


def press(client, page, label, where="", **typed):
    """Sends the first form that has a button with this label, and this text in a field."""
    for form in page.forms:
        for button in form.cssselect("button"):
            if label in button.text_content() and where in str(form.form_values()):
                pressed = {button.get("name"): button.get("value")} if button.get("name") else {}
                values = MultiDict(form.form_values())
                for name, value in (pressed | typed).items():
                    values.setlist(name, value if isinstance(value, list) else [value])
                return client.post(form.action, data=values, follow_redirects=True)
    raise AssertionError(f"There is no button {label!r} in: {text_of(page)}")


class Admin:
    """A signed-in browser."""

    def __init__(self, client):
        self.client = client

    def see(self, path, status=200, **parameters):
        answer = self.client.get(f"/admin{path}", query_string=parameters or None, follow_redirects=True)
        return parsed(answer, status)

    def press(self, page, label, status=200, **typed):
        return parsed(
            press(self.client, self.see(page) if isinstance(page, str) else page, label, **typed), status
        )
