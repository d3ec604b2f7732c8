"""Reads a page of a few words that sends its visitor on, or tells them to sign in, with no form or redirect."""

import re

from scrapy.http import Response
from turbohtml import parse

from crawler.fetch.errors import header
from indexer.urls.identity import resolve

_READ_BYTES = 200_000
_SETS_LOCATION = re.compile(
    r"""\blocation(?:(?:\.href|\.pathname)?\s*=(?!=)|\.(?:replace|assign)\s*\()[\w\s.+]{0,60}["'`]([^"'`$]+)"""
)
_REFRESH_URL = re.compile(r"""[;,]\s*(?:url\s*=\s*)?["']?([^"'\s]+)""", re.IGNORECASE)
_DEMAND = re.compile(
    r"\b(?:please|must|need to|have to) (?:be )?(?:log(?:ged)?|sign(?:ed)?)[ -]?in\b"
    r"|\b(?:log|sign)[ -]?in (?:is )?required|\b(?:log|sign)[ -]?in (?:or \w+ )?to (?:see|view|read|access|continue)"
    r"|\b(?:members|subscribers)[ -]only\b"
    r"|\b(?:only (?:\w+ )?(?:for|to)|restricted to) (?:\w+ )?(?:members|subscribers)"
    r"|melden sie sich (?:bitte )?an\b|nur für mitglieder|connectez-vous|réservée? aux (?:membres|abonnés)"
    r"|accedi per|riservat[oa] (?:ai soci|agli (?:iscritti|abbonati))|inici[ae] sesión para",
    re.IGNORECASE,
)
"""The word "login" alone is no demand: a maintenance page may link to its admin's, or say that it is down."""


def demands_sign_in(text: str) -> bool:
    return _DEMAND.search(" ".join(text.split())) is not None


def onward_address(response: Response) -> str | None:
    """Where a browser would go by itself: by a `Refresh` header, a meta refresh that waits, or a script."""
    document = parse(response.body[:_READ_BYTES], detect_encoding=True, positions=False)
    scripts = [script.text for script in document.iter_elements("script")]
    scripts += [body.attr("onload") or "" for body in document.iter_elements("body")]
    targets = [
        *_REFRESH_URL.findall(header(response, "Refresh") or ""),
        *(document.meta_refresh(response.url) or ())[1:],
        *_SETS_LOCATION.findall("\n".join(scripts).replace("\\/", "/")),
    ]
    addresses = (resolve(target, response.url) for target in targets)
    return next((address for address in addresses if address and address != response.url), None)
