"""A price that bears out a difference in the names: the offer is a part, a sample or a case."""

from math import log

import numpy as np

from .arrays import Flags, Floats, best_in_group
from .pairs import Pairs

_FAR = log(4)


def far_off(pairs: Pairs, matched: Flags) -> Flags:
    """Matches whose names differ, and whose price is far from the row's or its closest offer's."""
    gap = pairs.price_gap
    # A catalogue may hold costs, or another currency: what counts is the usual gap.
    usual = np.median(np.append(gap[matched & ~np.isnan(gap)], [0.0] * 3))
    gap = np.where(np.isnan(gap), _gap_to_closest(pairs, matched), gap - usual)
    is_plain = (pairs.said("same_words") > 0.8) | (pairs.said("same_barcode") > 0)
    result: Flags = matched & (abs(gap) > _FAR) & ~is_plain & (pairs.answer == 0)
    return result


def _gap_to_closest(pairs: Pairs, matched: Flags) -> Floats:
    listings = pairs.offers.listings
    price = np.log([each.price or np.nan for each in listings])[pairs.offer]
    currency = np.unique([each.currency for each in listings], return_inverse=True)[1][pairs.offer]
    group = np.unique(pairs.row << 32 | currency, return_inverse=True)[1]
    likeness = np.where(matched & ~np.isnan(price), pairs.cosine + (pairs.answer > 0), -1)
    is_closest = (likeness >= 0) & (likeness == best_in_group(group, likeness))
    closest = np.full(len(pairs), np.nan)
    closest[group[is_closest]] = price[is_closest]
    result: Floats = price - closest[group]
    return result
