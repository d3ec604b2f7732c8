"""Answers a request with all that surrounds its hits: tabs, facets, the names of sites, and filters to drop.

A value's count is the total of the same search with that value as its facet's only filter. Three things make it so:

1. A facet is counted on the search without its own filter, which is answered like any other.
2. Adding a filter to a search leaves exactly those of its matches that pass (`indexer.search.best` sees to that).
3. How many results some matches make depends on nothing but the matches (`indexer.search.collapse`).
"""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from indexer.engines.protocol import MAX_FACET_VALUES, Facet, commonest
from indexer.model.filters import host_label, host_labels, site_label
from indexer.query.tree import Pages
from indexer.schema import facet_fields
from indexer.search.answer import Answer
from indexer.search.catalog import Catalog
from indexer.search.collapse import Collapse
from indexer.search.parameters import field_parameter
from indexer.search.request import Request
from indexer.search.results import Hit, Results

TABS = "collection"
Counts = dict[str, dict[str, int]]


class FacetedSearch:
    def __init__(self, catalog: Catalog, answer_of: Callable[[Request], Answer], request: Request) -> None:
        """`answer_of` takes a request that the catalog has resolved."""
        self._catalog, self._answer_of, self._request = catalog, answer_of, request
        self._answers: dict[Request, Answer] = {}
        self._resolved = self._resolve(request)

    @property
    def is_degraded(self) -> bool:
        return any(answer.is_degraded for answer in self._answers.values())

    def results(self) -> Results:
        request = self._request
        results = self._answer(self._resolved).results()
        results = replace(
            results,
            hits=self._named(results.hits),
            closest=results.closest and self._named(results.closest),
            listing=self._resolved.lists,
        )
        if not results.total and (request.facets or request.closest):
            totals = {parameter: self._total_without(parameter) for parameter in self._resolved.filtered_by()}
            results = replace(results, without={name: total for name, total in totals.items() if total})
        return self._with_facets(results) if request.facets else results

    def _resolve(self, request: Request, lists: bool = False) -> Request:
        resolved = self._catalog.resolved(request, lists)
        if not (url := request.similar_to or request.translations_of):
            return resolved
        ids = self._answer(resolved).collapsed_with(url, translations=not request.similar_to)
        return replace(resolved, fold=False, conditions=(*resolved.conditions, ("", Pages(ids))))

    def _answer(self, resolved: Request) -> Answer:
        if resolved not in self._answers:
            self._answers[resolved] = self._answer_of(resolved)
        return self._answers[resolved]

    def _total_without(self, parameter: str) -> int:
        return self._answer(self._resolve(self._request.without(parameter))).total

    def _named(self, hits: list[Hit]) -> list[Hit]:
        return [replace(hit, site=self._catalog.site_names.of_page(hit.url)) for hit in hits]

    def _with_facets(self, results: Results) -> Results:
        request, catalog = self._request, self._catalog
        collections, fields = catalog.settings.all_collections, catalog.field_facets(request)
        facets: dict[str, Facet] = {
            TABS: {name: each.filters() for name, each in collections.items() if not each.hidden},
            **fields,
            "site": "host",
            **{name: field.name for name, field in facet_fields().items()},
        }
        # Another filter would change what is collapsed into a hit, so a list of those pages has no counts.
        has_counts = not (request.similar_to or request.translations_of)
        counts = self._counts(facets, results.total) if has_counts else {name: {} for name in facets}
        site_names = self._site_names({*counts["host"], *counts["site"]})
        named = [*(kind.partition(".")[2] for kind in fields.values()), *catalog.chosen_fields(request)]
        return replace(
            results,
            facets=counts,
            labels={
                TABS: {name: collections[name].label for name in (*counts[TABS], *request.collections)},
                "site": site_names,
                "host": site_names,
            },
            names={field_parameter(name): catalog.field_label(name) for name in named},
            total_in_all=self._total_in_all(),
        )

    def _site_names(self, counted: set[str]) -> dict[str, str]:
        """Also of the chosen hosts. One that has no visible page keeps the name that the settings give it secret."""
        labels = (label for name in ("site", "host") for label in self._request.labels_of(name))
        others = {label.partition(":")[2] for label in labels} - counted
        visible = counted.union(host for host in others if self._catalog.has_label(host_label(host)))
        names = {host: host for host in others} | self._catalog.site_names.of_hosts(visible)
        return dict(sorted(names.items()))

    def _total_in_all(self) -> int | None:
        everywhere = self._resolve(self._request.without(TABS))
        return self._answer(everywhere).total if everywhere.q or everywhere.lists else None

    def _counts(self, facets: Mapping[str, Facet], total: int) -> Counts:
        request, chosen = self._request, self._resolved.filtered_by()

        def counted_on(name: str) -> Answer:
            return self._answer(
                self._resolve(request.without(name) if name in chosen else request, lists=True)
            )

        answers = {name: counted_on(name) for name in facets}
        counts: Counts = {}
        for answer in dict.fromkeys(answers.values()):
            counts |= answer.ranking.collapse.facets({n: facets[n] for n in facets if answers[n] is answer})
        counts["site"] = _with_subdomains(answers["site"].ranking.collapse, counts["site"])
        hidden = set(request.excluded)
        for name in ("site", "host"):  # a page that is on two sites brings in the hidden one too
            counts[name] = {
                host: n for host, n in counts[name].items() if hidden.isdisjoint(host_labels(host))
            }
        tabs = counts[TABS]
        if len(request.collections) == 1 and request.collections[0] in facets[TABS] and total:
            tabs[request.collections[0]] = (
                total  # by meaning, it may have pages that the whole search has not
            )
        elif not request.collections and list(tabs.values()) == [answers[TABS].total]:
            tabs = {}
        counts[TABS] = {name: tabs[name] for name in facets[TABS] if name in tabs}
        return {name: counts[name] for name in facets}


def _with_subdomains(collapse: Collapse, hosts: dict[str, int]) -> dict[str, int]:
    """Counts each host as the parameter `site` means it."""
    domains = {label for host in hosts for label in host_labels(host)[2:]}
    is_whole = len(hosts) < MAX_FACET_VALUES
    parents = {host: ((site_label(host),),) for host in hosts if site_label(host) in domains or not is_whole}
    return commonest(hosts | collapse.facets({"site": parents})["site"]) if parents else hosts
