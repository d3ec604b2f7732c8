"""Settings that govern matching and ranking. They take effect at once, with no rebuild."""

from typing import Annotated, NamedTuple

from msgspec import Meta

from indexer.config.section import Section, about
from indexer.errors import InputError
from indexer.model.filters import LabelGroups, under_label
from indexer.urls.subtrees import typed_subtree

Weight = Annotated[float, Meta(ge=0, le=10_000)]
MIN_BOOST, MAX_BOOST = 0.01, 100
"""The limits of one factor. The greater is also that of a page's factors together."""
MAX_BOOSTS = 100
_COLLECTION = "collection:"


class Boost(NamedTuple):
    place: str
    """As the operator wrote it."""
    pages: LabelGroups
    factor: float


def boost_label(place: str) -> str:
    """One spelling for a place: the label of a site's or a folder's pages, or `collection:NAME`."""
    if place.lower().startswith(_COLLECTION):
        return _COLLECTION + place[len(_COLLECTION) :].strip().lower()
    return under_label(typed_subtree(place))


class RankingSettings(Section, frozen=True):
    weights: Annotated[
        dict[str, Weight], about("A weight for each field; a field with 0 is not searched.")
    ] = {}  # noqa: RUF012 (msgspec copies it)
    saturation: Annotated[
        float, about("BM25's k1. A higher value rewards repeated words more.", gt=0, le=1000)
    ] = 1.1
    proximity: Annotated[Weight, about("Reward for query words near each other.")] = 0.5
    equality: Annotated[
        Weight, about("Reward for a title, heading, term or link text that equals the query.")
    ] = 0.5
    meaning: Annotated[
        Weight, about("Reward for a passage that means what the query does, in mode `best`.")
    ] = 1.0
    backlinks: Annotated[Weight, about("The most that incoming links add, as a share of the score.")] = 0.15
    date: Annotated[Weight, about("The most that a recent date adds, as a share of the score.")] = 0.05
    listed_text: Annotated[
        float, about("What the text of a page that only lists others counts, as a share.", gt=0, le=1)
    ] = 0.25
    archives: Annotated[
        float,
        about(
            "The share of its score that a tag page, a later page of a list or the like keeps.", gt=0, le=1
        ),
    ] = 0.6
    side_pages: Annotated[
        float,
        about(
            "The share of its score that a talk page, an image's page or an old version's page keeps.",
            gt=0,
            le=1,
        ),
    ] = 0.3
    past_events: Annotated[
        float,
        about(
            "The share of its score that an event, or news that names its year, keeps once that is over.",
            gt=0,
            le=1,
        ),
    ] = 0.7
    common_words: Annotated[Weight, about("The weight of a common word in a query that has other words.")] = (
        0.2
    )
    boosts: Annotated[
        dict[str, Annotated[float, Meta(ge=MIN_BOOST, le=MAX_BOOST)]],
        about(
            "For a site, a folder or `collection:NAME`: the factor for its pages' scores.",
            max_length=MAX_BOOSTS,
        ),
    ] = {}  # noqa: RUF012

    def __post_init__(self) -> None:
        try:
            for place in self.boosts:
                boost_label(place)
        except InputError as error:
            raise ValueError(str(error).removesuffix(".")) from None


class FuzzySettings(Section, frozen=True):
    """How much a page's word counts for each way in which it can match a query's word; 0 is off."""

    exact: Annotated[float, about("The word itself, in any letter case.", gt=0, le=10_000)] = 1.0
    accents: Annotated[Weight, about("The word with other accents, or none.")] = 0.85
    endings: Annotated[Weight, about("Other forms of the word in the page's language.")] = 0.7
    pieces: Annotated[Weight, about("A piece of a snake_case or camelCase name, or of a compound.")] = 0.3
    synonyms: Annotated[Weight, about("Entries of synonyms.txt.")] = 0.5
    soundex: Annotated[Weight, about("Words with the same Soundex code.")] = 0.0
    metaphone: Annotated[Weight, about("Words with the same Metaphone code.")] = 0.0
    prefix: Annotated[Weight, about("Words that start with the word.")] = 0.0
    substring: Annotated[Weight, about("Words that contain the word.")] = 0.0
    spelling: Annotated[Weight, about("Words that differ by one typing mistake.")] = 0.0
