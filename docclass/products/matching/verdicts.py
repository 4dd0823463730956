"""Which scored pairs are kept, and why, in a shopkeeper's words."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from docclass.products.records import Match, Verdict

from .arrays import Flags, best_in_group, best_rival, ranks
from .outliers import far_off
from .pairs import Pair, Pairs
from .words import as_written

_WORTH_A_LOOK = 0.2
_QUESTIONS_A_ROW = 3
# How alike the names of a row and of its wrong vintage or size must be for it to be shown.
_NEAR_MISS = 0.5
_WORDS_SHOWN = 4
_MISPRICED = "Its price is far from the others for this product."


def verdicts(pairs: Pairs, is_match: Callable[[Pair], bool]) -> Iterator[Match]:
    score = np.where(pairs.answer, pairs.answer > 0, pairs.score)
    rival = best_rival(pairs.offer, score, 0)
    # An offer that two rows want equally is merged into neither.
    matched = (pairs.answer > 0) | ((score > rival) & (pairs.answer == 0))
    for at in np.flatnonzero(matched & (pairs.answer == 0)).tolist():
        matched[at] = is_match(pairs[at])
    mispriced = far_off(pairs, matched)
    matched &= ~mispriced
    other_offer = best_rival(pairs.row_at_source, score, 0)
    for at in np.flatnonzero(matched | _worth_asking(pairs, matched)).tolist():
        verdict: Verdict = "matched" if matched[at] else "review"
        if matched[at]:
            reason = _why_matched(pairs, at)
        elif mispriced[at]:
            reason = f"{_MISPRICED} {_differences(pairs, at)}".strip()
        else:
            reason = _why_unsure(pairs, at, rival[at], other_offer[at])
        records = pairs.rows.records[pairs.row[at]], pairs.offers.records[pairs.offer[at]]
        for model, offer in product(*records):
            yield Match(model, offer, round(score.item(at), 4), verdict, reason)


def _worth_asking(pairs: Pairs, matched: Flags) -> Flags:
    is_free = (best_in_group(pairs.offer, matched * 1.0) == 0) & (pairs.answer == 0)
    score = pairs.score * is_free
    is_open = best_in_group(pairs.row_at_source, matched * 1.0) == 0
    place = ranks(pairs.row_at_source, score)
    doubtful = is_open & (score >= _WORTH_A_LOOK) & (place < _QUESTIONS_A_ROW)
    # A row with nothing better shows its near miss, so that the user learns why it is empty.
    conflicts = np.array([bool(doubts) for doubts in pairs.doubts])
    alike = (pairs.cosine >= _NEAR_MISS) | (pairs.said("same_barcode") > 0)
    is_empty = best_in_group(pairs.row, matched + abs(pairs.answer * 1.0)) == 0
    near_miss = is_empty & conflicts & alike & (ranks(pairs.row, score) == 0)
    result: Flags = is_free & ((score >= 0.5) | doubtful | near_miss)
    return result


def _why_matched(pairs: Pairs, at: int) -> str:
    if pairs.answer[at]:
        return "You confirmed it for an identical row or offer."
    if pairs.said("same_barcode")[at]:
        return "Same barcode."
    if code := pairs.codes[at]:
        return f"Same model code, {code.upper()}."
    return f"The names agree. {_differences(pairs, at)}".strip()


def _why_unsure(pairs: Pairs, at: int, other_row: float, other_offer: float) -> str:
    if doubt := pairs[at].doubt:
        return doubt
    reasons = []
    if other_row >= pairs.score[at] / 2:
        reasons.append("Another of your rows fits this offer about as well.")
    if other_offer >= max(pairs.score[at] - 0.1, 0.5):
        reasons.append("Another offer of this shop fits at least about as well.")
    if abs(gap := pairs.price_gap[at]) > 1:
        reasons.append(f"Its price is far {'above' if gap > 0 else 'below'} yours.")
    reasons.append(_differences(pairs, at))
    return " ".join(reasons).strip() or "The names agree, but say too little to be sure."


def _differences(pairs: Pairs, at: int) -> str:
    lacking = pairs.lacking[at].split()
    sentences = []
    for who, is_offer, text in (
        ("yours", False, pairs.rows.listings[pairs.row[at]].text),
        ("the offer", True, pairs.offers.listings[pairs.offer[at]].text),
    ):
        words = {word.lstrip("+") for word in lacking if word.startswith("+") == is_offer}
        if shown := as_written(words, text, pairs.vocabulary):
            more = " and more" if len(shown) > _WORDS_SHOWN else ""
            said = ", ".join(shown[:_WORDS_SHOWN]) + more
            sentences.append(f"Only {who} says {said.rstrip('.')}.")
    return " ".join(sentences)
