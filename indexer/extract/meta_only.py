"""Cuts a page down to title, description and keywords, and fills in those that it lacks."""

from collections import Counter
from collections.abc import Iterable, Sequence

from indexer.analysis.words import written_words
from indexer.model.content import Content, quotable

_DESCRIPTION_LENGTH = 300
_KEYWORDS = 20
_LEAST_LETTERS = 5
"""Leaves out most articles and prepositions, in any language."""


def meta_only(content: Content, linked: Sequence[Content]) -> Content:
    """The reduced content. `linked` are the pages that it links to, which `missing_meta` may fill it from."""
    description, keywords = content.description, content.keywords
    if content.meta_only == "text":
        text = "\n".join(passage.text for passage in content.passages)
        description = description or _opening(text.removeprefix(content.title + "\n"))
        long_words = (word.lower() for word in written_words(text) if len(word) >= _LEAST_LETTERS)
        keywords = keywords or _commonest(long_words)
    elif content.meta_only == "links":
        linked = list(map(quotable, linked))
        summaries = filter(None, (page.description or page.title for page in linked))
        description = description or _opening("; ".join(summaries))
        words = (word.strip() for page in linked for word in (page.keywords or page.title).split(","))
        keywords = keywords or _commonest(filter(None, words))
    return Content(
        content.type,
        title=content.title,
        description=description,
        keywords=keywords,
        language=content.language,
        language_guessed=content.language_guessed,
        fields=content.fields,
        meta_only=content.meta_only,
        max_snippet=content.max_snippet,
    )


def _opening(text: str) -> str:
    text = text[: _DESCRIPTION_LENGTH + 1].replace("\n", " ")
    return text if len(text) <= _DESCRIPTION_LENGTH else text.rpartition(" ")[0] or text


def _commonest(words: Iterable[str]) -> str:
    return ", ".join(word for word, _ in Counter(words).most_common(_KEYWORDS))
