"""Extracts a site's named fields from a page."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import TYPE_CHECKING

from turbohtml import Document, Element, parse

from indexer.analysis.words import clean
from indexer.config.reading import FieldRule, SiteTextSettings
from indexer.errors import ScavoError
from indexer.extract.source import NO_SNIPPET, one_line
from indexer.model.content import Content

if TYPE_CHECKING:  # an extractor process starts a tenth sooner without it
    from indexer.config.settings import Settings

MAX_VALUES = 100
_MAX_LENGTH = 1000


def selected_fields(document: Document, rules: Mapping[str, FieldRule]) -> tuple[dict[str, str], list[str]]:
    """The fields by name, which results show; and the values that `data-nosnippet` keeps out of them."""
    fields, unquoted = {}, []
    for name, rule in rules.items():
        texts: dict[bool, list[str]] = {False: [], True: []}
        for found in document.select(rule.selector) if rule.selector else ():
            is_unquoted = found.closest(NO_SNIPPET) is not None or found.select_one(NO_SNIPPET) is not None
            texts[is_unquoted].append(clean(_text(found, rule)))
        if values := _values(texts[False], rule):
            fields[name] = values
        unquoted.append(_values(texts[True], rule))
    return fields, unquoted


def _text(element: Element, rule: FieldRule) -> str:
    if rule.attribute or element.tag == "meta":
        return element.attr(rule.attribute or "content") or ""
    # Rendered outside their table, a row's cells would run together.
    cells = element.select("th, td") if element.tag in ("tr", "tbody", "thead", "tfoot") else [element]
    return " ".join(cell.to_text() or cell.text for cell in cells)


def matched_fields(content: Content, rules: Mapping[str, FieldRule]) -> dict[str, str]:
    """The fields of rules without a selector, which suit documents too."""
    text = "\n".join([*(passage.text for passage in content.passages), content.template])
    fields = {name: _values([text], rule) for name, rule in rules.items() if not rule.selector}
    return {name: values for name, values in fields.items() if values}


def _values(texts: Iterable[str], rule: FieldRule) -> str:
    if rule.pattern:
        pattern = re.compile(rule.pattern, re.MULTILINE)
        texts = (found[min(1, pattern.groups)] or "" for text in texts for found in pattern.finditer(text))
    values = filter(None, (one_line(text, _MAX_LENGTH) for text in texts))
    return "\n".join(islice(dict.fromkeys(values), MAX_VALUES))


def check_selectors(settings: "Settings") -> None:
    """Stops a job before a mistyped selector makes every page of its site fail."""
    selectors = [(facet.selector, f"the facet {name}") for name, facet in settings.all_facets.items()]
    selectors += [(css, site.url) for site in settings.site for css in selectors_in(site.text)]
    for selector, owner in selectors:
        if mistake := css_mistake(selector):
            raise ScavoError(f"scavo.toml: `{selector}` for {owner} is not valid CSS: {mistake}")


def selectors_in(rules: SiteTextSettings) -> list[str]:
    own = [rules.keep, rules.drop, *(rule.selector for rule in rules.fields.values())]
    return own + [css for rule in rules.selectors for css in (rule.title, rule.date, rule.image)]


def css_mistake(selector: str) -> str:
    """Why a selector is not valid CSS; empty if it is, or is empty."""
    try:
        parse("").select(selector or "*")
    except ValueError as error:
        return str(error)
    return ""
