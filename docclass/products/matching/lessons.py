"""What the clear pairs of one run teach about its other pairs."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from docclass.products.attributes.words import fold

from .arrays import Flags, Floats
from .pairs import Pairs
from .shortlist import cosines, vectors

_MAX_COLUMNS = 12
_CELL_LENGTH = 200
# What is assumed of matches and of other pairs, at each level, until this many have been seen.
_ASSUMED_PAIRS = 10
_CELLS = ([0.1, 0.3, 0.6, 0.95], [0.15, 0.17, 0.2, 0.23, 0.25], [0.25, 0.23, 0.2, 0.17, 0.15])
_PRICES = ([0.1, 0.25, 0.5, 1.0], [0.4, 0.27, 0.18, 0.1, 0.05], [0.2] * 5)
_DROP_RATE = 0.3
_PUNCTUATION = re.compile(r"\W+")


def lessons(pairs: Pairs, same: Flags, different: Flags) -> dict[str, Floats]:
    """For each pair, how much its cells, its price and its missing words look like a match's."""
    cells = np.zeros(len(pairs))
    for likeness in _cell_likenesses(pairs):
        cells += _log_odds(likeness, same, different, *_CELLS)
    # A catalogue may hold costs, or another currency: what counts is the usual gap.
    gap = pairs.price_gap
    usual = np.median(np.append(gap[same & ~np.isnan(gap)], [0.0] * 3))
    return {
        "like_cells": cells.clip(-6, 6),
        "like_price": _log_odds(abs(gap - usual), same, different, *_PRICES),
        "telling_words": _telling_words(pairs, same),
    }


def _cell_likenesses(pairs: Pairs) -> Iterator[Floats]:
    """For each column that both sides have, how alike each pair's cells are; NaN if blank."""
    sides = (pairs.rows.listings, pairs.offers.listings)
    mine, theirs = (Counter(name for each in side for name, _ in each.cells) for side in sides)
    row, offer = pairs.row, pairs.offer + len(sides[0])
    shared = mine & theirs
    for column in sorted(shared, key=lambda name: (-shared[name], name))[:_MAX_COLUMNS]:
        cells = [dict(each.cells).get(column, "")[:_CELL_LENGTH] for side in sides for each in side]
        numbers = {cell: number for number, cell in enumerate(dict.fromkeys(["", *cells]))}
        matrix = vectors([_PUNCTUATION.sub(" ", fold(cell)).strip() for cell in numbers])
        cell = np.array([numbers[each] for each in cells])
        likeness = cosines(matrix, matrix, cell[row], cell[offer])
        yield np.where((cell[row] > 0) & (cell[offer] > 0), likeness, np.nan)


def _log_odds(
    values: Floats,
    same: Flags,
    different: Flags,
    edges: list[float],
    if_same: list[float],
    if_different: list[float],
) -> Floats:
    known = ~np.isnan(values)
    level = np.digitize(values, edges)

    def share(labelled: Flags, assumed: list[float]) -> Floats:
        own = (labelled & known).astype(float)  # No pair may vouch for itself.
        seen = np.bincount(level, own, len(assumed)) + _ASSUMED_PAIRS * np.array(assumed)
        result: Floats = (seen[level] - own) / (seen.sum() - own)
        return result

    odds = np.log(share(same, if_same) / share(different, if_different))
    return np.where(known, odds.clip(-4, 4), 0)


def _telling_words(pairs: Pairs, same: Flags) -> Floats:
    """How much a pair lacks of words that matches seldom lack."""
    columns, lacks = pairs.lacking_words
    had = Counter(w for at in pairs.row[same].tolist() for w in pairs.row_profiles[at].facts.words)
    for at in pairs.offer[same].tolist():
        had.update("+" + word for word in pairs.offer_profiles[at].facts.words)
    having = np.array([had[word] for word in columns], float)
    dropped = lacks.T @ same.astype(float)

    def surprise(own: int) -> Floats:
        rate = (np.maximum(dropped - own, 0) + 2 * _DROP_RATE) / (np.maximum(having - own, 0) + 2)
        total: Floats = lacks @ np.maximum(np.log(_DROP_RATE / rate), 0)
        return total

    return np.log1p(np.where(same, surprise(1), surprise(0)))
