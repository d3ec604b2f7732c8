"""The documents that programs push: what one may hold, and how it becomes a source for the extractors."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import Annotated, ClassVar, TypeAlias

from msgspec import Meta, Struct

from indexer.analysis.words import clean
from indexer.config.settings import Settings
from indexer.errors import InputError
from indexer.extract.metadata import declared_language, is_plausible, parse_date
from indexer.extract.source import MAX_DESCRIPTION, MAX_KEYWORDS, MAX_LINE, Source, one_line
from indexer.extract.stated import HTML, TEXT
from indexer.model.facts import Facts
from indexer.model.field_values import FIELD_NAME
from indexer.model.stated import Stated
from indexer.schema import KINDS
from indexer.urls import api_patterns
from indexer.urls.identity import MAX_URL_LENGTH, absolute
from indexer.urls.routes import route_of
from indexer.urls.subtrees import typed_page

MAX_FIELDS, MAX_VALUES, MAX_VALUE_LENGTH = 100, 100, 1000
IMPLAUSIBLE_DATE = (
    "`date` must be the day on which it was published, so not in the future; for an event, give `starts`"
)
ENDS_TOO_EARLY = "`ends` needs a `starts` that is no later"
_WEB_ADDRESS = re.compile(r"https?://[^\x00-\x1f\x7f\\]+", re.IGNORECASE)

WebAddress: TypeAlias = Annotated[
    str,
    Meta(examples=["https://example.org/fees"], extra_json_schema={"pattern": api_patterns.WEB_ADDRESS}),
]
"""Each `extra_json_schema` is for the API's description. The functions below do the checking, and name the cause."""
DocumentAddress: TypeAlias = Annotated[
    str,
    Meta(
        examples=["https://example.org/notice"], extra_json_schema={"pattern": api_patterns.DOCUMENT_ADDRESS}
    ),
]
WebAddressOrBlank: TypeAlias = Annotated[
    str, Meta(extra_json_schema={"pattern": f"^$|{api_patterns.WEB_ADDRESS}"})
]
_Language: TypeAlias = Annotated[
    str, Meta(extra_json_schema={"pattern": r"^$|^\s*[A-Za-z]{2,3}([^A-Za-z]|$)"})
]
_Kind: TypeAlias = Annotated[str, Meta(extra_json_schema={"enum": [*KINDS, ""]})]
_DAY = (
    "[1-8][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
    "|([1-8][0-9](0[48]|[2468][048]|[13579][26])|([2468][048]|[1357][26])00)-02-29"
)
_CLOCK = "([01][0-9]|2[0-3]):[0-5][0-9]"
_MOMENT = rf"^$|^({_DAY})([T ]{_CLOCK}(:[0-5][0-9](\.[0-9]+)?)?(Z|[+-]{_CLOCK})?)?$"
_Moment: TypeAlias = Annotated[str, Meta(extra_json_schema={"pattern": _MOMENT})]
_FIELD_NAMES = {"propertyNames": {"pattern": f"^{FIELD_NAME.pattern}$"}}
Value: TypeAlias = Annotated[str, Meta(max_length=MAX_VALUE_LENGTH)] | int | float | bool | None
Values: TypeAlias = Annotated[list[Value], Meta(max_length=MAX_VALUES)]
_TEXT, _SOME_TEXT = {"type": "string"}, {"type": "string", "pattern": r"\S"}
_NULL, _EMPTY = {"type": "null"}, {"enum": [None, ""]}


def _shape(*required: str, **properties: object) -> dict[str, object]:
    return {"required": list(required), "properties": properties}


_BODIES = [
    _shape("text", text=_SOME_TEXT, html=_NULL),
    _shape("html", html=_SOME_TEXT, text=_NULL),
    _shape("title", "text", title=_SOME_TEXT, text=_TEXT, html=_NULL),
    _shape("title", "html", title=_SOME_TEXT, html=_TEXT, text=_NULL),
]
_EVENT_OR_NOT = [
    _shape(starts=_EMPTY, ends=_EMPTY),
    _shape("starts", starts=_SOME_TEXT, kind={"enum": [None, "", "event"]}),
]


class PushedDocument(Struct, frozen=True, forbid_unknown_fields=True):
    """A document with either `text` or `html`. An unknown key is refused: it may be a mistyped `private`."""

    extra_json_schema: ClassVar = {"allOf": [{"anyOf": _BODIES}, {"anyOf": _EVENT_OR_NOT}]}

    url: Annotated[DocumentAddress, Meta(description="Its http or https address, which results link to.")]
    title: Annotated[str | None, Meta(description=f"Cut to {MAX_LINE} characters.")] = None
    text: Annotated[str | None, Meta(description="Plain text, one paragraph a line.")] = None
    html: Annotated[str | None, Meta(description="A whole page, or only its main part.")] = None
    description: str | None = None
    keywords: str | list[str] | None = None
    language: Annotated[_Language | None, Meta(description="Such as `it` or `pt-BR`.")] = None
    date: Annotated[
        _Moment | None, Meta(description="When it was published, in ISO 8601. Not in the future.")
    ] = None
    expires: Annotated[_Moment | None, Meta(description="When it stops being found, in ISO 8601.")] = None
    kind: _Kind | None = None
    author: str | None = None
    image: Annotated[WebAddressOrBlank | None, Meta(description="An http or https address.")] = None
    starts: Annotated[_Moment | None, Meta(description="When an event begins, in ISO 8601.")] = None
    ends: Annotated[
        _Moment | None, Meta(description="When an event ends, in ISO 8601. Not before `starts`.")
    ] = None
    fields: (
        Annotated[dict[str, Value | Values], Meta(max_length=MAX_FIELDS, extra_json_schema=_FIELD_NAMES)]
        | None
    ) = None
    private: Annotated[bool, Meta(description="Only those who see private pages find it.")] = False


