"""The Embed page: snippets for the operator's own pages, with a preview, and the origins that may use them."""

from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue

from indexer.admin import embedding
from indexer.errors import InputError
from indexer.model.filters import under_label
from indexer.urls.domains import registered_domain
from indexer.urls.subtrees import typed_subtree
from webui.admin.forms import done
from webui.http.origins import is_in_own_domain, is_listed
from webui.services import services, web_settings

blueprint = Blueprint("embed", __name__, url_prefix="/embed")


@blueprint.get("")
def show() -> ResponseReturnValue:
    index, typed = services().searcher.index(), request.args.get("under", "").strip()
    hosts = embedding.public_hosts(index)
    context = {
        "typed_under": typed,
        "domain": registered_domain(request.host),
        "hosts": list(filter(is_in_own_domain, hosts)),
        "unlisted": [host for host in hosts if not _is_allowed(host)],
    }
    try:
        under, *others = embedding.folders_meant(index, typed) if typed else [""]
    except InputError as error:
        g.setdefault("problem", str(error))
        return render_template("admin/embed.html", under=None, **context), 400
    is_empty = bool(under) and not index.held([under_label(typed_subtree(under))], private=False)
    return render_template("admin/embed.html", under=under, others=others, is_empty=is_empty, **context)


def _is_allowed(host: str) -> bool:
    """For a host that has public pages."""
    is_own = web_settings().embed_on_crawled_sites and is_in_own_domain(host)
    return is_own or is_listed(f"https://{host}") or is_listed(f"http://{host}")


@blueprint.post("/allow")
def allow() -> ResponseReturnValue:
    origin = embedding.allow_origin(services().home, request.form["origin"])
    return done(f"Pages of {origin} may now show results.")


@blueprint.post("/remove")
def remove() -> ResponseReturnValue:
    embedding.remove_origin(services().home, origin := request.form["origin"])
    return done(f"{origin} is taken off the list.")


@blueprint.post("/crawled")
def allow_crawled() -> ResponseReturnValue:
    is_on = request.form["allowed"] == "1"
    embedding.set_crawled_sites_allowed(services().home, is_on)
    return done(
        "Crawled sites in this domain may show results."
        if is_on
        else "Only the listed sites may show results."
    )
