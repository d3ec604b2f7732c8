"""Building the web directory."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import BadRequest

from indexer.admin import directory
from indexer.config.directory import load_directory, path_of
from indexer.jobs.queue import crawl_arguments, enqueue
from webui.admin.data_folder import store
from webui.admin.forms import done
from webui.auth.auditing import describe
from webui.services import services
from webui.views.directory import withdrawn

blueprint = Blueprint("directory", __name__)


@blueprint.get("/directory")
@blueprint.get("/directory/<id:key>")
def show(key: int = 0) -> str:
    whole = load_directory(services().home)
    trail = whole.trail(key)
    parents = {other[-1].id: path_of(other) for other in whole.trails() if trail[-1] not in other}
    return render_template(
        "admin/directory.html",
        trail=trail,
        category=trail[-1],
        parents=parents,
        withdrawn=withdrawn(trail[-1].sites),
        failures=directory.failure_reasons(store(), trail[-1].sites),
    )


@blueprint.post("/directory/<id:key>")
def change(key: int) -> ResponseReturnValue:
    home, form = services().home, request.form
    trail = load_directory(home).trail(key)
    here = f"the category “{path_of(trail)}”" if trail[1:] else "the directory"
    match form["action"]:
        case "add-category":
            directory.add_category(home, key, form["new"])
            describe(f"Added the category “{form['new']}” to {here}.")
            return done("The category is added.")
        case "move":
            directory.move_category(home, key, form.get("parent", 0, int), form["name"])
            describe(f"Saved {here} as “{path_of(load_directory(home).trail(key))}”.")
            return done("The category is saved.")
        case "remove":
            directory.remove_category(home, key)
            describe(f"Removed {here}.")
            return done("The category is removed.", url_for("admin.directory.show", key=trail[-2].id))
        case "add-site":
            arguments = crawl_arguments(form["site"], depth=form.get("depth"))
            describe(f"Listed a site in {here}.", form["site"])
            if not directory.list_site(store(), key, form["site"]):
                return done("The site is listed.")
            enqueue(store(), "site", arguments)
            return done("The site is listed. Its description follows once it is crawled.")
        case "edit-site":
            texts = {name: form.get(name) for name in ("title", "description", "keywords")}
            directory.edit_site(home, key, form["url"], **texts)
            describe(f"Edited a site's entry in {here}.")
            return done("The site's entry is saved.")
        case "remove-site":
            directory.unlist_site(home, key, form["url"])
            describe(f"Took a site out of {here}.")
            return done("The site is out of this category. Its pages stay searchable.")
    raise BadRequest
