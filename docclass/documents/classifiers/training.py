"""Fitting a classifier, and calibrating it on examples that it was not fitted to."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from docclass.documents.classifiers.evaluation import evaluate
from docclass.documents.classifiers.features import MAX_CHARACTERS, terms_of
from docclass.documents.classifiers.model import (
    Classifier,
    indicators,
    label_sets,
    log_odds,
    probabilities,
)
from docclass.errors import InputError

MAX_EXAMPLES = 200_000
MAX_LABELS = 500
MAX_EXAMPLES_TIMES_LABELS = 20_000_000
MAX_TOTAL_CHARACTERS = 200_000_000

_FOLDS = 5
# The commonest terms are kept: at most this many, and fewer if there are many labels.
_MAX_TERMS, _MAX_WEIGHTS = 300_000, 25_000_000
# With fewer examples, a term that is in just one of them is still worth keeping.
_FEW_EXAMPLES = 500
_COST = 0.5
# Log-odds for each unit of margin, below zero and above, until the examples say otherwise.
_USUAL_SLOPES = np.array([5.0, 1.5])
# The margin of a label that no example, or every example, has.
_CERTAIN = 1.5


def train(
    texts: Iterable[str],
    labels: Iterable[str | Iterable[str]],
    *,
    multi_label: bool = False,
) -> Classifier:
    """Learn from texts, each with a label or a list of labels.

    If any text has several labels or none, the classifier is multi-label unasked.
    """
    texts, sets = [text[:MAX_CHARACTERS] for text in texts], label_sets(labels)
    names = tuple(sorted(set().union(*sets)))
    multi_label = multi_label or any(len(each) != 1 for each in sets)
    _check(texts, sets, names)
    truth = indicators(sets, names)
    terms, idf, matrix = _vectors(texts, len(names))

    folds = _folds(texts, truth)
    margins, learnt = np.zeros(truth.shape), np.zeros(truth.shape, bool)
    for fold in np.unique(folds):
        held = folds == fold
        weights, bias = _fit(matrix[~held], truth[~held])
        margins[held], learnt[held] = matrix[held] @ weights + bias, truth[~held].any(axis=0)
    calibration = _calibration(margins, truth, learnt, multi_label)

    weights, bias = _fit(matrix, truth)
    held_out = probabilities(log_odds(margins, *calibration), multi_label)
    return Classifier(
        names,
        multi_label,
        terms,
        idf,
        weights.astype(np.float16),
        bias.astype(np.float32),
        calibration.astype(np.float32),
        held_out=evaluate(names, truth, held_out, multi_label),
    )


def _check(texts: Sequence[str], sets: Sequence[frozenset[str]], names: Sequence[str]) -> None:
    if len(texts) != len(sets):
        raise InputError(f"There are {len(texts):,} texts, but labels for {len(sets):,}.")
    if len(set(sets)) < 2:
        found = f"all are labelled '{', '.join(names)}'" if names else "none has a label"
        raise InputError(f"Give examples of at least two classes: {found}.")
    if len(names) > MAX_LABELS:
        raise InputError(
            f"There are {len(names):,} labels, such as '{names[0][:60]}'; "
            f"the limit is {MAX_LABELS}. Join some of them."
        )
    most = min(MAX_EXAMPLES, MAX_EXAMPLES_TIMES_LABELS // len(names))
    if len(texts) > most or sum(map(len, texts)) > MAX_TOTAL_CHARACTERS:
        raise InputError(
            f"There are {len(texts):,} examples, with {sum(map(len, texts)):,} characters; the "
            f"limits are {most:,} and {MAX_TOTAL_CHARACTERS:,}. Train on a sample."
        )


def _vectors(
    texts: Sequence[str], labels: int
) -> tuple[NDArray[np.uint64], NDArray[np.float32], Any]:
    """The terms kept, their inverse document frequencies, and a row of TF-IDF for each text."""
    from scipy.sparse import csr_matrix
    from sklearn.preprocessing import normalize

    hashes, frequencies = zip(*(terms_of(text).weighted() for text in texts), strict=True)
    starts = np.cumsum([0, *map(len, hashes)])
    terms, counts = np.unique(np.concatenate(hashes), return_counts=True)
    common = np.argsort(-counts, kind="stable")[: min(_MAX_TERMS, _MAX_WEIGHTS // labels)]
    kept = np.sort(common[counts[common] >= (1 if len(texts) < _FEW_EXAMPLES else 2)])
    if not len(kept):
        raise InputError("The examples have no words to learn from. Give longer texts.")
    columns = np.concatenate([terms.searchsorted(each).astype(np.int32) for each in hashes])
    matrix = csr_matrix((np.concatenate(frequencies), columns, starts))[:, kept]
    idf = (1 + np.log((1 + len(texts)) / (1 + counts[kept]))).astype(np.float32)
    matrix.data *= idf[matrix.indices]
    return terms[kept], idf, normalize(matrix, copy=False)


def _folds(texts: Sequence[str], truth: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Examples are dealt out by their rarest label. Copies stay together, or they would flatter."""
    by_rarity = truth[:, truth.sum(axis=0).argsort(kind="stable")]
    rarest = np.where(by_rarity.any(axis=1), by_rarity.argmax(axis=1), -1)
    shuffled = np.random.default_rng(0).permutation(len(texts))
    fold_of: dict[str, int] = {}
    for number in shuffled[rarest[shuffled].argsort(kind="stable")].tolist():
        fold_of.setdefault(texts[number], len(fold_of) % _FOLDS)
    return np.array([fold_of[text] for text in texts])


