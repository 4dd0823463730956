"""Answers, rows and summaries for the senders' tests."""

from docclass.documents.document import Snippet
from docclass.documents.location import Location
from docclass.documents.search import Answer
from docclass.items import Row
from docclass.senders.configured import make_senders
from docclass.senders.options import SenderOptions
from docclass.senders.sender import Summary


def answer(number=1, group=None, text="A recall of tinned fish", page=3, **fields):
    fields = {"search": "recalls", "title": f"Notice {number}", "id": f"id{number}"} | fields
    fields.setdefault("snippets", (Snippet(text, page, ((2, 8),)),))
    return Answer(location=Location(f"https://site.example/{number}.pdf", group=group), **fields)


def row(id="7", price=12.5, status="matched"):
    offer = {"match_name": "Qta. Alta 2019", "match_price": price, "match_currency": "EUR"}
    cells = {"id": id, "name": "Quinta Alta 2019", "match_status": status, **offer}
    made = Row(cells | {"match_url": "https://shop.example/p", "offers": []})
    made.id = id
    return made


def senders(job="classify", **tables):
    parsed = {name: SenderOptions.parse(keys, f"senders.{name}") for name, keys in tables.items()}
    return make_senders(parsed, job)


def send(keys, answers=(), rows=(), problems=(), source="gazette"):
    """One run's results, through the senders that one table makes."""
    job = "enrich" if rows else "classify"
    complete = not any(problem.serious for problem in problems)
    for sender in senders(job, team=keys):
        for each in answers:
            sender.answer(each)
        for each in rows:
            sender.row(each)
        sender.close(Summary(source, job, complete, problems=tuple(problems)))
