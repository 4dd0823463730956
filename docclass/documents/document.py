"""What a Reader makes of some bytes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from docclass.documents.location import Location
from docclass.text import digest

Status = Literal["ok", "no_text", "unreadable", "too_large", "failed"]


@dataclass(frozen=True, slots=True)
class Snippet:
    """Original text around a hit."""

    text: str
    page: int | None = None
    # (start, end) of each hit within `text`.
    marks: tuple[tuple[int, int], ...] = ()
    # A digest of the whole passage, by which memory tells news from what it has seen.
    passage: str = ""

    def pieces(self) -> Iterator[tuple[str, bool]]:
        """The text in order, as (piece, whether it is a hit)."""
        done = 0
        for start, end in self.marks:
            if done < start:
                yield self.text[done:start], False
            yield self.text[start:end], True
            done = end
        if done < len(self.text):
            yield self.text[done:], False

    def marked(self, before: str = "«", after: str = "»") -> str:
        return "".join(f"{before}{piece}{after}" if hit else piece for piece, hit in self.pieces())


@dataclass(frozen=True)
class Document:
    location: Location
    text: str = ""
    title: str = ""
    links: tuple[str, ...] = ()
    metadata: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    media_type: str = "text/plain"
    status: Status = "ok"
    # What could not be read and why. A document with some scanned pages is "ok" and has one too.
    problem: str | None = None
    # The offset in `text` at which each page starts; empty for formats without pages.
    page_starts: tuple[int, ...] = ()
    # The text without menus and footers; None unless asked for.
    main_text: str | None = None
    noindex: bool = False

    @cached_property
    def digest(self) -> str:
        return digest(self.title, self.text)

    def count(self, term: str) -> int:
        """How often a word or phrase is in the text, compared as a quoted phrase of a query is."""
        from docclass.documents.queries.keywords import find_term  # It imports this module.

        return len(find_term(self, term)[1])

    def snippets(self, term: str, width: int = 80, limit: int | None = None) -> list[Snippet]:
        """Each occurrence of `term`, with up to `width` characters of its passage on each side."""
        from docclass.documents.queries.keywords import find_term

        layout, hits = find_term(self, term)
        return [layout.snippet([hit], width) for hit in hits[:limit]]
