"""People's answers to "is this offer that row?"."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import JSON, Boolean, Column, Row, Table, select

from docclass.products.identity import catalogue_key, contradicts, offer_key, row_facts, row_label
from docclass.products.records import Decision, ModelTuple, ScrapedProduct
from docclass.store.database import Store, upsert
from docclass.store.schema import AnyText, metadata, now

__all__ = ["Decisions", "catalogue_key"]

decisions = Table(
    "decisions",
    metadata,
    # The digests of products/identity.py.
    Column("row", AnyText, primary_key=True),
    Column("offer", AnyText, primary_key=True),
    Column("catalogue", AnyText, primary_key=True),
    # What the row said of its product when the answer was given.
    Column("facts", JSON, nullable=False),
    Column("url", AnyText, nullable=False),
    # The URL was typed in, and was no candidate then.
    Column("typed", Boolean, nullable=False),
    Column("same", Boolean, nullable=False),
    Column("decided_at", AnyText, nullable=False),
)

# An offer that has not been seen yet is given by its URL.
Offer = ScrapedProduct | str


@dataclass(frozen=True, slots=True)
class Decisions:
    """The answers for one catalogue. `catalogue` is what `catalogue_key` gives for it.

    An answer lapses when its row becomes another product. It follows its row into a renamed
    file, or into an enriched sheet, if the id and the name are the same and no cell disagrees.
    """

    store: Store
    catalogue: str

    def decide(self, model: ModelTuple, offer: Offer, same: bool) -> None:
        self.decide_all([(model, offer, same)])

    def decide_all(self, answers: Iterable[tuple[ModelTuple, Offer, bool]]) -> None:
        moment = now()
        records = [
            {
                "catalogue": self.catalogue,
                "row": row_label(model),
                "offer": offer_key(offer),
                "facts": row_facts(model),
                "url": offer if isinstance(offer, str) else offer.url,
                "typed": isinstance(offer, str),
                "same": same,
                "decided_at": moment,
            }
            for model, offer, same in answers
        ]
        distinct = {(record["row"], record["offer"]): record for record in records}
        with self.store.write() as connection:
            upsert(connection, decisions, list(distinct.values()))

    def undo(self, model: ModelTuple, offer: Offer) -> None:
        """Forget an answer, so that the matcher decides again."""
        pair = {"row": row_label(model), "offer": offer_key(offer)}
        with self.store.write() as connection:
            for answer in connection.execute(select(decisions).filter_by(**pair)).all():
                if self._holds(answer, model):
                    connection.execute(
                        decisions.delete().filter_by(**pair, catalogue=answer.catalogue)
                    )

    def load(
        self, models: Iterable[ModelTuple], products: Iterable[ScrapedProduct] = ()
    ) -> list[Decision]:
        """The answers about `models`, for a matcher.

        An offer that has an id and no URL is recognised only among `products`.
        """
        urls = defaultdict(list)
        answers = self._about(models)
        for product in products if answers else ():
            urls[offer_key(product)].append(product.url)
        return [
            Decision(model_id, url, answer.same)
            for (model_id, _), answer in answers.items()
            for url in urls.get(answer.offer, [answer.url] if "://" in answer.url else [])
        ]

    def addresses(
        self, models: Iterable[ModelTuple], products: Iterable[ScrapedProduct] = ()
    ) -> list[Decision]:
        """The URLs that were typed in as the right ones, and that are not among `products`."""
        seen = {product.url for product in products}
        return [
            Decision(model_id, answer.url, True)
            for (model_id, _), answer in self._about(models).items()
            if answer.same and answer.typed and answer.url not in seen
        ]

    def _about(self, models: Iterable[ModelTuple]) -> dict[tuple[str, str], Row[Any]]:
        """The answer that prevails for each row id and offer: this catalogue's, or the newest."""
        own = decisions.c.catalogue == self.catalogue
        query = select(decisions).order_by(decisions.c.offer, own, decisions.c.decided_at)
        by_row = defaultdict(list)
        with self.store.read() as connection:
            for answer in connection.execute(query):
                by_row[answer.row].append(answer)
        return {
            (model.id, answer.offer): answer
            for model in (models if by_row else ())
            for answer in by_row.get(row_label(model), ())
            if self._holds(answer, model)
        }

    def _holds(self, answer: Row[Any], model: ModelTuple) -> bool:
        return not contradicts(answer.facts, model, in_anything=answer.catalogue != self.catalogue)
