"""What a page states about itself for machines: its kind, author, image and dates."""

from datetime import date

from msgspec import Struct


class Facts(Struct, frozen=True, omit_defaults=True):
    kind: str = ""
    """One of `indexer.schema.KINDS`, or empty."""
    author: str = ""
    image: str = ""
    """An http or https URL. That of a local file may be a `file:` URL."""
    starts: str = ""
    ends: str = ""
    """Of an event, in ISO 8601: a day, perhaps with the local time and its zone."""
    details: dict[str, str] = {}
    """What matters about this kind of page, such as a person's `phone`."""

    @property
    def words(self) -> str:
        """Those that should find the page, though its text may lack them."""
        return "\n".join(filter(None, [self.author, *self.details.values()]))

    @property
    def first_day(self) -> date | None:
        return date.fromisoformat(self.starts[:10]) if self.starts else None

    @property
    def last_day(self) -> date | None:
        return date.fromisoformat(max(self.starts, self.ends)[:10]) if self.starts else None
