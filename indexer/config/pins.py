"""The `[[pin]]` tables, which put pages first for a query, and the `[[synonym]]` tables of single sites."""

import re
from datetime import date
from typing import Annotated, Literal

from indexer.config.section import Section, about, check_urls
from indexer.urls.subtrees import subtrees_of, typed_page, typed_subtree

MAX_TITLE, MAX_TEXT, _MAX_ADDRESS = 200, 500, 2000
MAX_SYNONYM_LINE = 300
_CONTACT = re.compile(r"mailto:[^\s@<>\"]+@[^\s<>\"]+|tel:\+?[-.()\d]*\d[-.()\d,;=\w]*", re.IGNORECASE)


def is_contact(address: str) -> bool:
    """Whether it is meant as a mail address or a phone number, and not as a page."""
    return address.lower().startswith(("mailto:", "tel:"))


class Pin(Section, frozen=True):
    """One `[[pin]]` table."""

    query: Annotated[str, about("The query, in any letter case.", pattern=r"\w")]
    urls: Annotated[
        tuple[str, ...], about("Indexed pages, in the order to show them. With `title`, one address.")
    ]
    match: Annotated[
        Literal["whole", "words"],
        about('`"whole"`: for this query alone. `"words"`: for any query that has all its words.'),
    ] = "whole"
    since: Annotated[date | None, about("The first day on which it is shown, in UTC.")] = None
    until: Annotated[date | None, about("The last day on which it is shown, in UTC.")] = None
    title: Annotated[
        str,
        about(
            "Shown as the title. The address then need not be indexed, and may be `mailto:` or `tel:`.",
            max_length=MAX_TITLE,
        ),
    ] = ""
    text: Annotated[str, about("Shown in place of the snippet.", max_length=MAX_TEXT)] = ""
    site: Annotated[
        str,
        about(
            "A site or folder that has these pages. They come first only in searches that are limited to it."
        ),
    ] = ""

    def __post_init__(self) -> None:
        if self.since and self.until and self.until < self.since:
            raise ValueError(f"The pin would end on {self.until}, before it begins on {self.since}")
        if (self.title or self.text) and len(self.urls) != 1:
            raise ValueError(
                "A pin with a title or a text takes one address. Make another pin for each other"
            )
        for address in self.urls:
            self._check(address)
        if self.site:
            self._check_site()

    def _check_site(self) -> None:
        check_urls(self.site)
        if self.title or self.text:
            raise ValueError("A pin for one site takes no title and no text")
        for address in self.urls:
            if typed_subtree(self.site) not in subtrees_of(typed_page(address)):
                raise ValueError(f"{address} does not lie in {self.site}")

    def _check(self, address: str) -> None:
        if len(address) > _MAX_ADDRESS:
            raise ValueError(f"An address may have at most {_MAX_ADDRESS:,} characters")
        if not is_contact(address):
            check_urls(address)
        elif not (_CONTACT.fullmatch(address) and address.isprintable()):
            raise ValueError(f"{address!r} is not like mailto:help@example.org or tel:+1-555-0100")
        elif not self.title.strip():
            raise ValueError(f"A pin of {address} needs a title")

    def is_on(self, day: date) -> bool:
        return (self.since or day) <= day <= (self.until or day)


class SiteSynonyms(Section, frozen=True):
    """One `[[synonym]]` table."""

    site: Annotated[str, about("A site or folder. The line finds only its pages, in any search.")]
    words: Annotated[
        str, about("A line as in synonyms.txt, such as `dues => fees`.", max_length=MAX_SYNONYM_LINE)
    ]

    def __post_init__(self) -> None:
        check_urls(self.site)
