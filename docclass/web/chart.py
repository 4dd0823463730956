"""Where the marks of a price chart go, in percent of its width and height."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from docclass.store.offers import PricePoint

_LINES = 4


@dataclass(frozen=True, slots=True)
class Step:
    """A price, which held from `left` to `right`."""

    point: PricePoint
    left: float
    right: float
    top: float


@dataclass(frozen=True, slots=True)
class Chart:
    steps: Sequence[Step]
    # (price, top) of each grid line.
    grid: Sequence[tuple[float, float]]
    currency: str | None
    last_seen: str


def price_chart(points: Sequence[PricePoint], last_seen: str | None) -> Chart:
    """Prices in another currency than the latest would not share its axis, and are left out."""
    currency = next((point.currency for point in reversed(points) if point.currency), None)
    points = [point for point in points if point.currency in (currency, None)]
    last_seen = max(last_seen or "", points[-1].seen_at)
    stamps = [*(point.seen_at for point in points), last_seen]
    times = [datetime.fromisoformat(stamp).timestamp() for stamp in stamps]
    span = max(times) - min(times)
    lefts = [round(100 * (time - min(times)) / span, 2) if span else 0 for time in times[:-1]]
    ticks = _ticks(min(point.price for point in points), max(point.price for point in points))

    def top(price: float) -> float:
        return round(100 * (ticks[-1] - price) / (ticks[-1] - ticks[0]), 2)

    steps = [
        Step(point, left, right, top(point.price))
        for point, left, right in zip(points, lefts, [*lefts[1:], 100], strict=True)
    ]
    return Chart(steps, [(tick, top(tick)) for tick in ticks], currency, last_seen)


def _ticks(low: float, high: float) -> list[float]:
    """Round amounts that enclose the two."""
    rough = max(high - low, abs(high) / 10, 0.04) / _LINES
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough * 0.999)
    return [step * n for n in range(math.ceil(low / step) - 1, math.floor(high / step) + 2)]