def web_address(given: str) -> str:
    """An address that a program gave, as it is stored. Unlike a person, a program must spell it out."""
    if len(given) > MAX_URL_LENGTH:
        raise InputError(f"the address is longer than {MAX_URL_LENGTH:,} characters")
    if not _WEB_ADDRESS.fullmatch(given.strip()):
        raise InputError(
            "the address must begin with http:// or https://, and hold no \\ or control character"
        )
    return typed_page(given.strip())


def document_address(given: str) -> str:
    """As `web_address`. A fragment is refused rather than dropped, or two documents would silently become one."""
    if given.partition("#")[2] and not route_of(given):
        raise InputError("the address may have a #fragment only if that is a route, such as #/item/7")
    return web_address(given)


def source_of(document: PushedDocument, settings: Settings) -> Source:
    """Raises `InputError` with the cause if the document cannot be taken."""
    url = document_address(document.url)
    if (document.text is None) == (document.html is None):
        raise InputError("give either `text` or `html`")
    body, stated = (document.html or document.text or "").encode(), _stated(document)
    if len(body) > settings.crawl.max_size_mb * 2**20:
        raise InputError(f"it is larger than {settings.crawl.max_size_mb:g} MB (crawl.max_size_mb)")
    if not (stated.title or body.strip()):
        raise InputError("it has neither a title nor any text")
    content_type = TEXT if document.html is None else HTML
    return Source(
        url, body, content_type, settings.site_of(url).text, private=document.private, stated=stated
    )


def _stated(document: PushedDocument) -> Stated:
    language = declared_language(document.language)
    if document.language and not language:
        raise InputError("`language` must be a code such as it or pt-BR")
    published, expires = _moment("date", document.date), _moment("expires", document.expires)
    if (moment := parse_date(published)) and not is_plausible(moment):
        raise InputError(IMPLAUSIBLE_DATE)
    keywords = ", ".join(document.keywords) if isinstance(document.keywords, list) else document.keywords
    return Stated(
        title=_line(document.title),
        description=_line(document.description, MAX_DESCRIPTION),
        keywords=_line(keywords, MAX_KEYWORDS),
        language=language,
        date=published,
        expires_at=end.timestamp() if (end := parse_date(expires)) else None,
        facts=_facts(document),
        fields=_fields(document.fields or {}),
    )


def _facts(document: PushedDocument) -> Facts:
    starts, ends = _moment("starts", document.starts), _moment("ends", document.ends)
    kind = (document.kind or ("event" if starts else "")).lower()
    if kind and kind not in KINDS:
        raise InputError(f"`kind` must be one of {', '.join(KINDS)}")
    if starts and kind != "event":
        raise InputError("`starts` is only for the kind event")
    if ends and not starts:
        raise InputError("`ends` needs a `starts`")
    if ends and ends[:10] < starts[:10]:
        raise InputError(ENDS_TOO_EARLY)
    image = absolute(document.image, None) if document.image else ""
    if image is None:
        raise InputError("`image` must be an address that begins with http:// or https://")
    return Facts(kind, _line(document.author), image, starts, ends)


def _moment(name: str, text: str | None) -> str:
    """A day, or a day with its time, as ISO 8601 spells it in full. Empty if none is given."""
    if not text:
        return ""
    try:
        moment = (datetime if len(text) > len("2020-01-01") else date).fromisoformat(text)
    except ValueError:
        moment = datetime.min.replace(tzinfo=UTC)
    if not 1000 <= moment.year <= 9000:
        raise InputError(f"`{name}` must be a date such as 2026-09-15 or 2026-09-15T19:00:00+02:00")
    return moment.isoformat()


def _fields(given: dict[str, Value | Values]) -> dict[str, str]:
    fields = {}
    for name, values in given.items():
        if not FIELD_NAME.fullmatch(name):
            raise InputError(f"the field {name[:80]!r} needs a name of a to z, digits and _, up to 100 long")
        if lines := _lines(values if isinstance(values, list) else [values]):
            fields[name] = lines
    return fields


def _lines(values: Iterable[Value]) -> str:
    texts = (
        str(each).lower() if isinstance(each, bool) else str(each) for each in values if each is not None
    )
    return "\n".join(dict.fromkeys(filter(None, (_line(text, MAX_VALUE_LENGTH) for text in texts))))


def _line(text: str | None, limit: int = MAX_LINE) -> str:
    return one_line(clean(text), limit) if text else ""
