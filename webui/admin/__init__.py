"""The admin's routes. A view's module is imported when it is first asked for, so searching never loads the store."""

from importlib import import_module

from flask import Blueprint, g, request
from flask.typing import ResponseReturnValue

from webui.admin import gate, showing

_ROUTES = """
GET  /                           dashboard:show
GET  /sign-in                    signing_in:form
POST /sign-in                    signing_in:sign_in
GET  /setup                      signing_in:setup_form
POST /setup                      signing_in:set_up
POST /sign-out                   signing_in:sign_out
POST /password                   signing_in:change_password
GET  /sites                      sites:show
POST /sites                      sites:add
GET  /tree                       sites:tree
POST /tree                       sites:act
POST /removals/<id:key>/undo     sites:undo
POST /exclusions/lift            sites:lift
GET  /jobs                       jobs:show
GET  /jobs/<id:key>              jobs:watch
POST /jobs/<id:key>              jobs:steer
POST /jobs/<id:key>/index        jobs:index_explored
POST /schedules                  jobs:schedule
POST /schedules/remove           jobs:unschedule
GET  /crawls/<id:key>            findings:crawl
GET  /holds/<id:key>             findings:hold
POST /holds/<id:key>             findings:decide
GET  /reports                    findings:report
GET  /why                        findings:why
GET  /copy                       findings:copy
GET  /queries                    dashboard:queries
GET  /queries.csv                dashboard:queries_csv
POST /queries                    dashboard:change_counting
GET  /weights                    tuning:weights
POST /weights                    tuning:save_weights
GET  /words                      tuning:words
POST /words                      tuning:save_words
POST /pins                       tuning:pin
GET  /directory                  directory:show
GET  /directory/<id:key>         directory:show
POST /directory/<id:key>         directory:change
GET  /embed                      upkeep:embed
GET  /notices                    upkeep:notices
POST /checks                     upkeep:check
GET  /maintenance                upkeep:maintenance
POST /maintenance                upkeep:start
GET  /backups/<name>             upkeep:download
POST /backups/<name>             upkeep:use_backup
"""

blueprint = Blueprint("admin", __name__, url_prefix="/admin")
gate.install(blueprint)
showing.install(blueprint)


@blueprint.teardown_request
def _return_store(_error: BaseException | None) -> None:
    if "store" in g:
        del g.store
        g.borrowed.close()


def _view(**arguments: object) -> ResponseReturnValue:
    module, _, function = str(request.endpoint).removeprefix("admin.").partition(":")
    answer: ResponseReturnValue = getattr(import_module(f"{__name__}.{module}"), function)(**arguments)
    return answer


for _method, _rule, _name in map(str.split, _ROUTES.strip().splitlines()):
    # Much larger ids would overflow the store's integers.
    _rule = _rule.replace("<id:", "<int(max=999999999999):")
    blueprint.add_url_rule(_rule, _name, _view, methods=[_method])
