"""Settings that govern what is extracted from a fetched page. `rebuild` applies changes to stored pages."""

import re
from pathlib import Path
from typing import Annotated, Literal

from indexer.config.section import Section, about
from indexer.errors import InputError
from indexer.model.field_values import FIELD_NAME
from indexer.urls.identity import typed_url
from indexer.urls.scope import matches_any


class Converter(Section, frozen=True):
    """One `[[reading.converters]]` table: a program that prints the text of some type of file."""

    types: Annotated[tuple[str, ...], about("The extensions and media types that it reads.", min_length=1)]
    command: Annotated[
        tuple[str, ...],
        about(
            "The program and its arguments, in which {file}, {type} and {url} are filled in. "
            "Without {file}, the file is standard input.",
            min_length=1,
        ),
    ]
    output: Annotated[
        Literal["text", "html", "htdig"],
        about("What it prints; `htdig` is the records of an ht://Dig external parser."),
    ] = "text"


def published_root(url: str | None) -> str:
    """The URL at which a folder is published, with a final slash; empty if there is none."""
    root = typed_url(url).removesuffix("/") + "/" if url else ""
    if "?" in root:
        raise InputError(f"A folder cannot be published at {url}, which has a query.")
    return root


def _check_folder(path: str, url: str) -> None:
    try:
        published_root(url)
        Path(path).expanduser()
    except InputError as error:
        raise ValueError(str(error).removesuffix(".")) from None
    except RuntimeError:
        raise ValueError(f"{path} begins with the home folder of an unknown user") from None


class Folder(Section, frozen=True):
    """One `[[reading.folders]]` table: a folder that `scavo folder` indexes when it is given no path."""

    path: Annotated[str, about("The folder; a relative path starts at scavo.toml.", min_length=1)]
    url: Annotated[str, about("Where the folder is published, if it is.")] = ""
    public: Annotated[
        bool | None, about("Let everyone find the files. Default: only if there is a `url`.")
    ] = None

    def __post_init__(self) -> None:
        _check_folder(self.path, self.url)

    @property
    def is_public(self) -> bool:
        return bool(self.url) if self.public is None else self.public


class ReadingSettings(Section, frozen=True):
    seconds: Annotated[float, about("Seconds that reading one file may take.", gt=0, le=86_400)] = 60
    memory_mb: Annotated[int, about("Memory that reading one file may take.", ge=200, le=1 << 20)] = 1024
    converters: Annotated[
        tuple[Converter, ...], about("Programs that read more types of file, or replace Scavo's own reader.")
    ] = ()
    folders: Annotated[tuple[Folder, ...], about("Local folders to index.")] = ()
    local_urls: Annotated[
        dict[str, str], about("URLs whose files a crawl reads from a local folder, and those folders.")
    ] = {}  # noqa: RUF012 (msgspec copies it)

    def __post_init__(self) -> None:
        for url, path in self.local_urls.items():
            _check_folder(path, url)


def check_field_name(name: str) -> None:
    if not FIELD_NAME.fullmatch(name):
        raise ValueError(f"A field's name may hold only a to z, digits and _; `{name}` does not fit")


class FieldRule(Section, frozen=True):
    """One `[site.text.fields.NAME]` table: where a page states a value, such as its author."""

    selector: Annotated[str, about("A CSS selector; each element it finds is a value.")] = ""
    attribute: Annotated[str, about("Take this attribute of the elements, not their text.")] = ""
    pattern: Annotated[
        str,
        about(
            "A regular expression, run on what the selector found or else on the page's text. "
            "Its first group, or the whole match, is a value."
        ),
    ] = ""

    def __post_init__(self) -> None:
        if not (self.selector or (self.pattern and not self.attribute)):
            raise ValueError("A field needs a `selector`, or a `pattern` and no `attribute`")
        try:
            re.compile(self.pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"`{self.pattern}` is not a regular expression: {error}") from None


class Selectors(Section, frozen=True):
    """One `[[site.text.selectors]]` table: where some pages have what Scavo would otherwise guess."""

    match: Annotated[
        tuple[str, ...],
        about("Only for URLs that contain one of these, written as for `exclude`. Default: all."),
    ] = ()
    title: Annotated[str, about("A CSS selector for the title.")] = ""
    date: Annotated[str, about("A CSS selector for the date.")] = ""
    image: Annotated[str, about("A CSS selector for the image.")] = ""

    def __post_init__(self) -> None:
        if not (self.title or self.date or self.image):
            raise ValueError("A table of selectors needs a `title`, a `date` or an `image`")


class SiteTextSettings(Section, frozen=True):
    keep: Annotated[str, about("A CSS selector for a page's main text. Default: Scavo finds it.")] = ""
    drop: Annotated[str, about("A CSS selector for parts that are never indexed.")] = ""
    noindex: Annotated[
        tuple[str, ...],
        about(
            "Follow the links of pages whose URLs contain one of these, but do not index them. As `exclude`."
        ),
    ] = ()
    first_bytes: Annotated[
        int, about("Read only this many bytes of an HTML or text file; 0 is all.", ge=0)
    ] = 0
    meta_only: Annotated[bool, about("Index only title, description and keywords.")] = False
    missing_meta: Annotated[
        Literal["text", "links", "skip"],
        about(
            "With `meta_only`: fill in what is missing from the page's text, or from the pages "
            "it links to, or skip a page that has neither description nor keywords."
        ),
    ] = "text"
    fields: Annotated[dict[str, FieldRule], about("Named fields, to be searched as `name:value`.")] = {}  # noqa: RUF012 (msgspec copies it)
    selectors: Annotated[tuple[Selectors, ...], about("Where pages have their title, date and image.")] = ()
    catalogue: Annotated[
        bool | tuple[str, ...],
        about(
            "List files by name, link text, type and size, without downloading them: true for "
            "the archives, images, audio, video and installers that Scavo does not read, or a list of extensions."
        ),
    ] = False
    only_types: Annotated[tuple[str, ...], about("Read only HTML and documents with these extensions.")] = ()
    skip_types: Annotated[tuple[str, ...], about("Never read files with these extensions.")] = ()

    def __post_init__(self) -> None:
        for name in self.fields:
            check_field_name(name)

    def selectors_for(self, url: str) -> dict[str, str]:
        """The selectors for a page's `title`, `date` and `image`: each of the first table that fits and has one."""
        tables = [table for table in self.selectors if not table.match or matches_any(url, table.match)]
        return {
            key: next(filter(None, (getattr(table, key) for table in tables)), "")
            for key in ("title", "date", "image")
        }