def _fit(matrix: Any, truth: NDArray[np.bool_]) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """A balanced linear SVM for each label against the rest."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    size = matrix.shape[1]
    weights = np.zeros((size, truth.shape[1]), np.float32)
    bias = np.where(truth.any(axis=0), _CERTAIN, -_CERTAIN)
    in_all = np.bincount(matrix.indices, minlength=size)
    scaled = matrix.copy()
    for label, has in enumerate(truth.T):
        if has.all() or not has.any():
            continue
        # Relevance frequency (Lan and others, 2009) favours the terms that are typical of a label.
        inside = np.bincount(matrix[has].indices, minlength=size)
        relevance = np.log2(2 + inside / np.maximum(in_all - inside, 1))
        np.multiply(matrix.data, relevance[matrix.indices], out=scaled.data)
        balance = {True: (~has).sum() / has.sum(), False: 1.0}
        svm = LinearSVC(C=_COST, class_weight=balance, dual=True, tol=0.1, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svm.fit(scaled, has)
        weights[:, label], bias[label] = svm.coef_[0] * relevance, svm.intercept_[0]
    return weights, bias


def _calibration(
    margins: NDArray[np.float64],
    truth: NDArray[np.bool_],
    learnt: NDArray[np.bool_],
    multi_label: bool,
) -> NDArray[np.float64]:
    """The slopes and offset that turn margins into log-odds. All labels share them, rare ones too.

    What a fold could not learn, because it held out a label's only example, is left out.
    """
    from scipy.optimize import minimize

    usable = learnt if multi_label else (truth & learnt).any(axis=1)
    margins, truth = margins[usable], truth[usable]

    def arguments(guess: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.append(_USUAL_SLOPES * np.exp(guess[:2]), guess[2])

    def loss(guess: NDArray[np.float64]) -> float:
        scores = log_odds(margins, *arguments(guess))
        total = np.logaddexp(0, scores) if multi_label else np.logaddexp.reduce(scores, axis=1)
        # The penalty keeps a handful of examples, all of them right, from making it certain.
        return float(total.sum() - scores[truth].sum() + 2 * guess @ guess)

    return arguments(minimize(loss, np.zeros(3), bounds=[(-4, 2), (-4, 2), (-10, 10)]).x)
