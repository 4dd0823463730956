"""An answer as plain data: for feeds, webhooks and tables, and for the store to keep."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from docclass.documents.document import Snippet
from docclass.documents.location import Location
from docclass.documents.search import Answer

_OWN = {field.name for field in fields(Answer)}


def answer_fields(answer: Answer) -> dict[str, Any]:
    """The answer as it stands in a feed's `answers`, with whatever a subclass adds."""
    added = {name: value for name, value in vars(answer).items() if name not in _OWN}
    return {
        "search": str(answer.search),
        "label": answer.label,
        "confidence": float(answer.confidence),
        "count": answer.count,
        "snippets": [
            {"text": each.text, "page": each.page, "marks": [list(mark) for mark in each.marks]}
            for each in answer.snippets
        ],
        "change": answer.change,
        "id": answer.id,
    } | added


def restored_answer(
    kept: Mapping[str, Any], location: Location, title: str, document_labels: tuple[str, ...]
) -> Answer:
    """The reverse of `answer_fields`. The search comes back as its name."""
    snippets = tuple(
        Snippet(each["text"], each["page"], tuple(map(tuple, each["marks"])))
        for each in kept["snippets"]
    )
    own = {name: value for name, value in kept.items() if name in _OWN}
    own["snippets"] = snippets
    answer = Answer(**own, location=location, title=title, document_labels=document_labels)
    vars(answer).update((name, value) for name, value in kept.items() if name not in _OWN)
    return answer
