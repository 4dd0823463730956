"""Tables of pairs: the matcher's verdicts, a person's answers, and pairs known to be right."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from os import PathLike

from docclass.errors import InputError
from docclass.items import Row
from docclass.products.candidates import candidate_id
from docclass.products.catalogue import Catalogue
from docclass.products.records import Match, ModelTuple, ScrapedProduct
from docclass.tables import Table, cell_text, key, read_table

PAIR_COLUMNS = ("model_id", "candidate_id", "score", "verdict", "reason")
REVIEW_COLUMNS = (
    "answer", "model_name", "candidate_name", "price", "source", "url", "score", "reason",
    "model_id", "candidate_id",
)  # fmt: skip

_ANSWER_HEADERS = ("answer", "resposta", "decision", "label", "verdict")
_WORDS = {
    **dict.fromkeys(("yes", "y", "true", "1", "sim", "s", "verdadeiro"), True),
    **dict.fromkeys(("no", "n", "false", "0", "nao", "falso"), False),
    **dict.fromkeys(("undo", "desfazer"), None),
}
_UNANSWERED = ("", "matched", "review")


@dataclass(frozen=True, slots=True)
class Reply:
    """A person's answer. `offer` is a URL if it is not a candidate; `same` is None for undo."""

    model: ModelTuple
    offer: ScrapedProduct | str
    same: bool | None


@dataclass(frozen=True, slots=True)
class Accuracy:
    found: int
    right: int
    known: int

    def __str__(self) -> str:
        precision, recall = self.right / (self.found or 1), self.right / (self.known or 1)
        f1 = 2 * self.right / (self.found + self.known or 1)
        return (
            f"precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f} "
            f"({self.right:,} right of {self.found:,})"
        )


@dataclass(frozen=True, slots=True)
class KnownPairs:
    # (row id, offer URL)
    pairs: frozenset[tuple[str, str]]
    # Every row that the file speaks of, also to say that it has no counterpart.
    rows: frozenset[str]

    def accuracy(self, matches: Iterable[Match]) -> Accuracy:
        found = {(match.model.id, match.product.url) for match in matches}
        return Accuracy(len(found), len(found & self.pairs), len(self.pairs))


