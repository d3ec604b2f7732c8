"""Edits a site's settings, with a preview on its stored pages, and starts what it takes for them to take effect."""

from flask import Blueprint, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from indexer.admin import site_settings
from indexer.admin.site_health import summaries
from indexer.admin.site_preview import MAX_PAGES, BusyError, Preview, preview
from indexer.admin.site_settings import EDITABLE, ClashError, Values, facets_without_rule
from indexer.admin.wording import counted
from indexer.config.settings import Settings
from indexer.errors import InputError
from indexer.jobs.queue import enqueue
from indexer.model.filters import FIELD_NAMES, LabelGroups, under_label
from indexer.search.request import Request
from indexer.urls.identity import origin_of, typed_url
from indexer.urls.scope import is_same_site
from indexer.urls.subtrees import subtrees_of, typed_page, typed_subtree
from webui.admin.data_folder import settings, store
from webui.admin.forms import done
from webui.admin.gate import open_to_owners
from webui.admin.ownership import own_sites, owns_crawl
from webui.admin.site_form import COLUMNS, Texts, digests, texts_of, typed_texts, values_of
from webui.admin.sites import asked_site, queue_recrawl
from webui.auth.auditing import changes_nothing, describe
from webui.auth.callers import caller
from webui.services import services

blueprint = Blueprint("site_settings", __name__)


@blueprint.get("/site/settings")
@open_to_owners
def form() -> str:
    url = asked_site()
    saved = texts_of(site_settings.saved_values(services().home, url))
    return _page(url, saved, digests(saved))


def _page(url: str, texts: Texts, seen: dict[str, str], **shown: object) -> str:
    current = settings()
    outer = {typed_subtree(site.url) for site in current.site}.intersection(subtrees_of(url)[:-1])
    return render_template(
        "admin/site_settings.html",
        site=summaries(store(), services().searcher.index(), current, [url])[0],
        inherits=bool(outer),
        shared_facets=[name for name in current.facets if name in current.all_facets],
        settings=EDITABLE,
        columns=COLUMNS,
        texts=texts,
        seen=seen,
        max_pages=MAX_PAGES,
        **shown,
    )


@blueprint.post("/site/settings")
@open_to_owners
def change() -> ResponseReturnValue:
    """Previews or saves the settings that the sender has changed. Either way they are tried first."""
    url, home = asked_site(), services().home
    values = site_settings.saved_values(home, url)
    saved, typed = texts_of(values), typed_texts(request.form)
    now = digests(saved)
    seen = {name: request.form.get(f"seen.{name}", "") for name in typed}
    edited = {
        name: typed[name] for name, digest in digests(typed).items() if digest not in (seen[name], now[name])
    }
    try:
        if clashes := {name: values[name] for name in edited if seen[name] != now[name]}:
            raise ClashError(clashes)
        changes = values_of(edited, values, url)
        old, new = settings(), site_settings.with_changes(home, url, changes)
        _check_rights(url, changes, values)
        _check_facets(url, old, new)
        is_saving = request.form.get("action") == "save"
        tried = preview(store(), url, old, new, "" if is_saving else request.form.get("sample", "").strip())
        if is_saving:
            site_settings.save(home, url, changes, values)
    except ClashError as error:
        g.problem, theirs = str(error), texts_of(error.theirs)
        return _page(url, saved | edited, now | digests(theirs), theirs=theirs), 409
    except (InputError, BusyError) as error:
        g.problem = str(error)
        return _page(url, saved | edited, now), 400 if isinstance(error, InputError) else 503
    if not (is_saving and changes):
        changes_nothing()
    if not is_saving:
        return _page(
            url,
            saved | edited,
            now,
            tried=tried,
            tabs=_tab_sizes(changes, new),
            needs_crawl=_needs_crawl(url, old, new),
        )
    return _take_effect(url, changes, old, new, tried)


def _tab_sizes(changes: Values, new: Settings) -> dict[str, int]:
    """How many of today's pages each of the site's tabs would have, by its label, if the tabs have changed."""
    tabs = [new.all_collections[name] for name in changes.get("collections") or ()]
    return {tab.label: _count(tab.filters()) for tab in tabs}


def _count(filters: LabelGroups) -> int:
    return services().searcher.search(Request("", filters=filters, fold=False, private=caller().access)).total


def _check_facets(url: str, old: Settings, new: Settings) -> None:
    """Refuses a facet for which the site would have no values."""
    for name in sorted(facets_without_rule(new, url) - facets_without_rule(old, url)):
        filters = ((under_label(typed_subtree(url)),), (f"{FIELD_NAMES}:{name}",))
        loses_its_rule = name in old.site_of(url).text.fields
        if loses_its_rule or not _count(filters):
            raise InputError(
                f"Facets: this site has no field `{name}`. Add it under Fields, with a selector."
            )


def _check_rights(url: str, changes: Values, saved: Values) -> None:
    """An owner may keep what an admin has put there, and add only what lies in their own sites."""
    if caller().is_admin:
        return

    def added(name: str) -> list[str]:
        return [entry for entry in changes.get(name) or () if entry not in (saved[name] or ())]

    for start in added("start"):
        if not owns_crawl("site", start):
            raise InputError(f"{EDITABLE['start'].label}: a crawl from {start} would leave your sites.")
    for origin in added("origins"):
        if not any(is_same_site(typed_url(origin), typed_page(own)) for own in own_sites() or ()):
            raise InputError(
                f"{EDITABLE['origins'].label}: you can allow your own sites, such as {origin_of(url)}. "
                f"Only an admin can allow {origin}."
            )


def _needs_crawl(url: str, old: Settings, new: Settings) -> bool:
    """Whether a crawl would now reach other pages than a new exclusion accounts for."""
    before, after = old.site_of(url).crawl, new.site_of(url).crawl
    has_new_reach = (before.start, before.include) != (after.start, after.include)
    return not url.startswith("file:") and (has_new_reach or bool(set(before.exclude) - set(after.exclude)))


def _take_effect(
    url: str, changes: Values, old: Settings, new: Settings, tried: Preview
) -> ResponseReturnValue:
    """Exclusions hold from the next request on. What stored pages read as, and what a crawl reaches, take a job."""
    site_page = url_for("admin.sites.site", url=url)
    if not changes:
        return done("Nothing was changed.", site_page)
    describe(f"Changed the site's settings: {', '.join(EDITABLE[name].label for name in changes)}.", url)
    news = ["The settings are saved."]
    if hidden := sum(group.pages for group in tried.dropped if group.is_at_once):
        news.append(
            f"Out of searches now: {'at least ' if tried.is_sample else ''}{counted(hidden, 'page')}."
        )
    if old.site_of(url).text != new.site_of(url).text:
        key = enqueue(store(), "rebuild", {"start": url}, afresh=True)
        news.append(f"Job {key} reads the stored pages again.")
    if _needs_crawl(url, old, new):
        news += [f"Job {key} crawls the site." for key in queue_recrawl(url, afresh=True)]
    return done(" ".join(news), site_page)
