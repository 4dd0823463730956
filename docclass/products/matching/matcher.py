"""The matcher, as steps that a subclass may replace one by one."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from docclass.errors import InputError
from docclass.products.attributes.vocabulary import Attributes, Vocabulary
from docclass.products.records import Decision, Match, ModelTuple, ScrapedProduct

from . import scoring
from .answers import Answers, correction
from .arrays import Floats, sigmoid
from .lessons import lessons
from .pairs import Pair, Pairs, Side
from .profiles import of_model, of_product
from .verdicts import verdicts

_ANSWERED = 12.0


class Matcher:
    """Decides, with no labels, which offers are which rows.

    `attributes` adds values that tell products apart, such as `{"roast": ["light", "dark"]}`.
    `cutoff` is the score from which a pair with no conflict is `matched`.
    """

    def __init__(self, attributes: Attributes | None = None, cutoff: float = 0.8) -> None:
        self.cutoff = fraction("cutoff", cutoff)
        self._vocabulary = Vocabulary(attributes)
        self._weights = scoring.shipped_weights()

    def match(
        self,
        models: Sequence[ModelTuple],
        products: Sequence[ScrapedProduct],
        decisions: Iterable[Decision] = (),
    ) -> list[Match]:
        """Every pair worth keeping, by row id and then best first. Decisions always win."""
        if not models or not products:
            return []
        pairs, answers = self._paired(models, products, decisions)
        if not len(pairs):
            return []
        scores = self.classify(self.teach(pairs, self._labels(pairs)), pairs)
        pairs.score = _checked("classify", scores, len(pairs))
        found = answers.applied_to(verdicts(pairs, self.is_match))
        return sorted(found, key=lambda m: (m.model.id, -m.score, m.product.source, m.product.url))

    def model_text(self, model: ModelTuple) -> str:
        return model.name

    def product_text(self, product: ScrapedProduct) -> str:
        return product.name

    def similarity(self, pair: Pair) -> float:
        """From 0 to 1. By default, the cosine of the texts' character sequences."""
        return pair.similarity

    def accept(self, pair: Pair) -> bool | None:
        """Whether to teach this pair as a match, as a mismatch, or (None) not at all."""
        return None if 0.3 < pair.score < 0.7 else pair.score > 0.5

    def teach(self, pairs: Pairs, labels: Sequence[bool | None]) -> Any:
        """Learn from the labelled pairs. What it returns is handed to `classify`."""
        same, different = (np.array([label is it for label in labels]) for it in (True, False))
        return lessons(pairs, same, different)

    def classify(self, taught: Any, pairs: Pairs) -> Iterable[float]:
        """For each pair, the probability that it is a match."""
        strength = scoring.strengths(pairs, self._weights)
        odds = self._odds(pairs, strength, taught)
        if pairs.answer.any():
            settled = np.where(pairs.answer, _ANSWERED * pairs.answer, strength)
            odds = self._odds(pairs, settled, taught) + correction(pairs, odds)
        return sigmoid(odds)

    def is_match(self, pair: Pair) -> bool:
        """Whether to merge this pair with nobody looking."""
        return pair.score >= self.cutoff and not pair.doubt

    def _paired(
        self,
        models: Sequence[ModelTuple],
        products: Sequence[ScrapedProduct],
        decisions: Iterable[Decision] = (),
    ) -> tuple[Pairs, Answers]:
        models = sorted(models, key=lambda model: model.id)
        products = sorted(products, key=lambda product: (product.source, product.url))
        rows = Side((of_model(model, self.model_text(model)), model) for model in models)
        offers = Side((of_product(each, self.product_text(each)), each) for each in products)
        answers = Answers(decisions, rows, offers)
        pairs = Pairs(rows, offers, self._vocabulary, answers.of_listings)
        answers.mark(pairs)
        if type(self).similarity is not Matcher.similarity:
            pairs.similarity = _checked("similarity", map(self.similarity, pairs), len(pairs))
        return pairs, answers

    def _labels(self, pairs: Pairs) -> list[bool | None]:
        contest = scoring.Contest.of(pairs, scoring.strengths(pairs, self._weights))
        pairs.score = scoring.first_guess(pairs, contest)
        labels = (
            answer > 0 if answer else self.accept(pair)
            for pair, answer in zip(pairs, pairs.answer.tolist(), strict=True)
        )
        return [None if label is None else bool(label) for label in labels]

    def _odds(self, pairs: Pairs, strength: Floats, taught: scoring.Features) -> Floats:
        contest = scoring.Contest.of(pairs, strength)
        features = {**scoring.rivalry_features(pairs, contest), **taught}
        odds = scoring.weighed(features, self._weights["context"])
        return scoring.in_market(pairs, contest, odds)


def fraction(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InputError(f"{name} = {value!r:.40}: give a number from 0 to 1.")
    return float(value)


def _checked(step: str, values: Iterable[float], count: int) -> Floats:
    array = np.fromiter(values, float)
    if len(array) != count or not ((array >= 0) & (array <= 1 + 1e-6)).all():
        raise InputError(f"The matcher's {step} must give each pair a number from 0 to 1.")
    return array.clip(0, 1)
