"""Finds the links of a Word, Excel or PowerPoint file."""

import re
from collections.abc import Iterable, Iterator
from html import unescape
from itertools import groupby
from typing import Any

from msgspec import json

from indexer.extract.formats.zip_packages import open_package

_LINKED = re.compile(rb'"hyperlink": ?"')
_RELATIONSHIPS = re.compile(
    r"(?:xl/(?:worksheets|drawings)|ppt/slides)/_rels/[^/]+\.rels|word/_rels/document\.xml\.rels"
)
_HYPERLINK = re.compile(r'<Relationship\s[^<>]*/hyperlink"[^<>]*>')
_TARGET = re.compile(r'\sTarget="([^"]*)"')


def links_in_text(blocks: Iterable[bytes]) -> Iterator[tuple[str, str]]:
    """The addresses and texts of the links in blocks of office_oxide's tree, given as JSON."""
    for block in filter(_LINKED.search, blocks):
        yield from _links(json.decode(block))


def _links(node: Any) -> Iterator[tuple[str, str]]:
    if isinstance(node, dict):
        for child in node.values():
            yield from _links(child)
    elif isinstance(node, list):
        # A change of font inside a link cuts it into several runs.
        for address, runs in groupby(node, lambda run: isinstance(run, dict) and run.get("hyperlink")):
            if address and isinstance(address, str):
                yield address, "".join(run.get("text") or "" for run in runs)
            else:
                for run in runs:
                    yield from _links(run)


def links_on_objects(body: bytes) -> Iterator[tuple[str, str]]:
    """The links on cells, shapes and pictures, which the tree may lack. They have no text."""
    if body.startswith(b"PK"):
        with open_package(body) as package:
            for name in filter(_RELATIONSHIPS.fullmatch, package.namelist()):
                for tag in _HYPERLINK.findall(package.read(name).decode(errors="replace")):
                    yield from ((unescape(address), "") for address in _TARGET.findall(tag))
