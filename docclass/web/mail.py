"""Mailing a run's results to an address typed in the browser."""

from collections.abc import Iterable

from docclass.documents.location import Location
from docclass.documents.search import Answer
from docclass.items import DocumentItem, Row
from docclass.senders.payload import restored_answer
from docclass.senders.sender import Problem, Sender, Summary
from docclass.store.history import PastRun


def summary_of(run: PastRun) -> Summary:
    assert run.summary is not None
    problems = tuple(Problem(**problem) for problem in run.problems)
    return Summary(**{**run.summary, "source": run.title, "problems": problems})


def replay(sender: Sender, items: Iterable[Row | DocumentItem], summary: Summary) -> None:
    """Tell `sender` what it would have been told during the run."""
    for item in items:
        if isinstance(item, Row):
            sender.row(item)
            continue
        location = Location(item["url"], item["height"], group=item["group"])
        for fields in item["answers"]:
            sender.answer(restored_answer(fields, location, item["title"], ()))
        if not item["answers"]:
            sender.answer(Answer("document", location, title=item["title"]))
    sender.close(summary)
