"""Makes a site of any size whose words and links are spread as those of real sites are.

- Words follow Zipf's law in two regimes (Gerlach and Altmann, 2013): exponent 1 for the commonest 8,000, then
  1.77, through two million. The first ranks are the words of some real text in their order; the rest are halves of
  those joined. A fifth of a page's words come from its section's own, and a tenth repeat its title.
- Lengths are log-normal, with a median of 300 words.
- Pages form a tree with 30 children to a page. Each has a menu, its parent, children and neighbours, and about eight
  links in its text: half within its section, half to pages drawn by a power law. Link text is the target's title.
- One page in fifty is the print view of the page before it.
"""

import re
from collections import Counter
from multiprocessing import get_context
from pathlib import Path

import numpy as np

_WORDS, _KNEE, _TAIL = 2_000_000, 8000, 1.77
_CHILDREN, _SECTION, _MENU = 30, 1000, 8
_PAGE = """<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title></head><body>
<nav>{menu}</nav><main><h1>{title}</h1>{text}<ul>{children}</ul></main>
<footer>{around}<p>Made for measuring.</p></footer></body></html>"""


class MadeSite:
    def __init__(self, pages: int, real_text: str) -> None:
        self.pages = pages
        chance = np.random.default_rng(0)
        real = [word for word, _ in Counter(re.findall(r"[a-z]+", real_text.lower())).most_common()]
        halves = chance.integers(len(real), size=(_WORDS - len(real), 2)).tolist()
        made = [real[a][: len(real[a]) // 2 + 1] + real[b][len(real[b]) // 2 :] for a, b in halves]
        self._words = np.array(real + made, object)
        ranks = np.arange(1, _WORDS + 1)
        shares = np.where(ranks <= _KNEE, 1 / ranks, _KNEE ** (_TAIL - 1) / ranks**_TAIL)
        self._ends = shares.cumsum() / shares.sum()
        self._titles = self._drawn(chance, 4 * pages, least=100).reshape(pages, 4)

    def _drawn(self, chance: np.random.Generator, count: int, least: int = 0) -> np.ndarray:
        """Ranks, leaving out the `least` commonest."""
        return self._ends[:-1].searchsorted(chance.uniform(self._ends[least - 1] if least else 0, 1, count))

    def path(self, page: int) -> str:
        section = f"{self._words[1000 + page // _SECTION]}-{page // _SECTION}"
        return f"{section}/{self._words[self._titles[page, 0]]}-{page}.html" if page else "index.html"

    def title(self, page: int) -> str:
        return " ".join(self._words[self._titles[page, : 2 + page % 3]]).capitalize()

    def _link(self, page: int, text: str = "") -> str:
        return f'<a href="/{self.path(page)}">{text or self.title(page)}</a>'

    def text(self, chance: np.random.Generator, count: int) -> str:
        return " ".join(self._words[self._drawn(chance, count)].tolist())

    def html(self, page: int) -> str:
        original = page - 1 if page % 50 == 49 else page
        chance, first = np.random.default_rng([1, original]), original // _SECTION * _SECTION
        count = int(np.clip(chance.lognormal(np.log(300), 0.8), 20, 20_000))
        ranks, kinds = self._drawn(chance, count), chance.random(count)
        topic = self._drawn(np.random.default_rng([2, first]), 300, least=200)
        ranks = np.where(kinds < 0.2, topic[chance.zipf(1.3, count) % len(topic)], ranks)
        ranks = np.where(kinds > 0.9, self._titles[original, chance.integers(2, size=count)], ranks)
        words = self._words[ranks].tolist()
        near = first + chance.integers(min(_SECTION, self.pages - first), size=chance.poisson(4))
        far = (self.pages ** chance.random(chance.poisson(4))).astype(int) * 7919 % self.pages
        for target in (*near.tolist(), *far.tolist()):
            words[chance.integers(count)] = self._link(target)
        sentences = [" ".join(words[n : n + 15]) + "." for n in range(0, count, 15)]
        text = "".join(
            f"<h2 id=s{n}>{' '.join(self._words[topic[chance.integers(300, size=2)]])}</h2>" * (n % 10 == 5)
            + f"<p>{' '.join(s[0].upper() + s[1:] for s in sentences[n : n + 5])}</p>\n"
            for n in range(0, len(sentences), 5)
        )
        children = range(page * _CHILDREN + 1, min((page + 1) * _CHILDREN + 1, self.pages))
        around = {"Up": max(0, page - 1) // _CHILDREN, "Previous": page - 1, "Next": page + 1}
        return _PAGE.format(
            title=self.title(original) + " (print)" * (original != page),
            menu=" ".join(map(self._link, range(_MENU))),
            text=text,
            children="".join(f"<li>{self._link(child)}" for child in children),
            around=" ".join(self._link(n % self.pages, name) for name, n in around.items()),
        )


def make(folder: Path, pages: int, real_text: str) -> None:
    draft = folder.with_suffix(".unfinished")
    with get_context("spawn").Pool(2) as pool:
        pool.starmap(_write, [(draft, pages, real_text, half) for half in range(2)])
    draft.rename(folder)


def _write(folder: Path, pages: int, real_text: str, half: int) -> None:
    site = MadeSite(pages, real_text)
    for first in range(half * _SECTION, pages, 2 * _SECTION):
        (folder / site.path(first + 1)).parent.mkdir(parents=True, exist_ok=True)
        for page in range(first, min(first + _SECTION, pages)):
            (folder / site.path(page)).write_text(site.html(page))
