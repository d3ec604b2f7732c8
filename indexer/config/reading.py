"""Settings that govern what is taken from a fetched page. `rebuild` applies changes to stored pages."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from indexer.config.section import Section


class Converter(Section, frozen=True):
    """One `[[reading.converters]]` table: a program that prints the text of some type of file."""

    types: Annotated[
        tuple[str, ...], Meta(min_length=1, description="The extensions and media types that it reads.")
    ]
    command: Annotated[
        tuple[str, ...],
        Meta(
            min_length=1,
            description="The program and its arguments, in which {file}, {type} and {url} are filled in. "
            "Without {file}, the file is standard input.",
        ),
    ]
    output: Annotated[
        Literal["text", "html", "htdig"],
        Meta(description="What it prints; `htdig` is the records of an ht://Dig external parser."),
    ] = "text"


class Folder(Section, frozen=True):
    """One `[[reading.folders]]` table: a folder that `scavo folder` indexes when it is given no path."""

    path: Annotated[str, Meta(min_length=1, description="The folder; a relative path starts at scavo.toml.")]
    url: Annotated[str, Meta(description="Where the folder is published, if it is.")] = ""
    public: Annotated[bool, Meta(description="Without `url`: let everyone find and open the files.")] = False


class ReadingSettings(Section, frozen=True):
    seconds: Annotated[float, Meta(gt=0, le=86_400, description="Time that reading one file may take.")] = 60
    memory_mb: Annotated[
        int, Meta(ge=200, le=1 << 20, description="Memory that reading one file may take.")
    ] = 1024
    converters: Annotated[
        tuple[Converter, ...], Meta(description="Programs that read further types, or replace a reader.")
    ] = ()
    folders: Annotated[tuple[Folder, ...], Meta(description="Local folders to index.")] = ()
    local_urls: Annotated[
        dict[str, str], Meta(description="For a URL, the folder from which a crawl takes the files under it.")
    ] = {}  # noqa: RUF012 (msgspec copies it)


class FieldRule(Section, frozen=True):
    """One `[site.text.fields.NAME]` table: where a page states a value, such as its author."""

    selector: Annotated[str, Meta(description="A CSS selector; each element it finds is a value.")] = ""
    attribute: Annotated[str, Meta(description="Take this attribute of the elements, not their text.")] = ""
    pattern: Annotated[
        str,
        Meta(
            description="A regular expression, run on what the selector found or else on the page's text. "
            "Its first group, or the whole match, is a value."
        ),
    ] = ""

    def __post_init__(self) -> None:
        if not (self.selector or (self.pattern and not self.attribute)):
            raise ValueError("A field needs a `selector`, or a `pattern` and no `attribute`")
        try:
            re.compile(self.pattern)
        except re.error as error:
            raise ValueError(f"`{self.pattern}` is not a regular expression: {error}") from None


class SiteTextSettings(Section, frozen=True):
    keep: Annotated[
        str, Meta(description="A CSS selector for a page's own text, in place of Scavo's judgement.")
    ] = ""
    drop: Annotated[str, Meta(description="A CSS selector for parts that are never indexed.")] = ""
    first_bytes: Annotated[
        int, Meta(ge=0, description="Read only so many bytes of an HTML or text file; 0 is all.")
    ] = 0
    meta_only: Annotated[bool, Meta(description="Index only title, description and keywords.")] = False
    missing_meta: Annotated[
        Literal["text", "links", "skip"],
        Meta(
            description="With `meta_only`: fill in what is missing from the page's text, or from the pages "
            "it links to, or skip a page that has neither description nor keywords."
        ),
    ] = "text"
    fields: Annotated[
        dict[str, FieldRule], Meta(description="Named fields, to be searched as `name:value`.")
    ] = {}  # noqa: RUF012 (msgspec copies it)
    catalogue: Annotated[
        bool | tuple[str, ...],
        Meta(
            description="List files by name, link text, type and size, without downloading them: true for "
            "archives, images, audio, video and installers, or a list of extensions."
        ),
    ] = False
    only_types: Annotated[
        tuple[str, ...], Meta(description="Read no documents but those with these extensions, and HTML.")
    ] = ()
    skip_types: Annotated[tuple[str, ...], Meta(description="Never read files with these extensions.")] = ()

    def __post_init__(self) -> None:
        for name in self.fields:
            if not re.fullmatch("[a-z][a-z0-9_]*", name):
                raise ValueError(f"A field's name takes a to z, digits and _, which `{name}` does not")
