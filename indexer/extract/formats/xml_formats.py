"""Extracts XML, and the packages made of it: OpenDocument and EPUB."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, fromstring

from msgspec.structs import replace

from indexer.errors import UnreadableError
from indexer.extract.formats.document_links import document_links
from indexer.extract.formats.plain import decode, extract_converted
from indexer.extract.formats.zip_packages import open_package
from indexer.extract.metadata import parse_date
from indexer.extract.source import ENCRYPTED, Extraction, NoDocumentError, Source, document

MAX_NESTING = 256
MAX_NAMESPACE = 1000
# The tree spells the namespace out in the name of each element.
_LONG_NAMESPACE = re.compile(
    rb"""xmlns[\w:.-]{0,100}\s{0,9}=\s{0,9}(["'])(?:(?!\1).){%d}""" % (MAX_NAMESPACE + 1), re.DOTALL
)
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_PARAGRAPHS = (f"{_TEXT}p", f"{_TEXT}h")
_SPACES = {f"{_TEXT}{name}": " " for name in ("s", "tab", "line-break")}
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["']([\w.:-]+)""")
_EMPTY_TAG = re.compile(r"<(title|script|style|textarea)\b[^<>]*/>")
_NO_DOCUMENTS = ("rss", "feed", "RDF", "urlset", "sitemapindex", "svg", "OpenSearchDescription")


def _parse(xml: str | bytes) -> Element:
    """Parses XML within limits. Expat loads no external entity, and limits how far internal ones expand."""
    if _LONG_NAMESPACE.search(xml.encode() if isinstance(xml, str) else xml):
        raise UnreadableError(f"it has an XML namespace of more than {MAX_NAMESPACE:,} characters")
    try:
        root = fromstring(xml)
    except ParseError as error:
        if "amplification" in str(error):
            raise UnreadableError("its XML entities expand to many times its size") from None
        raise
    level = [root]
    for _ in range(MAX_NESTING):
        if not (level := [child for element in level for child in element]):
            return root
    raise UnreadableError(f"its elements are nested more than {MAX_NESTING} deep")


def extract_xml(source: Source, file_type: str) -> Extraction:
    # Decoded here, since expat knows no encoding of several bytes but UTF-8 and UTF-16.
    declared = _DECLARED_ENCODING.match(source.body)
    charset = declared[1].decode() if declared else ""
    root = _parse(decode(source.body, f"{source.content_type}; charset={charset}").lstrip())
    if (name := root.tag.rpartition("}")[2]) in _NO_DOCUMENTS:
        raise NoDocumentError(f"it is XML for programs (<{name}>), not a document")
    return document(file_type, "\n".join(_blocks(root)), title=_first(root, "title"))


def _blocks(element: Element) -> Iterator[str]:
    """Yields paragraphs. An element with text of its own is one, and its children are inline."""
    if (element.text or "").strip() or any((child.tail or "").strip() for child in element):
        yield " ".join("".join(element.itertext()).split())
    else:
        for child in element:
            yield from _blocks(child)


def _first(root: Element, name: str) -> str:
    found = root.find(f".//{{*}}{name}")
    return "" if found is None else "".join(found.itertext())


def extract_open_document(source: Source, file_type: str) -> Extraction:
    with open_package(source.body) as package:
        names = package.namelist()
        if "META-INF/manifest.xml" in names and b"encryption-data" in package.read("META-INF/manifest.xml"):
            raise UnreadableError(ENCRYPTED)
        content = _parse(package.read("content.xml"))
        metadata = _parse(package.read("meta.xml")) if "meta.xml" in names else Element("none")
    for name in ("tracked-changes", "annotation", "annotation-end"):
        for review in content.findall(f".//{{*}}{name}"):
            # A formula's annotation is its source, and no comment.
            if "MathML" not in review.tag:
                review.tag, review.text, review[:] = f"{_TEXT}span", "", []
    titles = content.iterfind(
        ".//{*}frame[@{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}class='title']"
    )
    return document(
        file_type,
        "".join(_text_pieces(content)),
        title=_first(metadata, "title"),
        description=_first(metadata, "description") or _first(metadata, "subject"),
        keywords=", ".join(keyword.text or "" for keyword in metadata.iterfind(".//{*}keyword")),
        headings=["".join(_text_pieces(heading)) for heading in (*titles, *content.iter(f"{_TEXT}h"))],
        date=parse_date(_first(metadata, "date")),
        links=document_links(source.url, _links(content)),
    )


def _links(content: Element) -> Iterator[tuple[str, str]]:
    """A relative address starts inside the package, as if that were a folder."""
    for link in content.iterfind(".//{*}a"):
        address = link.get("{http://www.w3.org/1999/xlink}href", "")
        yield address.removeprefix("../"), "".join(_text_pieces(link))


def _text_pieces(element: Element) -> Iterator[str]:
    """Yields an element's text. Elements outside the text namespace, such as a frame, end a word."""
    is_block = element.tag in (*_PARAGRAPHS, f"{_TEXT}note") or not element.tag.startswith(_TEXT)
    edge = "\n" if is_block else _SPACES.get(element.tag, "")
    yield edge + (element.text or "")
    for child in element:
        yield from _text_pieces(child)
        yield child.tail or ""
    yield edge


def extract_epub(source: Source, file_type: str) -> Extraction:
    with open_package(source.body) as package:
        container = _parse(package.read("META-INF/container.xml"))
        start = container.findall(".//{*}rootfile")[0].attrib["full-path"]
        book = _parse(package.read(start))
        files = {item.get("id"): unquote(item.get("href", "")) for item in book.iterfind(".//{*}item")}
        members = dict.fromkeys(
            posixpath.normpath(posixpath.join(posixpath.dirname(start), files[entry.get("idref")]))
            for entry in book.iterfind(".//{*}itemref")
        )
        if "META-INF/encryption.xml" in package.namelist():  # which may also list fonts alone
            encrypted = _parse(package.read("META-INF/encryption.xml")).iterfind(".//{*}CipherReference")
            if any(unquote(entry.get("URI", "")) in members for entry in encrypted):
                raise UnreadableError(ENCRYPTED)
        # To an HTML parser, XHTML's `<title/>` would open a title that never ends.
        texts = (_EMPTY_TAG.sub("", decode(package.read(member), "")) for member in members)
        chapters = [extract_converted(source, text, file_type).content for text in texts]
    extraction = document(
        file_type,
        "\n".join(passage.text for chapter in chapters for passage in chapter.passages),
        title=_first(book, "title"),
        description=_first(book, "description"),
        keywords=", ".join(subject.text or "" for subject in book.iterfind(".//{*}subject")),
        headings=[heading for chapter in chapters for heading in chapter.headings.split("\n")],
        date=parse_date(_first(book, "date")),
    )
    content = replace(
        extraction.content,
        alt="\n".join(chapter.alt for chapter in chapters if chapter.alt),
        template="\n".join(chapter.template for chapter in chapters if chapter.template),
        unquoted="\n".join(chapter.unquoted for chapter in chapters if chapter.unquoted),
    )
    return replace(extraction, content=content)
