"""From evidence to a probability: each pair by itself, among its rivals, and in its market."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from .arrays import Flags, Floats, best_in_group, best_rival, sigmoid, sum_in_group
from .evidence import Evidence
from .pairs import Pairs

Features = Mapping[str, Floats]
Weights = Mapping[str, Mapping[str, float]]

_NO_RIVAL = -9.0
# The log odds that a replaced `similarity` adds by going from 0 to 1.
_OWN_SIMILARITY = 12
# The usual share of rows whose best offer is right, and how many rows that belief is worth.
USUAL_SHARE, _ASSUMED_ROWS = 0.55, 4
# Log odds for each unit by which a shop's share passes the usual one, and a high one.
_STOCKED = 4
_FULL_SHARE, _WELL_STOCKED = 0.6, 10
_FURTHER_OFFER = -0.7
# Ceilings: just short of `matched`, and less likely than not.
_LIKELY, _UNLIKELY = 1.35, -0.5
# Log odds that a likely pair gains by a model code that next to nothing else has.
_OWN_CODE = 0.6
# An offer that leads another by less than this is no better.
_CLOSE = 0.5
# Log odds for a row's best offer, and for its further ones, where rows often have several.
_CROWDED_FIRST, _CROWDED_FURTHER = 1.5, 5.0


@cache
def shipped_weights() -> Weights:
    return tomllib.loads((files(__package__) / "data" / "weights.toml").read_text("utf-8"))


def weighed(features: Features, weights: Mapping[str, float]) -> Floats:
    total = np.full(len(next(iter(features.values()))), weights["bias"])
    for name, values in features.items():
        total += weights[name] * values
    return total


def own_features(pairs: Pairs) -> Features:
    close = np.nan_to_num(np.exp(-5 * abs(pairs.price_gap)) - 0.3)
    named = {name: pairs.said(name) for name in Evidence._fields}
    return {"similarity": pairs.cosine, "close_price": close, **named}


def strengths(pairs: Pairs, weights: Weights) -> Floats:
    """The log odds of each pair, seen by itself."""
    own = weighed(own_features(pairs), weights["pair"])
    return own + _OWN_SIMILARITY * (pairs.similarity - pairs.cosine)


class Contest(NamedTuple):
    """An offer is one row at most. A row may have several offers, but seldom in one shop."""

    strength: Floats
    rival_row: Floats
    rival_offer: Floats

    @classmethod
    def of(cls, pairs: Pairs, strength: Floats) -> "Contest":
        rival_row = best_rival(pairs.offer, strength, _NO_RIVAL)
        wanted = np.where(strength >= rival_row, strength, _NO_RIVAL)
        return cls(strength, rival_row, best_rival(pairs.row_at_source, wanted, _NO_RIVAL))

    @property
    def first(self) -> Flags:
        """Each is the other's best."""
        return (self.strength >= self.rival_row) & (self.strength >= self.rival_offer)

    @property
    def further(self) -> Flags:
        """The offer's best row, but the row has a better offer."""
        return (self.strength >= self.rival_row) & (self.strength < self.rival_offer)


def first_guess(pairs: Pairs, contest: Contest) -> Floats:
    """Near 1 for a strong and unrivalled pair, near 0 for the weak rivals of one, else 0.5."""
    strength, first = contest.strength, contest.first
    sure = first * sigmoid(strength + 1) * sigmoid(2 * (strength - contest.rival_row) - 1)
    beaten = np.maximum(
        best_in_group(pairs.offer, sure), best_in_group(pairs.row, sure) * ~contest.further
    )
    return 0.5 + (sure - ~first * beaten * sigmoid(-strength)) / 2


def rivalry_features(pairs: Pairs, contest: Contest) -> Features:
    strength, rival_row, rival_offer = contest
    closer = pairs.cosine - best_rival(pairs.row_at_source, pairs.cosine, 0.1)
    return {
        "strength": np.minimum(strength, 0),
        "high_strength": np.maximum(strength, 0),
        "ahead_of_rows": (strength - rival_row).clip(0, 1),
        "behind_a_row": (rival_row - strength).clip(0, 4),
        "rival_row": sigmoid(rival_row),
        "ahead_of_offers": (strength - rival_offer).clip(0, 4),
        "closest_offer": closer.clip(-0.2, 0.3),
    }


def in_market(pairs: Pairs, contest: Contest, odds: Floats) -> Floats:
    """The log odds, given how much of the catalogue each shop stocks and how many times over."""
    chance, first, further = sigmoid(odds), contest.first, contest.further
    overall = (chance[first].sum() + _ASSUMED_ROWS * USUAL_SHARE) / (first.sum() + _ASSUMED_ROWS)
    hits, tries = (sum_in_group(pairs.source, each * 1.0) for each in (chance * first, first))
    stocked = (hits + _ASSUMED_ROWS * overall) / (tries + _ASSUMED_ROWS)
    crowded = _crowded(pairs, contest, chance)
    odds = odds.copy()
    odds += first * (_STOCKED * (stocked - USUAL_SHARE) + _CROWDED_FIRST * crowded)
    # Good company makes a pair likely. Only its own evidence makes it sure.
    lift = first * _WELL_STOCKED * np.maximum(stocked - _FULL_SHARE, 0)
    lift += further * (_FURTHER_OFFER + _CROWDED_FURTHER * crowded)
    odds += np.minimum(lift, np.maximum(_LIKELY - odds, 0))
    is_coded = (pairs.said("same_code") >= 0.5) & (pairs.said("rare_code") > 0.7)
    odds += is_coded * odds.clip(0, _OWN_CODE)
    # Names that agree in all but a year, a size or a pack are siblings, however rare their words.
    odds[(pairs.said("sibling_name") > 0.4) & (odds > _UNLIKELY)] = _UNLIKELY
    odds[_is_one_of_several(pairs, contest, crowded) & (odds > _LIKELY)] = _LIKELY
    return odds


def _is_one_of_several(pairs: Pairs, contest: Contest, crowded: Floats) -> Flags:
    """The shop has another offer as good or better, and nothing singles this one out."""
    said = pairs.said
    is_plain = (said("same_words") > 0.5) | (said("same_barcode") > 0)
    is_plain |= (said("rare_code") > 0.7) & (contest.first | (said("contained") > 0.5))
    is_rivalled = contest.strength < contest.rival_offer + _CLOSE * (1 - crowded)
    result: Flags = is_rivalled & ~is_plain
    return result


def _crowded(pairs: Pairs, contest: Contest, chance: Floats) -> Floats:
    """From 0 for a shop, which lists a product once, to 1 for a market of many sellers."""
    likely, further = chance > 0.5, contest.further
    has_second = best_in_group(pairs.row_at_source, (likely & further) * 1.0)
    found, doubled, likeliness, seen = (
        sum_in_group(pairs.source, each * 1.0)
        for each in (likely & contest.first, has_second * contest.first, chance * further, further)
    )
    sign = doubled / (found + 10) * likeliness / (seen + 10)
    result: Floats = ((sign - 0.012) / 0.03).clip(0, 1)
    return result
