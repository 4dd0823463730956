"""What a Reader makes of some bytes."""

from collections.abc import Mapping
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
