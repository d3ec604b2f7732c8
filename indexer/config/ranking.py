"""Settings that govern matching and ranking. They take effect at once, with no rebuild."""

from typing import Annotated

from msgspec import Meta

from indexer.config.section import Section, check_places

Weight = Annotated[float, Meta(ge=0, le=10_000)]


class RankingSettings(Section, frozen=True):
    weights: Annotated[
        dict[str, Weight], Meta(description="A weight for each field; 0 leaves it unsearched.")
    ] = {}  # noqa: RUF012 (msgspec copies it)
    saturation: Annotated[
        float, Meta(gt=0, le=1000, description="BM25's k1: the higher, the longer repeats keep counting.")
    ] = 1.1
    proximity: Annotated[Weight, Meta(description="Reward for query words near each other.")] = 0.5
    equality: Annotated[
        Weight, Meta(description="Reward for a title, heading, term or link text that equals the query.")
    ] = 0.5
    backlinks: Annotated[Weight, Meta(description="Greatest share added for incoming links.")] = 0.05
    date: Annotated[Weight, Meta(description="Greatest share added for being recent.")] = 0.02
    common_words: Annotated[Weight, Meta(description="Weight of a common word beside other words.")] = 0.2


class Pin(Section, frozen=True):
    """One `[[pin]]` table: pages that come first for a query."""

    query: Annotated[str, Meta(pattern=r"\w", description="The query, in any letter case.")]
    urls: Annotated[tuple[str, ...], Meta(description="Indexed pages, in the order to show them.")]

    def __post_init__(self) -> None:
        check_places(*self.urls)


class FuzzySettings(Section, frozen=True):
    """How much a page's word counts for each way in which it can match a query's word; 0 is off."""

    exact: Annotated[float, Meta(gt=0, le=10_000, description="The word itself, in any letter case.")] = 1.0
    accents: Annotated[Weight, Meta(description="The word with other accents, or none.")] = 0.85
    endings: Annotated[Weight, Meta(description="Other forms of the word in the page's language.")] = 0.7
    pieces: Annotated[Weight, Meta(description="A piece of a snake_case or camelCase name.")] = 0.3
    synonyms: Annotated[Weight, Meta(description="Entries of synonyms.txt.")] = 0.5
    soundex: Annotated[Weight, Meta(description="Words with the same Soundex code.")] = 0.0
    metaphone: Annotated[Weight, Meta(description="Words with the same Metaphone code.")] = 0.0
    prefix: Annotated[Weight, Meta(description="Words that start with the word.")] = 0.0
    substring: Annotated[Weight, Meta(description="Words that contain the word.")] = 0.0
    spelling: Annotated[Weight, Meta(description="Words one typing slip away.")] = 0.0
