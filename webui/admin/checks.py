"""Standing checks. An owner sees those of their own pages, and makes ones that search their own site."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from indexer.admin import checks
from indexer.admin.wording import counted
from webui.admin.forms import done
from webui.admin.gate import open_to_owners
from webui.admin.ownership import chosen_site, own_site_of, owns, require_own
from webui.admin.queries import chosen_report
from webui.auth.callers import caller
from webui.services import services

blueprint = Blueprint("checks", __name__)


def own_results() -> list[checks.CheckResult]:
    return checks.run_checks(services().searcher, lambda check: owns(check.url))


@blueprint.get("/checks")
@open_to_owners
def show() -> str:
    return render_template("admin/checks.html", results=own_results())


@blueprint.post("/checks")
@open_to_owners
def change() -> ResponseReturnValue:
    form, home = request.form, services().home
    require_own(url := form["url"])
    site = form.get("site") or ("" if caller().is_admin else own_site_of(url))
    require_own(site)
    if "top" not in form:
        checks.set_check(home, form["query"], url, None, site)
        return done("The check is removed.")
    checks.set_check(home, form["query"], url, form.get("top", 0, int), site)
    return done("The check is saved.")


@blueprint.post("/checks/from-clicks")
@open_to_owners
def from_clicks() -> ResponseReturnValue:
    require_own(site := chosen_site())
    made = checks.add_from_clicks(services().home, services().searcher, chosen_report().clicked, site)
    if not made:
        return done("No check was added: each of these queries has one, or no longer shows its page.")
    return done(f"Added {counted(len(made), 'check')}. Each holds a page where it is now, or in the top 3.")
