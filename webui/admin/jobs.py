"""Watching, pausing and cancelling jobs, and the schedules that add them."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from indexer.admin import crawls, removals
from indexer.admin.site_tree import ExploredFolder, folders_of
from indexer.errors import InputError
from indexer.jobs import queue, schedules
from indexer.jobs.wakeup import has_worker
from indexer.store.jobs import Job, JobState
from webui.admin.data_folder import settings, store
from webui.admin.forms import done
from webui.admin.sites import watch_job

blueprint = Blueprint("jobs", __name__)


@blueprint.get("/jobs")
def show() -> str:
    return render_template(
        "admin/jobs.html",
        jobs=queue.recent_jobs(store(), 25),
        has_worker=has_worker(store()),
        schedules=schedules.schedules(store()),
        periods=schedules.PERIODS,
    )


def _explored(job: Job) -> list[ExploredFolder]:
    is_ready = "explore" in job.arguments and job.state in (JobState.DONE, JobState.PAUSED)
    return folders_of(crawls.explored(store(), job.tag)) if is_ready else []


@blueprint.get("/jobs/<id:key>")
def watch(key: int) -> str:
    job = queue.find_job(store(), key)
    return render_template(
        "admin/job.html",
        job=job,
        actions=queue.actions_for(job),
        has_worker=has_worker(store()),
        progress=crawls.progress(store(), job.tag) if job.is_crawl else None,
        folders=_explored(job),
    )


@blueprint.post("/jobs/<id:key>")
def act(key: int) -> ResponseReturnValue:
    queue.apply_action(store(), key, request.form["action"])
    return redirect(url_for("admin.jobs.watch", key=key), 303)


@blueprint.post("/jobs/<id:key>/index")
def index_explored(key: int) -> ResponseReturnValue:
    """Crawls what was explored. Unticked folders become exclusions, so that later crawls keep out too."""
    kept = set(request.form.getlist("keep"))
    job = queue.find_job(store(), key)
    if not (tops := _explored(job)):
        raise InputError(f"Job {key} has explored nothing.")
    waiting = [folder for top in tops for folder in top.folders.values()]
    while waiting:
        if (folder := waiting.pop()).url in kept:
            waiting += folder.folders.values()
        else:
            removals.exclude(store(), settings(), folder.url)
    if job.state is JobState.PAUSED:
        queue.apply_action(store(), key, "cancel")
    return watch_job("site", {name: value for name, value in job.arguments.items() if name != "explore"})


@blueprint.post("/schedules")
def schedule() -> ResponseReturnValue:
    form = request.form
    saved = schedules.set_schedule(
        store(), form["url"], form["every"], form["at"], "only_due" in form, depth=form.get("depth")
    )
    return done(f"{saved.arguments['start']} is crawled every {saved.every}.")


@blueprint.post("/schedules/remove")
def unschedule() -> ResponseReturnValue:
    schedules.remove_schedule(store(), request.form["url"])
    return done("The schedule is removed.")
