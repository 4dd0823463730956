"""Starting a run, and watching it."""

import json

from starlette.exceptions import HTTPException
from starlette.responses import Response

from docclass.errors import InputError
from docclass.store import history
from docclass.web.events import MAX_SHOWN
from docclass.web.jobs import Job
from docclass.web.offers import show_row
from docclass.web.visit import Visit

_RECENT_RUNS = 5


def home(visit: Visit, error: str = "") -> Response:
    workspace = visit.workspace
    try:
        sources, config_error = workspace.sources(), ""
    except InputError as fault:
        sources, config_error = {}, str(fault)
    running = workspace.jobs.running
    recent = history.latest_runs(workspace.store, _RECENT_RUNS)
    return visit.page(
        "home.html",
        400 if error else 200,
        error=error or config_error,
        sources=sources,
        running=running,
        runs=[run for run in recent if run.summary or not running],
    )


def start(visit: Visit) -> Response:
    workspace, field = visit.workspace, visit.fields.get
    try:
        if source := field("source"):
            order = workspace.order_source(source)
        else:
            order = workspace.order_search(
                field("start", ""), field("height", ""), field("query", "")
            )
        address = field("mail", "").strip()
        job = workspace.jobs.start(order, address and workspace.check_address(address))
    except InputError as error:
        return home(visit, str(error))
    return visit.go(f"live/{job.id}")


def live(visit: Visit, error: str = "") -> Response:
    job = _job(visit)
    return visit.page(
        "live.html", 400 if error else 200, job=job, error=error, run=_run(visit, job)
    )


def news(visit: Visit) -> Response:
    """What serve.js adds to the live page."""
    job = _job(visit)
    # Read first: a job that had finished by now has nothing more to tell.
    finished = job.finished
    fresh = job.news(visit.number("after") or 0)
    drawn = {"results": "", "problems": ""}
    for kind, shown in fresh:
        if kind == "row":
            shown = show_row(shown, {}, shown.get("match_currency"))
        html = visit.render("entry.html", kind=kind, shown=shown)
        drawn["problems" if kind == "problem" else "results"] += html
    status = visit.render("status.html", job=job, run=_run(visit, job), most=MAX_SHOWN)
    told = {**drawn, "status": status, "count": len(fresh), "finished": finished}
    return Response(json.dumps(told), media_type="application/json")


def stop(visit: Visit) -> Response:
    job = _job(visit)
    if "kill" in visit.fields or not job.stopping:
        job.stop()
    return visit.go(f"live/{job.id}")


def mail(visit: Visit) -> Response:
    job = _job(visit)
    try:
        address = visit.workspace.check_address(visit.fields.get("mail", "").strip())
    except InputError as error:
        return live(visit, str(error))
    if not job.ask_for_mail(address):
        return live(visit, "The run had just ended. Mail it from the page of its results.")
    return visit.go(f"live/{job.id}")


def _job(visit: Visit) -> Job:
    if job := visit.workspace.jobs.get(visit.path["job"]):
        return job
    raise HTTPException(404, "That run ended a while ago. It is among the past runs.")


def _run(visit: Visit, job: Job) -> history.PastRun | None:
    return history.find_run(visit.workspace.store, job.run_id) if job.run_id else None
