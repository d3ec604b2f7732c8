"""Cuts a huge file's text down to what the indexer, which has no cap on its memory, can take at once."""

from msgspec.structs import replace

from indexer.analysis.words import word_pattern, written_words
from indexer.model.content import Content, Passage

MAX_CHARACTERS = 20_000_000
MAX_WORDS = 300_000
"""Different words. An unabridged dictionary has about as many."""
_LONGEST_WORD = 1000
_STEP = 1 << 16
_OTHER_TEXTS = ("unquoted", "headings", "terms", "alt", "template")


def truncated(content: Content) -> tuple[Content, str]:
    """The content within the limits, and a remark on what was left out, if anything was."""
    others = {name: getattr(content, name) for name in _OTHER_TEXTS}
    size = sum(len(passage.text) for passage in content.passages) + sum(map(len, others.values()))
    if size <= min(MAX_CHARACTERS, 2 * MAX_WORDS):
        return content, ""
    budget = _Budget()
    passages = [Passage(each.anchor, text) for each in content.passages if (text := budget.take(each.text))]
    others = {name: budget.take(text) for name, text in others.items()}
    return replace(content, passages=tuple(passages), **others), budget.remark


class _Budget:
    def __init__(self) -> None:
        self.remark = ""
        self._characters = MAX_CHARACTERS
        self._words: set[str] = set()

    def take(self, text: str) -> str:
        """As much of the text as still fits, to within a step."""
        taken = []
        for start in range(0, len(text), _STEP):
            if len(self._words) > MAX_WORDS:
                self.remark = f"only its first {MAX_WORDS:,} different words are indexed"
                break
            step = text[start : start + _STEP]
            if len(step) > self._characters:
                self.remark = f"only its first {MAX_CHARACTERS:,} characters are indexed"
                step = step[: self._characters]
            self._characters -= len(step)
            words = written_words(" ".join(set(step.split())))
            if max(map(len, words), default=0) > _LONGEST_WORD:
                step = word_pattern(step).sub(lambda word: word[0][:_LONGEST_WORD], step)
            self._words.update(words)
            taken.append(step)
        return "".join(taken).strip()
