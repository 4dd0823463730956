"""Answers and rows as programs receive them: plain JSON values, with stable ids."""

import json
from collections.abc import Mapping
from typing import Any

from docclass.documents.search import Answer
from docclass.senders.payload import answer_fields
from docclass.text import digest


def answer_record(answer: Answer) -> dict[str, Any]:
    """The feed's form of an answer, with its document."""
    place = answer.location
    document = {"url": place.url, "title": answer.title, "group": place.group}
    return _plain(document | answer_fields(answer))


def row_record(row: Mapping[str, Any], source: str) -> dict[str, Any]:
    """`key` names the catalogue row for good; `id` changes with its cells and its offers."""
    cells = _plain(row)
    offers = [(offer.get("url"), offer.get("price")) for offer in cells.get("offers") or ()]
    content = digest(json.dumps(cells | {"offers": offers}, sort_keys=True))
    row_id = getattr(row, "id", "") or content
    key = digest(source, row_id)
    return {"id": digest(key, content), "key": key, "row_id": row_id, "row": cells}


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    # Dates and decimals become text. NaN is not JSON.
    text = json.dumps(dict(values), default=str)
    return dict(json.loads(text, parse_constant=lambda _: None))
