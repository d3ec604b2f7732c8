"""Reads the server's pages as a browser without JavaScript would."""

from urllib.parse import urlsplit

from lxml import html

from tests.product import ORIGIN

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
