"""The forms in which one word of a term is written as several: `wifi` as "Wi-Fi", `CS101` as "CS 101"."""

from collections.abc import Iterator

from indexer.analysis.joining import MayOccur, splits
from indexer.query.tree import Form, Term


def splittable(term: Term) -> Iterator[tuple[Form, int]]:
    """The forms and places of the words that may be split."""
    for form in term.forms:
        if form.splits and form.match != "pieces":
            # A joined form is there for its number alone.
            yield from ((form, n) for n, word in enumerate(form.words) if not form.matches or word.isdigit())


def split_forms(term: Term, may_occur: MayOccur) -> Iterator[Form]:
    """Splits one word at a time. An engine calls this, since its vocabulary rules out nearly all of them."""
    known = {form.words for form in term.forms if not form.within}
    for form, place in splittable(term):
        before, after = form.words[:place], form.words[place + 1 :]
        is_quoted = form.match == "exact"
        for spelling in splits(form.words[place], may_occur):
            if (*before, *spelling.words, *after) not in known:
                matches = [form.match_at(n) for n in range(len(form.words))]
                matches[place : place + 1] = [
                    "exact" if is_quoted and match == "stem" else match for _, match in spelling.parts
                ]
                words = (*before, *(word for word, _ in spelling.parts), *after)
                yield Form(words, "word", form.weight * spelling.weight, False, tuple(matches), form.within)
