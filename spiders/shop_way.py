"""What every way into a shop can do."""

from collections.abc import Sequence
from typing import ClassVar

from docclass.products.records import ModelTuple

from .shop_source import Source


class Way:
    # For the estimate at the start.
    requests_a_row: ClassVar[float] = 1.0
    other_requests: ClassVar[str] = ""
    # Whether, with no delay, several rows may be under way at once.
    side_by_side: ClassVar[bool] = False
    # Whether opening a known link is as cheap as finding it again.
    refreshes: ClassVar[bool] = True

    def __init__(self, source: Source, models: Sequence[ModelTuple]) -> None:
        self.source, self.models = source, models

    async def prepare(self, began: str) -> None:
        """Before the first row of the round that `began` then."""

    async def export(self, began: str) -> None:
        """Pass on all the shop's products, for a run with no catalogue."""
        raise NotImplementedError

    async def find(self, model: ModelTuple) -> None:
        """Pass on the offers that may be this row. Raises Miss if one may have been missed."""
        raise NotImplementedError

    async def has_gone_silent(self) -> bool:
        """Whether a request that brought products earlier in this run now brings none."""
        return False

    def fault(self) -> str | None:
        """Why, in hindsight, finding nothing here meant nothing."""
        return None
