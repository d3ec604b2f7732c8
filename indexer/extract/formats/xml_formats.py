"""Reads XML, and the packages made of it: OpenDocument and EPUB."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from indexer.errors import UnreadableError
from indexer.extract.dates import parse_date
from indexer.extract.formats.plain import decode, read_converted
from indexer.extract.formats.xml_trees import xml_tree
from indexer.extract.formats.zip_packages import open_package
from indexer.extract.source import ENCRYPTED, Extraction, NoDocumentError, Source, document

_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_PARAGRAPHS = (f"{_TEXT}p", f"{_TEXT}h")
_SPACES = (f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break")
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["']([\w.:-]+)""")
_EMPTY_TAG = re.compile(r"<(title|script|style|textarea)\b[^<>]*/>")
_NO_DOCUMENTS = ("rss", "feed", "RDF", "urlset", "sitemapindex", "svg", "OpenSearchDescription")


def read_xml(source: Source) -> Extraction:
    # Decoded here, since expat knows no encoding of several bytes but UTF-8 and UTF-16.
    declared = _DECLARED_ENCODING.match(source.body)
    root = xml_tree(
        decode(
            source.body, f"{source.content_type}; charset={declared[1].decode() if declared else ''}"
        ).lstrip()
    )
    if (name := root.tag.rpartition("}")[2]) in _NO_DOCUMENTS:
        raise NoDocumentError(f"it is XML for programs (<{name}>), not a document")
    return document("xml", "\n".join(_blocks(root)), title=_first(root, "title"))


def _blocks(element: Element) -> Iterator[str]:
    """An element with text of its own is a paragraph, and what it holds is inline."""
    if (element.text or "").strip() or any((child.tail or "").strip() for child in element):
        yield " ".join("".join(element.itertext()).split())
    else:
        for child in element:
            yield from _blocks(child)


def _first(root: Element, name: str) -> str:
    found = root.find(f".//{{*}}{name}")
    return "" if found is None else "".join(found.itertext())


def read_open_document(source: Source, file_type: str) -> Extraction:
    with open_package(source.body) as package:
        names = package.namelist()
        if "META-INF/manifest.xml" in names and b"encryption-data" in package.read("META-INF/manifest.xml"):
            raise UnreadableError(ENCRYPTED)
        content = xml_tree(package.read("content.xml"))
        metadata = xml_tree(package.read("meta.xml")) if "meta.xml" in names else Element("none")
    for deleted in content.findall(f".//{_TEXT}tracked-changes"):
        deleted.clear()
    titles = content.iterfind(
        ".//{*}frame[@{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}class='title']"
    )
    return document(
        file_type,
        "".join(_spelt_out(content)),
        title=_first(metadata, "title"),
        description=_first(metadata, "description") or _first(metadata, "subject"),
        keywords=", ".join(keyword.text or "" for keyword in metadata.iterfind(".//{*}keyword")),
        headings=["".join(_spelt_out(heading)) for heading in (*titles, *content.iter(f"{_TEXT}h"))],
        date=parse_date(_first(metadata, "date")),
    )


def _spelt_out(element: Element) -> Iterator[str]:
    """Elements outside the text namespace, such as a comment's author, are no part of a word."""
    is_block = element.tag in (*_PARAGRAPHS, f"{_TEXT}note") or not element.tag.startswith(_TEXT)
    edge = "\n" if is_block else " " if element.tag in _SPACES else ""
    yield edge + (element.text or "")
    for child in element:
        yield from _spelt_out(child)
        yield child.tail or ""
    yield edge


def read_epub(source: Source) -> Extraction:
    with open_package(source.body) as package:
        start = (
            xml_tree(package.read("META-INF/container.xml")).findall(".//{*}rootfile")[0].attrib["full-path"]
        )
        book = xml_tree(package.read(start))
        files = {item.get("id"): unquote(item.get("href", "")) for item in book.iterfind(".//{*}item")}
        members = dict.fromkeys(
            posixpath.normpath(posixpath.join(posixpath.dirname(start), files[entry.get("idref")]))
            for entry in book.iterfind(".//{*}itemref")
        )
        if "META-INF/encryption.xml" in package.namelist():  # which may also list fonts alone
            locked = xml_tree(package.read("META-INF/encryption.xml")).iterfind(".//{*}CipherReference")
            if any(unquote(entry.get("URI", "")) in members for entry in locked):
                raise UnreadableError(ENCRYPTED)
        # To an HTML parser, XHTML's `<title/>` would open a title that never ends.
        texts = (_EMPTY_TAG.sub("", decode(package.read(member), "")) for member in members)
        chapters = [read_converted(source, text, "epub").content for text in texts]
    return document(
        "epub",
        "\n".join(passage.text for chapter in chapters for passage in chapter.passages),
        title=_first(book, "title"),
        description=_first(book, "description"),
        keywords=", ".join(subject.text or "" for subject in book.iterfind(".//{*}subject")),
        headings=[heading for chapter in chapters for heading in chapter.headings.split("\n")],
        date=parse_date(_first(book, "date")),
    )
