"""Watching, pausing and cancelling jobs, and the schedules that add them."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from indexer.admin import crawls, removals
from indexer.admin.crawl_states import is_run_by
from indexer.admin.site_tree import ExploredFolder, folders_of
from indexer.errors import InputError
from indexer.jobs import queue, schedules
from indexer.jobs.overview import statuses
from indexer.jobs.wakeup import has_worker
from indexer.store.jobs import Job, JobState, Schedule
from indexer.urls.identity import folder_of
from indexer.urls.subtrees import typed_page
from webui.admin.data_folder import settings, store
from webui.admin.forms import done
from webui.admin.gate import open_to_owners
from webui.admin.ownership import (
    confinement,
    own_holds,
    own_job,
    own_start,
    owns,
    owns_crawl,
    owns_job,
    refuse,
)
from webui.admin.sites import watch_job
from webui.auth.auditing import describe
from webui.auth.callers import caller

blueprint = Blueprint("jobs", __name__)
blueprint.add_app_template_filter(schedules.period_in_words)


def _own_schedules() -> list[Schedule]:
    return [each for each in schedules.schedules(store()) if owns_crawl(each.task, each.url)]


def _schedule_form(saved: list[Schedule]) -> dict[str, str]:
    """The form's values: those of the schedule that the address names, if there is one."""
    asked = {name: request.args.get(name, "") for name in ("url", "depth", "max_pages")}
    if (schedule := next((each for each in saved if each.url == asked["url"]), None)) is None:
        return asked | {"every": "day", "at": "03:00"}
    return schedule.arguments | {
        "url": schedule.arguments["start"],
        "every": schedule.every,
        "on": schedules.weekday_of(schedule),
        "at": schedule.at,
        "only_due": "on" if schedule.task == "refresh" else "",
        "is_saved": "1",
    }


@blueprint.get("/jobs")
@open_to_owners
def show() -> str:
    saved = _own_schedules()
    return render_template(
        "admin/jobs.html",
        jobs=statuses(store(), queue.recent_jobs(store(), 25, owns_job)),
        has_worker=has_worker(store()),
        schedules=saved,
        form=_schedule_form(saved),
        periods=schedules.PERIODS,
        weekdays=schedules.WEEKDAYS,
    )


def _explored(job: Job) -> list[ExploredFolder]:
    is_ready = "explore" in job.arguments and job.state in (JobState.DONE, JobState.PAUSED)
    return folders_of(filter(owns, crawls.explored(store(), job.tag))) if is_ready else []


def _report(job: Job) -> str:
    """An owner gets only why the job failed. The rest tells of other sites, and of the server's folders."""
    if job.state is JobState.PAUSED:
        return ""
    if caller().is_admin:
        return job.report
    if job.state is not JobState.FAILED:
        return ""
    error = job.report.rpartition("Error: ")[2] if "Error: " in job.report else ""
    is_about_pages = error.startswith(("No page was", "The crawl ", "Pages that", "The credentials"))
    return error if is_about_pages else "An admin can read here why it failed."


@blueprint.get("/jobs/<id:key>")
@open_to_owners
def watch(key: int) -> str:
    job = own_job(key)
    progress = crawls.progress(store(), job.tag) if job.is_crawl else None
    if progress and not is_run_by(job, progress.crawl):
        progress = None
    return render_template(
        "admin/job.html",
        job=job,
        site=job.start and folder_of(typed_page(progress.crawl.start if progress else job.start)),
        status=statuses(store(), [job])[0],
        report=_report(job),
        has_worker=has_worker(store()),
        progress=progress,
        holds=[hold for hold in own_holds() if hold.crawl_id == progress.crawl.id] if progress else [],
        folders=_explored(job),
        excluded=set(removals.exclusions(store())),
    )


@blueprint.post("/jobs/<id:key>")
@open_to_owners
def act(key: int) -> ResponseReturnValue:
    job, action = own_job(key), request.form["action"]
    queue.apply_action(store(), key, action)
    describe(f"Asked to {action} job {key}: {job.title}.", job.start)
    return redirect(url_for("admin.jobs.watch", key=key), 303)


@blueprint.post("/jobs/<id:key>/index")
@open_to_owners
def index_explored(key: int) -> ResponseReturnValue:
    """Crawls what was explored. Unticked folders become exclusions, so that later crawls keep out too."""
    job, kept = own_job(key), set(request.form.getlist("keep"))
    if not (tops := _explored(job)):
        raise InputError(f"Job {key} has explored nothing.")
    excluded = set(removals.exclusions(store()))
    waiting = [folder for top in tops for folder in top.folders.values()]
    while waiting:
        if (folder := waiting.pop()).url in kept:
            waiting += folder.folders.values()
            if folder.url in excluded:
                removals.lift(store(), settings(), folder.url)
        elif folder.url not in excluded:
            removals.exclude(store(), settings(), folder.url)
    if job.state is JobState.PAUSED:
        queue.apply_action(store(), key, "cancel")
    arguments = {name: value for name, value in job.arguments.items() if name != "explore"}
    return watch_job("site", arguments | confinement())


@blueprint.post("/schedules")
@open_to_owners
def schedule() -> ResponseReturnValue:
    form = request.form
    saved = schedules.set_schedule(
        store(),
        own_start("site", form["url"]),
        form["every"],
        form["at"],
        "only_due" in form,
        on=form.get("on") if form["every"] == "week" else None,
        depth=form.get("depth"),
        max_pages=form.get("max_pages"),
        **confinement(),
    )
    return done(f"{saved.arguments['start']} is crawled {schedules.period_in_words(saved)}.")


@blueprint.post("/schedules/remove")
@open_to_owners
def unschedule() -> ResponseReturnValue:
    url = request.form["url"]
    if not (caller().is_admin or url in {each.url for each in _own_schedules()}):
        refuse()
    schedules.remove_schedule(store(), url)
    return done("The schedule is removed.")