class PairTables:
    """Writes and reads the tables that name this catalogue's rows and these offers by id."""

    def __init__(self, catalogue: Catalogue, products: Sequence[ScrapedProduct]) -> None:
        self._dialect = catalogue.dialect
        self._models = {model.id: model for model in catalogue.models}
        uses = Counter(map(candidate_id, products))
        self._ids = {
            p.url: candidate_id(p) if uses[candidate_id(p)] == 1 else p.url for p in products
        }
        self._products = {p.url: p for p in products} | {self._ids[p.url]: p for p in products}

    def pair_rows(self, matches: Iterable[Match]) -> list[Row]:
        cells = map(self._cells, matches)
        return [Row({name: each[name] for name in PAIR_COLUMNS}, PAIR_COLUMNS) for each in cells]

    def review_rows(self, matches: Iterable[Match]) -> list[Row]:
        """The doubtful pairs, with what a person needs to judge them."""
        doubtful = (match for match in matches if match.verdict == "review")
        return [Row(self._cells(match), REVIEW_COLUMNS, self._dialect) for match in doubtful]

    def _cells(self, match: Match) -> dict[str, object]:
        offer = match.product
        score = round(float(match.score), 3)
        return {
            "answer": "",
            "model_name": match.model.name,
            "candidate_name": offer.name,
            "price": offer.price,
            "source": offer.source,
            "url": offer.url if "://" in offer.url else "",
            # Rounding must not make a pair "more likely than not".
            "score": min(score, 0.499) if match.score < 0.5 else score,
            "verdict": match.verdict,
            "reason": match.reason,
            "model_id": match.model.id,
            "candidate_id": self._ids.get(offer.url, offer.url),
        }

    def read_replies(self, *paths: str | PathLike[str]) -> list[Reply]:
        """The answers typed into pairs files, over the verdicts or in an `answer` column."""
        tables = (read_table(path, expect=(*PAIR_COLUMNS, *REVIEW_COLUMNS)) for path in paths)
        replies: dict[tuple[str, str], tuple[str, Reply]] = {}
        for where, model_id, offer_id, answer in chain.from_iterable(map(self._lines, tables)):
            if not answer:
                continue
            for reply in self._replies(where, model_id, offer_id, answer):
                url = reply.offer if isinstance(reply.offer, str) else reply.offer.url
                earlier, first = replies.setdefault((reply.model.id, url), (where, reply))
                if first.same != reply.same:
                    raise InputError(
                        f"{where} contradicts {earlier} about '{model_id}' "
                        f"and '{url}'. Keep one answer."
                    )
        return [reply for _, reply in replies.values()]

    def read_known(self, path: str | PathLike[str]) -> KnownPairs:
        """Pairs that are right. One whose offer is no candidate still counts against recall."""
        table = read_table(path, expect=PAIR_COLUMNS)
        pairs, rows = set(), set()
        for where, model_id, offer_id, answer in self._lines(table):
            if model := self._models.get(model_id):
                rows.add(model.id)
                offer = self._products.get(offer_id)
                if offer_id and (not answer or _meaning(where, answer)):
                    pairs.add((model.id, offer.url if offer else offer_id))
        if not rows:
            raise InputError(f"{table.name}: no model_id in it is the id of a catalogue row.")
        return KnownPairs(frozenset(pairs), frozenset(rows))

    def _lines(self, table: Table) -> Iterator[tuple[str, str, str, str]]:
        if not table.columns:
            return
        model, offer = table.require("model_id"), table.require("candidate_id", "url")
        answers = list(filter(None, map(table.column, _ANSWER_HEADERS)))
        model_ids, offer_ids = _Spellings(self._models), _Spellings(self._products)
        for line, row in zip(table.lines, table.rows, strict=True):
            typed = (cell_text(row[column]) for column in answers)
            yield (
                f"{table.name}, row {line}",
                model_ids.restore(cell_text(row[model])),
                offer_ids.restore(cell_text(row[offer])),
                next((text for text in typed if text.lower() not in _UNANSWERED), ""),
            )

    def _replies(self, where: str, model_id: str, offer_id: str, answer: str) -> Iterator[Reply]:
        if (model := self._models.get(model_id)) is None:
            raise InputError(f"{where}: the catalogue has no row '{model_id}'. {_STALE}")
        offer = self._products.get(offer_id, offer_id)
        if _is_url(answer):
            right = self._products.get(answer, answer)
            yield Reply(model, right, True)
            if right == offer or not offer_id:
                return
            answer = "no"
        if isinstance(offer, str) and not _is_url(offer):
            raise InputError(f"{where}: there is no candidate '{offer_id}'. {_STALE}")
        yield Reply(model, offer, _meaning(where, answer))


_STALE = "Correct the id, which a spreadsheet may have rounded, or delete that line."


def _is_url(text: str) -> bool:
    return text.startswith(("http://", "https://"))


def _meaning(where: str, answer: str) -> bool | None:
    if key(answer) not in _WORDS:
        raise InputError(
            f"{where}: '{answer[:60]}' is not an answer. "
            "Type yes, no, undo, or the right offer's URL, starting with https://."
        )
    return _WORDS[key(answer)]


class _Spellings:
    """Ids as a spreadsheet gives them back: `007` as `7`, and `-a` behind an apostrophe."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = defaultdict(list)
        for each in ids:
            self._ids[self._bare(each)].append(each)

    def restore(self, typed: str) -> str:
        alike = self._ids.get(self._bare(typed), ()) if typed else ()
        return alike[0] if len(alike) == 1 else typed

    @staticmethod
    def _bare(text: str) -> str:
        whole = re.fullmatch(r"(\d+)(?:[.,]0)?", text)
        return whole[1].lstrip("0") if whole else text.removeprefix("'")
