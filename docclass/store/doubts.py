"""What the review queue needs of a run: the rows that have a doubtful offer, before merging."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from sqlalchemy import JSON, Column, Integer, Table, func, select

from docclass.products.catalogue import Catalogue
from docclass.products.enrich import Result
from docclass.products.fusion import Merger
from docclass.products.options import EnrichOptions
from docclass.products.records import Match, ModelTuple, ScrapedProduct
from docclass.store.database import Store
from docclass.store.findings import Findings
from docclass.store.runs import RUNS_WITH_RESULTS, RunRecord, runs
from docclass.store.schema import metadata

doubts = Table(
    "doubts",
    metadata,
    # Those of the merged row in `results`.
    Column("run_id", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("doubt", JSON, nullable=False),
)

_OFFER_FIELDS = tuple(field.name for field in fields(ScrapedProduct))


@dataclass(frozen=True, slots=True)
class Doubt:
    position: int
    model: ModelTuple
    # All of the row's pairs, the sure ones too.
    pairs: tuple[Match, ...]
    # Its statuses and reason if it had no offer, such as that another shop failed. May be empty.
    unmatched: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Replay:
    """A matcher that repeats what a run found."""

    pairs: Sequence[Match] = ()

    def match(self, *_: object) -> list[Match]:
        return list(self.pairs)


def keep_doubts(
    store: Store,
    record: RunRecord,
    options: EnrichOptions,
    catalogue: Catalogue,
    merger: Merger,
    result: Result,
    crawled: bool,
) -> None:
    """Let a run be reviewed and downloaded. `crawled` says that the offers are the store's."""
    rules = {name: f"{rule.when} {rule.pick or ''}".strip() for name, rule in merger.rules.items()}
    currency = merger.for_table(catalogue.models, result.pairs).currency
    record.details |= {
        "catalogue": options.catalogue_key(),
        "name_columns": catalogue.name_columns,
        "header": result.rows[0].columns if result.rows else (),
        "dialect": asdict(catalogue.dialect),
        "merger": {"rules": rules, "mode": merger.mode, "prefer": merger.prefer},
        "currency": currency,
    }
    doubtful = {pair.model.id for pair in result.pairs if pair.verdict == "review"}
    pairs = defaultdict(list)
    for pair in result.pairs:
        if pair.model.id in doubtful:
            pairs[pair.model.id].append(pair)
    models = {place: model for place, model in enumerate(catalogue.models) if model.id in doubtful}
    bare: Sequence[Mapping[str, Any]] = [{}] * len(models)
    if crawled and models:
        theirs = replace(catalogue, models=tuple(models.values()))
        bare = Findings(store, theirs, record.details.get("sources")).match(Replay(), merger).rows
    kept = [
        {"run_id": record.id, "position": place, "doubt": _packed(model, pairs[model.id], row)}
        for (place, model), row in zip(models.items(), bare, strict=True)
    ]
    source = select(runs.c.source).filter_by(id=record.id).scalar_subquery()
    newest_first = select(runs.c.id).filter_by(source=source).order_by(runs.c.id.desc())
    with store.write() as connection:
        old = newest_first.offset(RUNS_WITH_RESULTS)
        connection.execute(doubts.delete().where(doubts.c.run_id.in_(old)))
        if kept:
            connection.execute(doubts.insert(), kept)


def load_doubts(store: Store, run_id: int) -> list[Doubt]:
    query = select(doubts.c.position, doubts.c.doubt).filter_by(run_id=run_id).order_by("position")
    with store.read() as connection:
        return [_unpacked(position, doubt) for position, doubt in connection.execute(query)]


def latest_with_doubts(store: Store) -> int | None:
    """The newest finished run that had any."""
    finished = select(runs.c.id).where(runs.c.finished_at.is_not(None))
    query = select(func.max(doubts.c.run_id)).where(doubts.c.run_id.in_(finished))
    with store.read() as connection:
        run_id: int | None = connection.scalar(query)
    return run_id


def _packed(model: ModelTuple, pairs: Sequence[Match], bare: Mapping[str, Any]) -> dict[str, Any]:
    told = ("match_status", "match_reason")
    return {
        "model": [model.id, model.name, dict(model.fields)],
        "pairs": [[_plain(p.product), float(p.score), p.verdict, p.reason] for p in pairs],
        "unmatched": {column: cell for column, cell in bare.items() if column.startswith(told)},
    }


def _plain(product: ScrapedProduct) -> dict[str, Any]:
    return {name: getattr(product, name) for name in _OFFER_FIELDS} | {"info": dict(product.info)}


def _unpacked(position: int, doubt: Mapping[str, Any]) -> Doubt:
    model = ModelTuple(*doubt["model"])
    pairs = tuple(Match(model, ScrapedProduct(**offer), *rest) for offer, *rest in doubt["pairs"])
    return Doubt(position, model, pairs, doubt["unmatched"])
