"""The records of the enrich job: a catalogue row, an offer, and the link between them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Verdict = Literal["matched", "review"]
MatchStatus = Literal["matched", "review", "not_found", "blocked", "failed", "untried"]


@dataclass(frozen=True, slots=True)
class ModelTuple:
    """One catalogue row. `fields` holds all its cells as typed, in column order."""

    id: str
    name: str
    fields: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ScrapedProduct:
    """One offer. Its `url` is its identity."""

    url: str
    name: str
    price: float | None = None
    currency: str | None = None
    image: str | None = None
    sku: str | None = None
    gtin: str | None = None
    brand: str | None = None
    availability: str | None = None
    # Any other fields. Those named like a catalogue column are compared with it and fill it.
    info: Mapping[str, Any] = field(default_factory=dict)
    source: str = ""
    # When the shop last showed this offer, in ISO 8601 UTC. The store sets it.
    seen_at: str | None = None


@dataclass(frozen=True, slots=True)
class Match:
    """A product that is, or may be, a row. A score of 0.5 means "as likely as not"."""

    model: ModelTuple
    product: ScrapedProduct
    score: float
    verdict: Verdict
    reason: str


@dataclass(frozen=True, slots=True)
class Decision:
    """A person's answer to "is this product that row?"."""

    model_id: str
    url: str
    same: bool
