"""Explains where a page ranks for a query."""

from indexer.admin.mends import request_on
from indexer.admin.wording import counted
from indexer.model.filters import Access, under_label
from indexer.search.searcher import Searcher
from indexer.urls.subtrees import typed_subtree


def ranking_lines(searcher: Searcher, url: str, query: str, site: str) -> list[str]:
    """With a `site`, among that site's pages and with no scores, since those depend on the pages of all sites."""
    access: Access = (under_label(typed_subtree(site)),) if site else True
    ranking = searcher.standing(request_on(query, site, access), url)
    if ranking is None:
        return ["The index does not have the page yet. The next crawl, or `scavo rebuild`, adds it."]
    lines = [f"The query is corrected to “{ranking.correction}”."] if ranking.correction else []
    if ranking.similarity is not None:
        lines.append(f"Its nearest passage has a similarity of {ranking.similarity:.2f} to the query.")
    if ranking.hit is None:
        missing = ", ".join(ranking.lacks)
        cause = f"it lacks {missing}" if missing else "a phrase, +word, filter or NOT rules it out"
        if missing and ranking.similarity is not None:
            cause += ", and its meaning is not near enough"
        return [*lines, f"It is not among the {counted(ranking.total, 'result')}: {cause}."]
    scope = " on your site" if site else f", with a score of {ranking.hit.score:.2f}"
    lines.append(f"It ranks {ranking.rank:,} of {ranking.total:,}{scope}.")
    if ranking.folded:
        lines.append(
            f"It is shown as one with {ranking.hit.url}, which is nearly the same, or a translation."
        )
    for part in ranking.hit.explanation or ():
        if site and part.fields:
            lines.append(f"{part.name} is in its {', '.join(part.fields)}.")
        elif not site and round(part.score, 2):
            fields = ", ".join(f"{name} {score:.2f}" for name, score in part.fields.items())
            lines.append(f"{part.score:6.2f}  {part.name}" + (f" ({fields})" if fields else ""))
    return lines
