"""Raises and lowers sites, folders and collections."""

from datetime import UTC, datetime
from math import nan

from indexer.cluster.editing import edit_settings
from indexer.config.home import Home
from indexer.config.ranking import MAX_BOOST, MAX_BOOSTS, MIN_BOOST, boost_label
from indexer.config.settings import Settings
from indexer.engines.protocol import Index
from indexer.errors import InputError
from indexer.query.tree import All, Label, Query


def set_boost(home: Home, place: str, typed: str) -> None:
    """Multiplies the scores of a place's pages by a factor. A blank one, or 1, puts them back."""
    place, label = place.strip(), boost_label(place.strip())
    try:
        factor = float(typed.replace(",", ".")) if typed.strip() else 1.0
    except ValueError:
        factor = nan
    if not MIN_BOOST <= factor <= MAX_BOOST:
        raise InputError(f"The factor must be a number from {MIN_BOOST:g} to {MAX_BOOST:g}, not {typed!r}.")
    with edit_settings(home) as tables:
        boosts = tables.setdefault("ranking", {}).setdefault("boosts", {})
        known = next((each for each in boosts if boost_label(each) == label), None)
        if factor == 1 and known is None:
            raise InputError(f"{place} is neither raised nor lowered. Give a factor above or below 1.")
        if known is None and len(boosts) >= MAX_BOOSTS:
            raise InputError(f"At most {MAX_BOOSTS} places can be raised or lowered.")
        if factor == 1:
            del boosts[known]
        else:
            boosts[known or place] = factor


def empty_places(index: Index, settings: Settings) -> list[str]:
    """The raised or lowered places in which no page lies, which are most often mistyped."""
    reader = index.reader(True, settings, datetime.now(UTC).date())
    trees = {boost.place: All(tuple(map(Label, boost.pages))) for boost in settings.boosts()}
    return [place for place, tree in trees.items() if not reader.match(Query(tree, terms=())).any()]
