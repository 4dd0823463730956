"""Which rows a shop is asked about in this run, and keeping the place for the next."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict
from functools import partial

from docclass.products.records import ModelTuple
from docclass.store import tries
from docclass.store.schema import now

from .shop_source import Source


def begin(source: Source, unfinished: str | None = None) -> tuple[str, bool]:
    """The round that this run is in, and whether an earlier run began it."""
    store = source.run.store
    walk = tries.load_walk(store, source.name, source.way)
    earlier = (unfinished or (walk and walk[0])) if source.options.refresh else None
    began = earlier or now()
    if not (walk and walk[0] == began):
        tries.save_walk(store, source.name, source.way, began, source.options.listing)
    return began, bool(earlier)


def end(source: Source) -> None:
    """A round ends once its results are out, so a run killed while matching need not ask again."""
    source.run.finally_.append(partial(tries.end_walk, source.run.store, source.name, source.way))


class Round:
    """Begins a round, or takes up the one that a stopped run left.

    The rows in `urgent` have been given an address by a person, and go first.
    """

    def __init__(
        self, source: Source, models: Sequence[ModelTuple], urgent: Collection[str] = ()
    ) -> None:
        self._store, self._name = source.run.store, source.name
        options = source.options
        stored = tries.load(self._store, source.name, models)
        self.states = {row: state for row, state in stored.items() if state.way == source.way}
        self.has_history = any(state.outcome == "done" for state in self.states.values())
        self.began, self.resumed = begin(source, tries.unfinished_round(self.states.values()))
        self.finished: list[ModelTuple] = []
        due = [m for m in models if m.name and (m.id in urgent or not self._is_done(m))]
        due.sort(key=lambda model: (model.id not in urgent, self._state(model).tried_at or ""))
        self.rows = _equal_names_together(due[: options.max_objects])
        # A changed address is another shop, to which the old links say nothing.
        blank = asdict(tries.Try(source.way))
        self._save((m for m in models if m.id in stored and m.id not in self.states), blank)
        self._save(self.rows, {"way": source.way, "due_in": self.began})
        if options.listing:
            # A listing is about every row at once, so what it shows counts even if it is cut off.
            new = (model for model in self.rows if not self._state(model).asked_in)
            self._save(new, {"asked_in": self.began})

    def finish(
        self,
        models: Sequence[ModelTuple],
        outcome: tries.Outcome,
        reason: str = "",
        *,
        searched: bool = False,
    ) -> None:
        change = self._ended(outcome, reason) | {"tried_at": now()}
        never_searched = [model for model in models if not self._state(model).searched_in]
        self._save(models, change | ({"searched_in": self.began} if searched else {}))
        if outcome == "done" and not searched:
            self._save(never_searched, {"searched_in": self.began})
        self.finished += [*models] if outcome == "done" else []

    def give_up(self, models: Sequence[ModelTuple], outcome: tries.Outcome, reason: str) -> None:
        """These rows were not asked about, so they keep their places in the queue."""
        self._save(models, self._ended(outcome, reason))

    def _ended(self, outcome: tries.Outcome, reason: str) -> dict[str, object]:
        return {"outcome": outcome, "reason": reason, "asked_in": self.began, "due_in": None}

    def _state(self, model: ModelTuple) -> tries.Try:
        return self.states.get(model.id) or tries.Try()

    def _is_done(self, model: ModelTuple) -> bool:
        state = self._state(model)
        return state.asked_in == self.began and state.outcome == "done" and not state.due_in

    def _save(self, models: Iterable[ModelTuple], change: dict[str, object]) -> None:
        tries.save(self._store, self._name, ((model, change) for model in models))


def _equal_names_together(models: list[ModelTuple]) -> list[ModelTuple]:
    """They share one request only while its reply is still kept."""
    groups: dict[str, list[ModelTuple]] = {}
    for model in models:
        groups.setdefault(model.name.casefold(), []).append(model)
    return [model for group in groups.values() for model in group]
