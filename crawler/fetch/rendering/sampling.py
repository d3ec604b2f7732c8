"""Learns, while a crawl runs, which pages are worth rendering.

Pages of one origin that have the same `Hints.script_group` are taken to behave alike.
"""

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from indexer.model.similarity import PageText, is_shell
from indexer.model.visit import Visit
from indexer.urls.identity import origin_of

MAX_SAMPLES = 20
"""Of one origin, that add nothing. Shells and groups that have gained are rendered all the same."""
_SAMPLED_LATER = (16, 256, 4096)
"""Which pages of a group are tried, although its first gained nothing."""
MAX_SAMPLE_BYTES = 1 << 20
"""A larger page is slow to render, and has plenty of its own."""
_MAX_FAILURES = 3
_MISSES_A_GAIN = 5
_FEW_WORDS, _MANY_WORDS = 3, 20
_MAX_REMEMBERED = 5000
Gain = frozenset[str | int]
"""Words, and the ids of links."""


def gain_of(plain: Visit, rendered: Visit) -> Gain:
    """What scripts added to a page. A few words, such as a button's, do not count, nor does a page that they broke."""
    before, after = (PageText.of(each.copy.content if each.copy else b"").words for each in (plain, rendered))
    is_empty = is_shell(plain)
    if 2 * len(after) < len(before) and not is_empty:
        return frozenset()
    words = after - before
    enough = 1 if is_empty else min(max(len(before) // 10, _FEW_WORDS), _MANY_WORDS)
    known, site = {link.id for link in plain.links}, origin_of(plain.url) + "/"
    links = {link.id for link in rendered.links if link.id not in known and link.url.startswith(site)}
    return frozenset((*(words if len(words) >= enough else ()), *links))


@dataclass
class Group:
    origin: str
    is_of_shells: bool
    pages: int = 0
    gains: int = 0
    misses: int = 0
    gained: set[str | int] = field(default_factory=set)
    has_asked_for_a_body: bool = False
    failures: int = 0
    first_sample: asyncio.Event | None = None
    """While it is being taken."""

    @property
    def is_known(self) -> bool:
        return self.gains > 0 or self.misses > self.failures or self.failures >= _MAX_FAILURES

    @property
    def is_worth_it(self) -> bool:
        return self.misses < _MISSES_A_GAIN * (self.gains + self.is_of_shells)


class Sampler:
    def __init__(self) -> None:
        self._groups: defaultdict[str, dict[tuple[int, bool], Group]] = defaultdict(dict)
        self._samples: Counter[str] = Counter()

    def group(self, url: str, script_group: int, is_of_shells: bool) -> Group:
        origin = origin_of(url)
        groups, key = self._groups[origin], (script_group, is_of_shells)
        if key not in groups and len(groups) >= _MAX_REMEMBERED:
            key = 0, is_of_shells
        return groups.get(key) or groups.setdefault(key, Group(origin, is_of_shells))

    def wants_body(self, group: Group) -> bool:
        """Whether a stored page should be downloaded even if it has not changed: to be rendered, or as a sample."""
        is_first = not (group.pages or group.has_asked_for_a_body)
        group.has_asked_for_a_body = True
        return group.is_worth_it or (is_first and self._samples[group.origin] < MAX_SAMPLES)

    async def chooses(self, group: Group, size: int) -> bool:
        """Whether to render the group's next page. If so, `note` must follow: other pages wait for the first."""
        group.pages += 1
        number = group.pages
        while group.first_sample:
            await group.first_sample.wait()
        if not group.is_worth_it:
            is_due = not group.is_known or number in _SAMPLED_LATER
            if not is_due or size > MAX_SAMPLE_BYTES or self._samples[group.origin] >= MAX_SAMPLES:
                return False
            self._samples[group.origin] += 1
        if not group.is_known:
            group.first_sample = asyncio.Event()
        return True

    def note(self, group: Group, gain: Gain | None) -> None:
        """Takes None for a page that failed. A gain that others have had too, such as a menu, is a miss."""
        if gain and (group.is_of_shells or not gain <= group.gained):
            if not group.is_worth_it and self._samples[group.origin]:
                self._samples[group.origin] -= 1
            group.gains += 1
            if len(group.gained) < _MAX_REMEMBERED:
                group.gained |= gain
        else:
            group.misses += 1
            group.failures += gain is None
        if group.first_sample:
            group.first_sample.set()
            group.first_sample = None
