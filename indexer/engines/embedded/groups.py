"""The groups among the documents that one kind of searcher may see, worked out when they are first needed."""

from functools import cached_property

import numpy as np

from indexer.engines.protocol import UNGROUPED, Grouped
from indexer.index.arrays import Array
from indexer.index.near_duplicates import near_duplicate_groups, repeated
from indexer.index.snapshot import Snapshot
from indexer.model.locales import STATED


class Groups:
    """Their scores mean nothing."""

    def __init__(self, snapshot: Snapshot, visible: Array) -> None:
        self._snapshot, self._visible = snapshot, visible

    @cached_property
    def near_duplicates(self) -> Grouped:
        documents = self._visible.nonzero()[0]
        if not len(documents):
            return UNGROUPED
        columns = (self._snapshot.column(name) for name in ("sketches", "titles", "ids"))
        groups = near_duplicate_groups(
            *(each if len(each) == len(documents) else each.take(documents, axis=0) for each in columns)
        )
        rows = (np.bincount(groups)[groups] > 1).nonzero()[0]
        return self._ordered(documents[rows], groups[rows], np.zeros_like(rows))

    @cached_property
    def translations(self) -> Grouped:
        documents = self._visible.nonzero()[0]
        locales = self._snapshot.column("locales")[documents]
        if not (locales & STATED).any():
            return UNGROUPED
        groups = self._snapshot.column("translation_groups")[documents]
        rows = repeated(groups.view(np.uint64))
        return self._ordered(documents[rows], groups[rows], locales[rows])

    def _ordered(self, documents: Array, groups: Array, locales: Array) -> Grouped:
        order = np.lexsort((self._snapshot.ids[documents], groups))
        return Grouped(documents, groups, np.zeros(len(order)), locales).where(order)
