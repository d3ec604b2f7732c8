"""What a search answers. As JSON, this is the API's answer, and `/openapi.json` has these docstrings."""

from msgspec import Struct

Span = tuple[int, int]
"""The first character of a stretch of text, and the one after its last."""


class ScorePart(Struct, frozen=True):
    name: str
    score: float
    fields: dict[str, float] = {}
    """For a word: its score, shared out among the fields that it was found in."""


class Section(Struct, frozen=True):
    """A part of a long page, by its heading."""

    title: str
    link: str


class Passage(Struct, frozen=True, omit_defaults=True):
    """Whole sentences or paragraphs of a page, as plain text."""

    text: str
    link: str
    """It opens the page at this passage."""
    heading: str = ""
    """The heading that it stands under."""
    offset: int = 0
    """Where it begins in the page's text, as `/api/page` counts."""


class Quote(Struct, frozen=True):
    """The passage that answers a question, and the page that it is from."""

    text: str
    highlights: list[Span]
    title: str
    url: str
    link: str


class Hit(Struct, frozen=True, omit_defaults=True):
    url: str
    title: str
    snippet: str
    """Plain text of at most 320 characters."""
    highlights: list[Span]
    """The start and the stop of each match in the snippet, in Unicode code points."""
    title_highlights: list[Span]
    score: float
    """Comparable within one answer only."""
    link: str
    """The URL with a fragment that opens it at the snippet."""
    type: str
    language: str | None
    date: str | None
    size: int
    fields: dict[str, str]
    """What the site's rules pull from the page, by name; several values are one a line."""
    similar: int
    """Near-duplicate matches that are collapsed into this one."""
    translations: int = 0
    """Matches that are this page in other languages, and are collapsed into it."""
    pinned: bool = False
    kind: str = ""
    author: str = ""
    image: str = ""
    starts: str = ""
    ends: str = ""
    details: dict[str, str] = {}
    """What matters about this kind of page, such as a person's `phone`."""
    thumbnail: str = ""
    """Where Scavo serves a small copy of `image`: a path below its root."""
    lacks: list[str] = []
    """In mode `best`, the query's words that the page does not have, common ones aside."""
    explanation: list[ScorePart] | None = None
    sections: list[Section] = []
    """If the request asks for `sections`: those of a long page that the query names, the best first."""
    site: str = ""
    """The name of its site."""
    passages: list[Passage] = []
    """If the request asks for `passages`: those that answer the query, the best first."""


class Results(Struct, frozen=True, omit_defaults=True):
    total: int
    suggestion: str | None
    hits: list[Hit]
    page: int
    per_page: int
    folded: int
    """Matches that `total` leaves out because they are near-duplicates of others."""
    translations: int = 0
    """Those that it leaves out because they are translations of others."""
    corrected: bool = False
    """These are the results of `suggestion`, and not of what was typed."""
    facets: dict[str, dict[str, int]] | None = None
    """By parameter and value: the total with that value in the place of the parameter's own. The tabs are
    `collection`, in their order. `site` counts subdomains too, as its parameter does, so a page shows `host`."""
    closest: list[Hit] | None = None
    answer: Quote | None = None
    """If the request asks for an `answer`, and one passage clearly gives it."""
    labels: dict[str, dict[str, str]] = {}
    """With facets: what to call the values of `collection`, `site` and `host` that are counted or chosen."""
    names: dict[str, str] = {}
    """With facets: the headings of the named fields that are counted or filtered by, by parameter."""
    total_in_all: int | None = None
    """With facets: the total of the tab "All", which has no `collection`; None if that leaves nothing to ask."""
    listing: bool = False
    """There are no words, and these are the pages that pass the filters."""
    without: dict[str, int] = {}
    """With facets or `closest`, if nothing is found: each filter whose dropping finds something, and how much."""


class RankExplanation(Struct, frozen=True):
    """Where one page stands among a query's results, and why."""

    total: int
    lacks: list[str]
    """The query's words that the page does not have, common ones aside; none if a strict part rules it out."""
    rank: int | None = None
    """From 1; None if the page does not match."""
    hit: Hit | None = None
    """The result at that rank, with its score in parts."""
    folded: bool = False
    """That result is a near-duplicate or a translation of this page, which stands for both."""
    correction: str | None = None
    """What was searched in place of the query."""
    similarity: float | None = None
    """Of its nearest passage, if the search went by meaning too."""
