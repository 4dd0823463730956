"""Fits the matcher's weights. With a set left out, they show how it does on data it never saw.

python benchmarks/matching_weights.py DATA    # rewrites the shipped weights, from all sets
"""

import sys
from collections import Counter
from importlib.resources import files
from pathlib import Path

import numpy as np
from matching_cases import GENERATED, SETS, cases
from scipy.optimize import lsq_linear

from docclass.products.matching import scoring
from docclass.products.matching.arrays import best_in_group, sigmoid
from docclass.products.matching.matcher import Matcher

# Sets that are not products, are invented or have noisy labels count for less.
SET_SHARE = {
    "amazon-google": 0.6, "promap-en": 0.8, "dblp-acm": 0.4, "fodors-zagats": 0.4,
    "autofj-device": 0.7, "autofj-drug": 0.4, GENERATED: 0.7,
}  # fmt: skip
KIND_SHARE = {"whole": 1, "half": 1, "20 rows": 0.5}
# Evidence may only count in the direction that it means.
AGAINST = (
    "own_",
    "other_",
    "lone_",
    "swapped_",
    "sibling_",
    "unstated",
    "behind_",
    "rival_",
    "telling_",
)
# The sets have next to no barcodes, so these are set by judgement.
FIXED = {"same_barcode": 9.0, "other_barcode": -4.0}
RIDGE = 2.0
EASY_PAIRS_A_SAMPLE = 6
HEADER = "# Log odds for each kind of evidence. Written by benchmarks/matching_weights.py.\n"


class Lesson:
    """One case, paired once, with the truth about each pair."""

    def __init__(self, case):
        self.case = case
        self.pairs = pairs = Matcher()._paired(case.models, case.products)[0]
        self.truth = np.array([(each.model.id, each.product.url) in case.gold for each in pairs])
        cosine = pairs.cosine
        hard = self.truth | (
            (cosine >= 0.9 * best_in_group(pairs.offer, cosine))
            & (cosine >= 0.8 * best_in_group(pairs.row, cosine))
        )
        self.used = hard | (np.arange(len(pairs)) % EASY_PAIRS_A_SAMPLE == 0)
        self.stands_for = np.where(hard, 1, EASY_PAIRS_A_SAMPLE)


def matcher_with(weights):
    matcher = Matcher()
    matcher._weights = weights
    return matcher


def fit(lessons):
    weights = {"pair": _regress(lessons, [(scoring.own_features(e.pairs), 0) for e in lessons])}
    matcher = matcher_with(weights)
    return weights | {"context": _regress(lessons, [_context(matcher, e) for e in lessons])}


def _context(matcher, lesson):
    """Its features, and the log odds that come from how much this shop truly stocks."""
    pairs = lesson.pairs
    contest = scoring.Contest.of(pairs, scoring.strengths(pairs, matcher._weights))
    taught = matcher.teach(pairs, matcher._labels(pairs))
    known = np.zeros(len(pairs))
    for group, usual in ((contest.first, scoring.USUAL_SHARE), (contest.further, 0.2)):
        share = np.clip((lesson.truth[group].sum() + 4 * usual) / (group.sum() + 4), 0.08, 0.92)
        known[group] = np.log(share / (1 - share) / usual * (1 - usual))
    return scoring.rivalry_features(pairs, contest) | taught, known


def _regress(lessons, inputs):
    """Logistic regression with signs held, in which each set and kind has its stated share."""
    names = [name for name in inputs[0][0] if name not in FIXED]
    true_pairs = Counter()
    for lesson in lessons:
        true_pairs[lesson.case.set, lesson.case.kind] += len(lesson.case.gold)
    parts = []
    for lesson, (features, known) in zip(lessons, inputs, strict=True):
        case, ones = lesson.case, np.ones(len(lesson.truth))
        share = SET_SHARE.get(case.set, 1) * KIND_SHARE.get(case.kind, 0.3)
        weight = lesson.stands_for * share * 300 / max(true_pairs[case.set, case.kind], 100)
        columns = [lesson.truth, weight, known * ones, *map(features.get, names), ones]
        parts.append(np.column_stack(columns)[lesson.used])
    table = np.vstack(parts)
    truth, weight, known, x = *table.T[:3], table[:, 3:]
    against = np.array([name.startswith(AGAINST) for name in names])
    bounds = [*np.where(against, -np.inf, 0), -np.inf], [*np.where(against, 0, np.inf), np.inf]

    def loss(fitted):
        odds = x @ fitted + known
        return weight @ (np.logaddexp(0, odds) - truth * odds) + RIDGE / 2 * fitted @ fitted

    fitted = np.zeros(x.shape[1])
    for _ in range(12):
        chance = sigmoid(x @ fitted + known)
        hessian = (x.T * weight * chance * (1 - chance)) @ x + RIDGE * np.eye(len(fitted))
        step = np.linalg.solve(hessian, x.T @ (weight * (truth - chance)) - RIDGE * fitted)
        root = np.linalg.cholesky(hessian).T
        better = lsq_linear(root, root @ (fitted + step), bounds, method="bvls").x
        while loss(better) > loss(fitted) + 1e-6:
            better = (better + fitted) / 2
        fitted, moved = better, abs(better - fitted).max()
        if moved < 0.01:
            break
    fixed = {name: FIXED[name] for name in inputs[0][0] if name in FIXED}
    return dict(zip([*names, "bias"], (fitted.round(2) + 0).tolist(), strict=True)) | fixed


def all_lessons(data):
    return [Lesson(case) for name in (*SETS, GENERATED) for case in cases(data, name)]


def write(weights):
    tables = (
        f"\n[{stage}]\n" + "".join(f"{name} = {value}\n" for name, value in values.items())
        for stage, values in weights.items()
    )
    path = files("docclass.products.matching") / "data" / "weights.toml"
    path.write_text(HEADER + "".join(tables), encoding="utf-8")


if __name__ == "__main__":
    write(fit(all_lessons(Path(sys.argv[1]))))
