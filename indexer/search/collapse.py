"""Collapses the translations of a page, and then near-duplicates, into one match of each group.

Scores choose which match stands for a group, but never how many groups there are. Facets rely on that.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from indexer.engines.protocol import MAX_FACET_VALUES, Facet, Grouped, Matches, commonest
from indexer.index.arrays import Array, components, run_starts
from indexer.model.locales import LANGUAGE, STATED, TAG, locale_number

_AS_GOOD = 0.5
"""A translation with less than this share of the best score is not what was asked for, whatever its language."""
_NONE = np.zeros(0, np.int64)


class Collapse:
    """The matches that are left out. `hidden` has their keys, and `shown_as` the key that stands for each."""

    def __init__(
        self, matches: Matches, pinned: Collection[int], languages: Sequence[str], is_on: bool
    ) -> None:
        """Discards them. A pinned page stands for itself. `languages` are the searcher's, the favourite first."""
        self._matches, self._languages = matches, languages
        self.hidden = self.shown_as = _NONE
        self.translations = 0
        """So many of the first in `hidden` are translations, and the rest are near-duplicates."""
        if is_on:
            self._groups = matches.translations(), matches.near_duplicates()
            if pinned:
                one, other = (each.where(~np.isin(each.keys, list(pinned))) for each in self._groups)
                self._groups = one, other
            self.hidden, self.shown_as, self.translations = self._collapsed(*self._groups)
            matches.discard(self.hidden)

    def counts(self, keys: Array) -> list[tuple[int, int]]:
        """How many translations and near-duplicates are collapsed into each of these results."""
        if not len(self.hidden):
            return [(0, 0)] * len(keys)
        kinds = np.sort(self.shown_as[: self.translations]), np.sort(self.shown_as[self.translations :])
        one, other = ((each.searchsorted(keys, "right") - each.searchsorted(keys)).tolist() for each in kinds)
        return list(zip(one, other, strict=True))

    def members(self, key: int, translations: bool) -> Array:
        """The near-duplicates, or else the translations, in the result that this page is or is collapsed into."""
        rows = slice(self.translations) if translations else slice(self.translations, None)
        return self.hidden[rows].compress(self.shown_as[rows] == self.result_of(key))

    def result_of(self, key: int) -> int:
        """The key of the match that stands for this page, which may be its own."""
        return int(next(iter(self.shown_as[self.hidden == key]), key))

    def facets(self, wanted: Mapping[str, Facet]) -> dict[str, dict[str, int]]:
        """Each count is the total that its value gives as a filter, under which other pages stand for a group."""
        facets = self._matches.facets(wanted)
        if not len(self.hidden):
            return facets
        keys = np.union1d(*(each.keys for each in self._groups))
        names, numbers, owners = self._matches.facet_values(wanted, keys)
        owners = keys.searchsorted(owners)
        one, other = (_by_value(each, keys, numbers, owners) for each in self._groups)
        hidden_within = np.bincount(self._collapsed(one, other)[0] // len(keys), minlength=len(names))
        hidden = np.bincount(numbers[np.isin(keys, self.hidden)[owners]], minlength=len(names))
        is_whole = {n: not isinstance(wanted[n], str) or len(facets[n]) < MAX_FACET_VALUES for n in facets}
        for (facet, value), more in zip(names, (hidden - hidden_within).tolist(), strict=True):
            if more and (value in facets[facet] or is_whole[facet]):
                facets[facet][value] = facets[facet].get(value, 0) + more
        return {facet: commonest(counts) for facet, counts in facets.items()}

    def _collapsed(self, translations: Grouped, duplicates: Grouped) -> tuple[Array, Array, int]:
        """The keys of those left out, the key that stands for each, and how many of the first are translations."""
        if len(translations.keys) < 2:
            return *_all_but_best(duplicates, duplicates.scores), 0
        starts, sizes = _runs(translations.groups)
        is_stated = np.maximum.reduceat(translations.locales & STATED, starts).repeat(sizes) > 0
        best = np.maximum.reduceat(translations.scores, starts).repeat(sizes)
        wishes = _wishes(translations.locales, self._languages) * (translations.scores >= _AS_GOOD * best)
        merits = wishes + translations.scores.astype(np.float64) / (best + 1)
        hidden, shown_as = _all_but_best(translations.where(is_stated), merits[is_stated])
        duplicates = _among_shown(duplicates, translations, hidden, shown_as)
        copies, originals = _all_but_best(duplicates, duplicates.scores)
        # What stands for some translations may be a near-duplicate itself.
        shown_as = _mapped(shown_as, copies, originals)
        return np.append(hidden, copies), np.append(shown_as, originals), len(hidden)


def _among_shown(duplicates: Grouped, translations: Grouped, hidden: Array, shown_as: Array) -> Grouped:
    """Hands a hidden translation's near-duplicates to the match that stands for it. Groups that then meet are one."""
    keys = _mapped(duplicates.keys, hidden, shown_as)
    if not (moved := (keys != duplicates.keys).nonzero()[0]).size:
        return duplicates
    scores = duplicates.scores.copy()
    scores[moved] = translations.scores[_rows_of(keys[moved], translations.keys)]
    starts, sizes = _runs(duplicates.groups)
    _, firsts, pages = np.unique(keys, return_index=True, return_inverse=True)
    groups = components(
        len(keys), np.tile(np.arange(len(keys)), 2), np.append(starts.repeat(sizes), firsts[pages])
    )
    return Grouped(keys, groups, scores, duplicates.locales).where(
        firsts[np.lexsort((firsts, groups[firsts]))]
    )


def _rows_of(wanted: Array, keys: Array) -> Array:
    """Where each stands among the keys, which are not empty. For one that is absent, any row."""
    order = keys.argsort()
    return order.take(keys.searchsorted(wanted, sorter=order) % len(keys))


def _mapped(keys: Array, old: Array, new: Array) -> Array:
    """The keys, with each one in `old` replaced by its counterpart."""
    if not len(old):
        return keys
    rows = _rows_of(keys, old)
    return np.where(old[rows] == keys, new[rows], keys)


def _wishes(locales: Array, languages: Sequence[str]) -> Array:
    """Whole numbers that are greater for the languages that come earlier, and then for the very region."""
    wishes = np.zeros(len(locales))
    for rank, wanted in enumerate(map(locale_number, reversed(languages)), 1):
        wishes = np.where(
            locales & LANGUAGE == wanted & LANGUAGE, 2 * rank + (locales & TAG == wanted), wishes
        )
    return wishes


def _runs(groups: Array) -> tuple[Array, Array]:
    starts = run_starts(groups)
    return starts, np.append(starts[1:], len(groups)) - starts


def _all_but_best(grouped: Grouped, merits: Array) -> tuple[Array, Array]:
    """The keys of all but the best of each group, the first among equals; and for each, the key of that best."""
    if len(merits) < 2:
        return _NONE, _NONE
    starts, sizes = _runs(grouped.groups)
    best = (merits == np.maximum.reduceat(merits, starts).repeat(sizes)).nonzero()[0]
    shown_as = grouped.keys[best[best.searchsorted(starts)]].repeat(sizes)
    is_hidden = grouped.keys != shown_as
    return grouped.keys[is_hidden], shown_as[is_hidden]


def _by_value(grouped: Grouped, keys: Array, numbers: Array, owners: Array) -> Grouped:
    """Repeats the rows for each value that their pages have, so that all values can be collapsed at once.

    Value `numbers[n]` belongs to `keys[owners[n]]`. A new key is `number * len(keys) + owner`.
    """
    row_of = np.full(len(keys), -1)
    row_of[keys.searchsorted(grouped.keys)] = np.arange(len(grouped.keys))
    rows = row_of[owners]
    order = np.lexsort((rows, numbers))
    order = order[rows[order] >= 0]
    rows, bases = rows[order], numbers[order] * len(keys)
    starts, sizes = _runs(grouped.groups)
    return grouped.where(rows)._replace(keys=bases + owners[order], groups=bases + starts.repeat(sizes)[rows])
