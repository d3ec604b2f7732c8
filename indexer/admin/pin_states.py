"""Says of each pin whether it is shown, and why not."""

from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import json
from xxhash import xxh3_64_hexdigest

from indexer.config.pins import Pin
from indexer.config.settings import Settings
from indexer.engines.protocol import Index
from indexer.query.pins import pin_label
from indexer.search.promotions import may_be_link

NOT_INDEXED, PRIVATE, LINK = "not indexed", "private", "link"


class PinState(NamedTuple):
    pin: Pin
    states: dict[str, str]
    """For each address, one of the three above; empty for a public page."""

    @property
    def key(self) -> str:
        return pin_key(self.pin)

    @property
    def period(self) -> str:
        days = (("from", self.pin.since), ("until", self.pin.until))
        return " ".join(f"{word} {day}" for word, day in days if day)

    @property
    def timing(self) -> str:
        """Empty on the days on which it is shown."""
        today = datetime.now(UTC).date()
        if self.pin.is_on(today):
            return ""
        return "not yet" if self.pin.since and today < self.pin.since else "over"

    def __str__(self) -> str:
        pin = self.pin
        notes = [
            "any query with these words" if pin.match == "words" else "",
            f"first only in searches of {pin.site}" if pin.site else "",
            f"“{pin.title}”" if pin.title else "",
            f"{self.period}: {self.timing}" if self.timing else self.period,
        ]
        said = "; ".join(filter(None, notes))
        return f"{pin.query}: {' '.join(pin.urls)}" + (f"  ({said})" if said else "")


def pin_key(pin: Pin) -> str:
    """Names a pin by what it says, so that a form which was opened before another edit changes no other pin."""
    return xxh3_64_hexdigest(json.encode(pin))


def pin_states(settings: Settings, index: Index) -> list[PinState]:
    labels = {pin_label(url) for pin in settings.pin for url in pin.urls}
    public, indexed = index.held(labels, private=False), index.held(labels, private=True)

    def state(pin: Pin, url: str) -> str:
        if pin_label(url) in indexed:
            return "" if pin_label(url) in public else PRIVATE
        if not (pin.title.strip() and may_be_link(settings, url, private=True)):
            return NOT_INDEXED
        return LINK if may_be_link(settings, url, private=False) else PRIVATE

    return [PinState(pin, {url: state(pin, url) for url in pin.urls}) for pin in settings.pin]
