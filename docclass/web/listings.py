"""Results as lists that can be filtered and sorted, in the report and in the served pages."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from docclass.products.prices import to_number
from docclass.web.wording import place, plain, text_of, title_of

Key = str | float | None


@dataclass(frozen=True, slots=True)
class Entry:
    """One thing in a list. `facets` and `keys` follow the order of its listing's."""

    shown: Any
    facets: tuple[str, ...] = ()
    keys: tuple[Key, ...] = ()
    # In the listing's own order, entries with the same section share a heading.
    section: str = ""


@dataclass(frozen=True, slots=True)
class Sort:
    label: str
    key: int
    descending: bool = False


@dataclass(frozen=True)
class Listing:
    # Also the name of the macro in entries.html that draws an entry.
    kind: str
    title: str
    entries: Sequence[Entry]
    facets: tuple[str, ...] = ()
    sorts: tuple[Sort, ...] = ()
    order: str = "As found"
    columns: Sequence[str] = ()

    @cached_property
    def counts(self) -> dict[str, Counter[str]]:
        """How many entries have each value of each facet."""
        return {
            name: Counter(entry.facets[number] for entry in self.entries)
            for number, name in enumerate(self.facets)
        }

    @property
    def index(self) -> list[tuple[object, ...]]:
        """What report.js needs to filter and sort."""
        return [(entry.facets, entry.keys, entry.section) for entry in self.entries]


def of_documents(documents: Iterable[Mapping[str, Any]]) -> Listing:
    return of_answers(entry for document in documents for entry in answer_entries(document))


def of_answers(unsorted: Iterable[Entry]) -> Listing:
    entries = sorted(unsorted, key=lambda each: (plain(each.section), each.section, each.keys[1]))
    searched = any(entry.facets[0] for entry in entries)
    sorts = [Sort("Title", 0), Sort("Address", 1)]
    if searched:
        sorts += [Sort("Most hits", 2, True), Sort("Most confident", 3, True)]
    return Listing(
        "answer",
        "Answers" if searched else "Documents",
        entries,
        ("Search", "Group", "Label", "Change", "Status"),
        tuple(sorts),
        "Search and group" if searched else "Group",
    )


def answer_entries(document: Mapping[str, Any]) -> list[Entry]:
    """An entry for each answer; with no search, one for the document."""
    return [_answer_entry(document, answer) for answer in document.get("answers") or [{}]]


def _answer_entry(document: Mapping[str, Any], answer: Mapping[str, Any]) -> Entry:
    search, group = text_of(answer.get("search")), text_of(document.get("group"))
    address = place(document["url"])
    return Entry(
        (document, answer),
        (
            search,
            group,
            text_of(answer.get("label")),
            text_of(answer.get("change") or document.get("change")),
            text_of(document.get("status")),
        ),
        (
            plain(title_of(document)),
            address,
            float(answer.get("count") or 0),
            answer.get("confidence"),
        ),
        " · ".join(filter(None, (search, group))),
    )


def of_problems(problems: Iterable[Mapping[str, Any]]) -> Listing:
    entries = [
        Entry(problem, (problem["kind"], text_of(problem.get("group"))), (problem["subject"],))
        for problem in sorted(problems, key=lambda problem: not problem.get("serious"))
    ]
    sorts = (Sort("Address", 0),)
    return Listing("problem", "Not covered", entries, ("Kind", "Group"), sorts, "Serious first")


def of_items(items: Sequence[Mapping[str, Any]]) -> Listing:
    """Any other spider's items, as a table."""
    columns = list(dict.fromkeys(column for item in items for column in item))
    entries = []
    for item in items:
        cells = [text_of(item.get(column)) for column in columns]
        entries.append(Entry(cells, keys=tuple(map(_sort_key, cells))))
    sorts = tuple(
        Sort(f"{column} {arrow}", number, arrow == "↓")
        for number, column in enumerate(columns)
        for arrow in "↑↓"
    )
    return Listing("item", "Items", entries, sorts=sorts, columns=columns)


def _sort_key(cell: str) -> Key:
    number = to_number(cell, ".")
    return (plain(cell[:60]) or None) if number is None else number
