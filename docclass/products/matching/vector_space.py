"""The classic method: near-identical names teach a weighted term vector for each row."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from rapidfuzz.fuzz import token_sort_ratio
from scipy import sparse

from docclass.products.attributes.vocabulary import Attributes
from docclass.products.attributes.words import fold

from .matcher import Matcher, fraction
from .pairs import Pair, Pairs
from .shortlist import cosines
from .words import UNSEEN_TEXTS

_REJECTED = -0.25


class VectorSpaceMatcher(Matcher):
    """Pairs more alike than `threshold` teach it, and a cosine of `cutoff` or more matches."""

    def __init__(
        self, threshold: float = 0.9, cutoff: float = 0.8, attributes: Attributes | None = None
    ) -> None:
        super().__init__(attributes, cutoff)
        self.threshold = fraction("threshold", threshold)

    def similarity(self, pair: Pair) -> float:
        """The edit similarity of the two texts, with their words sorted."""
        return token_sort_ratio(pair.model_text, pair.product_text, processor=fold) / 100

    def accept(self, pair: Pair) -> bool | None:
        return True if pair.similarity > self.threshold and not pair.doubt else None

    def teach(self, pairs: Pairs, labels: Sequence[bool | None]) -> Any:
        """Move each row's vector towards the offers labelled as its own (Rocchio's rule)."""
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.preprocessing import normalize

        texts = [each.text or "?" for each in pairs.row_profiles + pairs.offer_profiles]
        counts = CountVectorizer(analyzer=str.split).fit_transform(texts)
        rarity = np.log((len(texts) + UNSEEN_TEXTS) / counts.getnnz(axis=0))
        terms = normalize(counts @ sparse.diags(rarity))
        rows, offers = terms[: len(pairs.row_profiles)], terms[len(pairs.row_profiles) :]
        pull = [0.0 if label is None else 1.0 if label else _REJECTED for label in labels]
        pulls = sparse.csr_matrix(
            (pull, (pairs.row, pairs.offer)), (rows.shape[0], offers.shape[0])
        )
        return normalize((rows + pulls @ offers).maximum(0)), offers

    def classify(self, taught: Any, pairs: Pairs) -> Iterable[float]:
        rows, offers = taught
        return cosines(rows, offers, pairs.row, pairs.offer)
