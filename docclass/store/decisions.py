"""People's answers to "is this offer that row?"."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Boolean, Column, Table, or_, select

from docclass.products.identity import catalogue_key, offer_key, row_description, row_key
from docclass.products.records import Decision, ModelTuple, ScrapedProduct
from docclass.store.database import Store, upsert
from docclass.store.schema import AnyText, metadata, now

__all__ = ["Decisions", "catalogue_key"]

decisions = Table(
    "decisions",
    metadata,
    Column("catalogue", AnyText, primary_key=True),
    # The digests of products/identity.py.
    Column("row", AnyText, primary_key=True),
    Column("offer", AnyText, primary_key=True),
    Column("description", AnyText, nullable=False, index=True),
    Column("url", AnyText, nullable=False),
    Column("same", Boolean, nullable=False),
    Column("decided_at", AnyText, nullable=False),
)

# An offer that has not been seen yet is given by its URL.
Offer = ScrapedProduct | str


@dataclass(frozen=True, slots=True)
class Decisions:
    """The answers for one catalogue. `catalogue` is what `catalogue_key` gives for it.

    An answer lapses when its row becomes another product. It follows a row that is copied
    unchanged into another catalogue, so a file can be renamed or moved.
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
                "row": row_key(model),
                "offer": offer_key(offer),
                "description": row_description(model),
                "url": offer if isinstance(offer, str) else offer.url,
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
        own = (decisions.c.catalogue == self.catalogue) & (decisions.c.row == row_key(model))
        copied = decisions.c.description == row_description(model)
        with self.store.write() as connection:
            connection.execute(
                decisions.delete().where(decisions.c.offer == offer_key(offer), or_(own, copied))
            )

    def load(
        self, models: Iterable[ModelTuple], products: Iterable[ScrapedProduct] = ()
    ) -> list[Decision]:
        """The answers about `models`, for a matcher.

        An offer that has an id and no URL is recognised only among `products`.
        """
        with self.store.read() as connection:
            stored = connection.execute(select(decisions).order_by(decisions.c.decided_at)).all()
        if not stored:
            return []
        own, copied, urls = defaultdict(list), defaultdict(list), defaultdict(list)
        for answer in stored:
            if answer.catalogue == self.catalogue:
                own[answer.row].append(answer)
            else:
                copied[answer.description].append(answer)
        for product in products:
            urls[offer_key(product)].append(product.url)
        found: dict[tuple[str, str], bool] = {}
        for model in models:
            inherited = copied.get(row_description(model), []) if copied else []
            for answer in inherited + own.get(row_key(model), []):
                unseen = [answer.url] if "://" in answer.url else []
                for url in urls.get(answer.offer, unseen):
                    found[model.id, url] = answer.same
        return [Decision(*pair, same) for pair, same in sorted(found.items())]
