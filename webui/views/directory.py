"""The web directory, as visitors browse it."""

from flask import Blueprint, abort, render_template

from indexer.admin.site_tree import indexed_among
from indexer.config.directory import Category, DirectoryEntry
from indexer.errors import InputError
from webui.auth.access import may_see
from webui.http.caching import cached_page
from webui.services import services

blueprint = Blueprint("directory", __name__)


@blueprint.get("/directory")
@blueprint.get("/directory/<int:category>")
@cached_page
def browse(category: int = 0) -> str:
    try:
        trail = services().directory().trail(category)
    except InputError:
        abort(404)
    sites = _as_visitor_sees(trail[-1].sites)
    return render_template("directory.html", trail=trail, category=trail[-1], sites=sites)


def matching_entries(category: Category, query: str) -> list[DirectoryEntry]:
    candidates = _as_visitor_sees([entry for entry in category.entries() if entry.matches(query)])
    return [entry for entry in candidates if entry.matches(query)]


def withdrawn(entries: list[DirectoryEntry]) -> set[str]:
    """The addresses of described sites whose page is no longer public: it has turned private, or gone."""
    described = [entry for entry in entries if entry.found_at]
    public = indexed_among(
        services().searcher.index(), (entry.found_at for entry in described), private=False
    )
    return {entry.url for entry in described if entry.found_at not in public}


def _as_visitor_sees(entries: list[DirectoryEntry]) -> list[DirectoryEntry]:
    withdrawn_urls = withdrawn(entries)
    return [
        entry.without_page_text() if entry.url in withdrawn_urls and not may_see(entry.found_at) else entry
        for entry in entries
    ]


@blueprint.app_template_global()
def has_directory() -> bool:
    return bool(services().directory().root.categories)
