"""Best first: a link is as promising as its text, its address and the page that holds it are on the topic."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from crawler.items import VisitItem
from crawler.strategies.breadth import Breadth
from indexer.analysis.variants import stems, unaccented
from indexer.analysis.words import clean, terms
from indexer.model.similarity import PageText
from indexer.model.visit import Outcome, Via, Visit
from indexer.query.wordlists import default_common_words

MAX_STRAYS = 3
"""Off-topic pages in a row that the crawl crosses, besides the start."""
_WORDS_A_MENTION = 300
"""A word is a subject of a page if it occurs once, and once more for every so many words."""
_MAX_MENTIONS = 10
_PREFIX = 5
"""Words that share so many first letters and differ only in a short ending count as one, in any language."""


class Focused(Breadth):
    width = 4

    def __init__(self, topic: str) -> None:
        words = list(dict.fromkeys(map(unaccented, terms(clean(topic)))))
        common = default_common_words(("en",))
        self._words = [word for word in words if word not in common] or words
        self._topic = topic
        self._subject = lru_cache(maxsize=1 << 16)(self._find_subject)

    def _find_subject(self, term: str) -> str | None:
        term = unaccented(term)
        for word in self._words:
            shared = max(len(word), len(term)) - 2
            if term == word or (shared >= _PREFIX and term[:shared] == word[:shared]):
                return word
            if term[:2] == word[:2] and stems(term, "en") & stems(word, "en"):
                return word
        return None

    def _mentions(self, words: list[str]) -> Counter[str]:
        return Counter(filter(None, map(self._subject, words)))

    def _share(self, text: str) -> float:
        return len(self._mentions(terms(text))) / len(self._words)

    def relevance(self, page: PageText, link_text: str) -> float:
        """How much the page is about the topic, from 0 to 1. It is on the topic from one half."""
        body = terms(page.text)
        mentions, in_title = self._mentions(body), self._mentions(terms(page.title))
        mentions -= self._mentions(terms(link_text))  # those are about other pages
        needed = min(1 + len(body) // _WORDS_A_MENTION, _MAX_MENTIONS)
        strengths = [1 if word in in_title else min(1, mentions[word] / needed) ** 2 for word in self._words]
        # A long topic lists related words, of which no page has all.
        return min(1, sum(strengths) / min(len(strengths), 4))

    def steer(self, item: VisitItem, page_text: Callable[[], PageText]) -> None:
        entry, visit = item.entry, item.visit
        is_page = visit.outcome in (Outcome.KEPT, Outcome.UNCHANGED)
        texts = {link.id: link.text for link in visit.links}
        relevance = self.relevance(page_text(), "\n".join(texts.values())) if is_page else 0
        on_topic = relevance >= 0.5
        off_topic_hops = 0 if on_topic or entry.is_start else entry.off_topic_hops + (1 if is_page else 0)
        entries, too_far = [], []
        for onward in item.next_entries:
            if not onward.redirect_chain and onward.via is not Via.SITEMAP:
                address = unquote(urlsplit(onward.url).path).replace("_", " ")
                promise = 2 * self._share(texts.get(onward.id, "")) + self._share(address)
                if off_topic_hops > MAX_STRAYS and not promise:
                    too_far.append(onward)
                # A page's relevance is spread over its links: an index of everything is on every topic.
                inherited = relevance / (1 + len(texts) / 50)
                onward = onward._replace(
                    priority=-promise - inherited + off_topic_hops / 20, off_topic_hops=off_topic_hops
                )
            entries.append(onward)
        item.next_entries = entries
        item.skip(
            too_far, f"more than {MAX_STRAYS} pages in a row on the way to it are not about {self._topic!r}"
        )
        if is_page and not on_topic:
            item.visit = Visit(entry.url, Outcome.OFF_TOPIC, f"it is not about {self._topic!r}", visit.status)
