"""The admin's pages: one blueprint for each subject, gathered under /admin."""

from flask import Blueprint
from flask.blueprints import BlueprintSetupState
from werkzeug.routing import IntegerConverter

from webui.admin import (
    accounts,
    audit,
    branches,
    checks,
    crawls,
    dashboard,
    data_folder,
    directory,
    embed,
    forms,
    gate,
    jobs,
    maintenance,
    mends,
    queries,
    reports,
    sign_in,
    single_sign_on,
    site_settings,
    sites,
    tokens,
    tuning,
)

blueprint = Blueprint("admin", __name__, url_prefix="/admin")


class _IdConverter(IntegerConverter):
    """`<id:key>` in a route. Much larger numbers would overflow the store's integers."""

    regex = "[0-9]{1,12}"


@blueprint.record_once
def _add_id_converter(state: BlueprintSetupState) -> None:
    state.app.url_map.converters["id"] = _IdConverter


# For the whole app, so that a route is closed by its path, whoever adds it.
blueprint.before_app_request(gate.guard)
blueprint.add_app_template_global(gate.may_open)
blueprint.add_app_template_global(gate.first_page)
blueprint.teardown_request(data_folder.return_store)
forms.install(blueprint)
for _views in (
    accounts,
    audit,
    branches,
    crawls,
    checks,
    dashboard,
    directory,
    embed,
    jobs,
    maintenance,
    mends,
    queries,
    reports,
    sign_in,
    single_sign_on,
    site_settings,
    sites,
    tokens,
    tuning,
):
    blueprint.register_blueprint(_views.blueprint)
# The public templates link to the admin by this name, and so do operators' copies of them.
blueprint.add_url_rule("/", "dashboard:show", build_only=True)
