"""Cuts a page down to title, description and keywords, and fills in those that it lacks."""

from collections import Counter
from collections.abc import Sequence

from indexer.analysis.words import written_words
from indexer.model.content import Content

_DESCRIPTION_LENGTH = 300
_KEYWORDS = 20
_LEAST_LETTERS = 5
"""Leaves out most articles and prepositions, in any language."""


def meta_only(content: Content, linked: Sequence[Content]) -> Content:
    """`linked` are the pages to fill from, if the page is filled from its links."""
    description, keywords = content.description, content.keywords
    if content.meta_only == "text":
        text = "\n".join(passage.text for passage in content.passages)
        description = description or _opening(text.removeprefix(content.title + "\n"))
        keywords = keywords or _commonest(text)
    elif content.meta_only == "links":
        description = description or _opening(
            "; ".join(filter(None, (p.description or p.title for p in linked)))
        )
        words = (word.strip() for page in linked for word in (page.keywords or page.title).split(","))
        keywords = keywords or ", ".join(
            word for word, _ in Counter(filter(None, words)).most_common(_KEYWORDS)
        )
    return Content(
        content.type,
        title=content.title,
        description=description,
        keywords=keywords,
        language=content.language,
        language_guessed=content.language_guessed,
        fields=content.fields,
        meta_only=content.meta_only,
    )


def _opening(text: str) -> str:
    text = text[: _DESCRIPTION_LENGTH + 1].replace("\n", " ")
    return text if len(text) <= _DESCRIPTION_LENGTH else text.rpartition(" ")[0] or text


def _commonest(text: str) -> str:
    words = Counter(word.lower() for word in written_words(text) if len(word) >= _LEAST_LETTERS)
    return ", ".join(word for word, _ in words.most_common(_KEYWORDS))
