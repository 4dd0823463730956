"""What the store knows about a catalogue: the offers that count, and why a row has none."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from docclass.products.catalogue import Catalogue
from docclass.products.enrich import Matches, Obedient, Result, merged_rows
from docclass.products.fusion import Merger
from docclass.products.records import Decision, Match, MatchStatus, ModelTuple
from docclass.store import tries
from docclass.store.database import Store
from docclass.store.offers import load_offers, offer_sources

_WORST_FIRST: tuple[MatchStatus, ...] = ("failed", "blocked", "untried")
_NOT_REACHED = tries.Try(reason="no run has reached this row yet")


class Findings:
    """The stored offers of `sources` for a catalogue. By default, those of every source.

    An offer counts for a row only if the source showed it when last asked about that row, or
    since. So a price never outlives its page, nor stands in for a shop that has broken.
    """

    def __init__(
        self, store: Store, catalogue: Catalogue, sources: Iterable[str] | None = None
    ) -> None:
        self._store, self._catalogue = store, catalogue
        # With no sources named, a row that was never crawled is matched against all there is.
        self._crawled = sources is not None
        with_offers = offer_sources(store)
        names = sorted({*with_offers, *tries.sources(store)} if sources is None else sources)
        states = {name: tries.load(store, name, catalogue.models) for name in names}
        self._tries = {
            name: rows
            for name, rows in states.items()
            if self._crawled or rows or name in with_offers
        }
        self._latest_round = {
            name: max((state.due_in or state.asked_in or "" for state in rows.values()), default="")
            for name, rows in self._tries.items()
        }
        self.products = [
            product
            for name, rows in self._tries.items()
            for product in load_offers(store, name, self._oldest_search(rows.values()))
        ]

    def match(self, matcher: Matches, merger: Merger, decisions: Sequence[Decision] = ()) -> Result:
        """Every row, merged. Load `decisions` for `self.products`."""
        models = self._catalogue.models
        pairs = Obedient(matcher).match(models, self.products, decisions) if self.products else []
        place = {model.id: place for place, model in enumerate(models)}
        pairs = sorted(
            map(self._dated, filter(self._counts, pairs)),
            key=lambda pair: (place[pair.model.id], -pair.score, pair.product.url),
        )
        unmatched = {model.id: self._why_none(model, self._tries) for model in models}
        dialect, sources = self._catalogue.dialect, self._tries
        rows = merged_rows(models, pairs, merger, unmatched, dialect=dialect, sources=sources)
        for model, row in zip(models, rows, strict=True):
            # One shop's offer must not pass for the best that all the shops have.
            if row["match_status"] in ("matched", "review") and (gap := unmatched[model.id][1]):
                row["match_reason"] = f"{row['match_reason']} {gap}"
        if merger.mode == "per_source":
            for model, row in zip(models, rows, strict=True):
                for name in sources:
                    if (column := f"match_status_{name}") in row and not row[column]:
                        row[column] = self._why_none(model, [name])[0]
        return Result(rows, pairs)

    def keep_links(self, pairs: Iterable[Match]) -> None:
        """Remember what matched, so that the next run refreshes it and need not search."""
        links: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for pair in pairs:
            if pair.verdict == "matched":
                links[pair.product.source, pair.model.id].append(pair.product.url)
        for name, rows in self._tries.items():
            changed = (
                (model, {"links": urls})
                for model in self._catalogue.models
                if (state := rows.get(model.id)) and state.outcome == "done"
                if (urls := sorted(links.get((name, model.id), ()))) != list(state.links)
            )
            tries.save(self._store, name, changed)

    def _oldest_search(self, states: Iterable[tries.Try]) -> str:
        """The offers that lost to a link stay in, so that the link is judged as it was before."""
        rounds = filter(None, (state.searched_in or state.asked_in for state in states))
        return min(rounds, default=tries.NEVER if self._crawled else "")

    def _state(self, source: str, model: ModelTuple) -> tries.Try | None:
        return self._tries[source].get(model.id, _NOT_REACHED if self._crawled else None)

    def _counts(self, pair: Match) -> bool:
        state = self._state(pair.product.source, pair.model)
        if state is None:
            return True
        return state.asked_in is not None and (pair.product.seen_at or "") >= state.asked_in

    def _dated(self, pair: Match) -> Match:
        if (seen := pair.product.seen_at or "") < self._latest_round[pair.product.source]:
            return replace(pair, reason=f"{pair.reason} Not checked since {seen[:10]}.")
        return pair

    def _why_none(self, model: ModelTuple, sources: Iterable[str]) -> tuple[MatchStatus, str]:
        # A shop that was asked about only some of the rows may well sell the others.
        asked = (name for name in sources if self._crawled or self._tries[name])
        states = {name: self._tries[name].get(model.id, _NOT_REACHED) for name in asked}
        for status in _WORST_FIRST:
            reasons = [
                f"{name}: {state.reason or _NOT_REACHED.reason}."
                for name, state in states.items()
                if state.outcome == status
            ]
            if reasons and model.name:
                return status, " ".join(reasons)
        return "not_found", ""
