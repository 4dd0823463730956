"""What speaks for and against one row and one offer being the same product."""

from collections.abc import Mapping, Sequence
from math import exp, log1p
from typing import NamedTuple

import numpy as np

from docclass.products.attributes.vocabulary import Vocabulary

from .additions import addition, successor
from .arrays import Floats
from .codes import Codes, compare_codes, strength
from .conflicts import Conflict, conflicts
from .profiles import Profile
from .substitutes import substitute, suffixed_number
from .words import MISSING, Counts, Name

_HEAD_WORDS = 5
_MOSTLY = 0.7
_PLAIN_KINDS = ("year", "colour", "length", "purpose", "accessory", "barcode", "brand")
_LOOSE_KINDS = {"other_accessory", "other_rating", "other_brand", "lone_edition"}


class Evidence(NamedTuple):
    """Each is 0 when it has nothing to say. data/weights.toml gives its worth."""

    shared_words: float
    shared_numbers: float
    # A shared word or code that few others have.
    rare_word: float
    rare_code: float
    same_code: float
    described_code: float
    same_barcode: float
    # Next to nothing is missing from either name; or from one of them.
    same_words: float
    contained: float
    # From here on, differences. Each name has words, or numbers, that the other lacks.
    own_words: float
    own_numbers: float
    # Missing from the first few words: on the better side and on the worse.
    own_heads: float
    own_head: float
    own_first_words: float
    other_code: float
    sibling_code: float
    # Each has something else in the same place: beside a shared word, or between two.
    swapped_number: float
    swapped_word: float
    swapped_between: float
    # Only one of them gives a colour, a flavour and so on.
    unstated: float
    # They conflict and are otherwise alike, as two variants of one product are.
    sibling_name: float
    other_year: float = 0
    other_amount: float = 0
    other_length: float = 0
    other_rating: float = 0
    other_pack: float = 0
    other_colour: float = 0
    other_attribute: float = 0
    other_brand: float = 0
    other_barcode: float = 0
    other_purpose: float = 0
    other_accessory: float = 0
    lone_pack: float = 0
    lone_edition: float = 0
    lone_grade: float = 0


class Findings(NamedTuple):
    evidence: Evidence
    # What keeps the pair from being merged unseen.
    doubts: list[Conflict]
    code: str
    # Each one's words that the other lacks.
    of_row: dict[str, float]
    of_offer: dict[str, float]


class _Side(NamedTuple):
    covered: float
    shared: float
    words: float
    numbers: int
    head: float
    first: bool


def examine(row: Name, offer: Name, counts: Counts, vocabulary: Vocabulary) -> Findings:
    of_row, of_offer = row.lacking_in(offer), offer.lacking_in(row)
    one, other = _side(row, of_row), _side(offer, of_offer)
    codes = compare_codes(row, offer)
    code = codes.same or codes.extended
    same_code = max(strength(codes.same), strength(codes.extended))
    clash = min(max(map(strength, own), default=0) for own in (codes.of_row, codes.of_offer))
    same_barcode = any(map(row.profile.gtins.__contains__, offer.profile.gtins))
    numbers, beside, between = _swaps(row, of_row, offer, of_offer)
    found = [*conflicts(row.facts, offer.facts, vocabulary), *_cell_conflicts(row, offer)]
    kinds = {_kind(conflict, vocabulary): 1 for conflict in found}
    is_firm = not kinds.keys() <= _LOOSE_KINDS
    in_rows, in_offers = counts.in_rows, counts.in_offers
    evidence = Evidence(
        shared_words=log1p(max(min(one.shared, other.shared), 0)),
        shared_numbers=min(2, sum(not word.isalpha() for word in row.known & offer.known)),
        rare_word=max(
            (
                (1 - degree) / in_rows[word] / (in_offers.get(word) or 1) ** 0.5
                for word in row.naming
                if (degree := of_row.get(word, 0)) < 0.25
            ),
            default=0,
        ),
        rare_code=strength(code) ** 0.5 / (in_rows[code] or 1) / (in_offers[code] or 1) ** 0.3,
        same_code=same_code,
        described_code=0 if codes.same else strength(codes.described),
        same_barcode=same_barcode,
        same_words=exp(-8 * (2 - one.covered - other.covered)),
        contained=exp(-10 * (1 - max(one.covered, other.covered))),
        own_words=log1p(min(one.words, other.words)),
        own_numbers=min(one.numbers, other.numbers, 2),
        own_heads=min(one.head, other.head),
        own_head=max(one.head, other.head),
        own_first_words=one.first and other.first,
        other_code=clash * (1 - same_code),
        sibling_code=bool(codes.sibling),
        swapped_number=bool(numbers),
        swapped_word=_weight(beside, row, offer),
        swapped_between=_weight(between, row, offer),
        unstated=min(2, len((row.facts.values.keys() ^ offer.facts.values.keys()) - {"accessory"})),
        sibling_name=min(one.covered, other.covered) ** 4 * (is_firm and not same_barcode),
        **kinds,
    )
    swap = numbers or between or (beside if len(of_row) <= 2 else None)
    wording = Conflict("wording", *swap) if swap else _wording(row, of_row, offer, of_offer)
    doubts = _doubts(evidence, found, codes, wording)
    if not doubts and not same_barcode:
        other_thing = substitute(row, of_row, offer, of_offer, vocabulary)
        if not other_thing and same_code < 0.5:
            other_thing = suffixed_number(row, of_row, offer, of_offer)
        doubts = [other_thing] if other_thing else []
    if not doubts and not same_barcode and max(one.covered, other.covered) > _MOSTLY:
        if same_code >= 0.5:
            added = successor(row, offer, code)
        else:
            added = addition(row, of_row, offer, of_offer, counts, vocabulary)
        doubts = [added] if added else []
    return Findings(evidence, doubts, code if same_code > 0.3 else "", of_row, of_offer)


def _side(name: Name, lacking: Mapping[str, float]) -> _Side:
    missing = codes = words = 0.0
    numbers = 0
    for word, degree in lacking.items():
        weight = name.weights[word] * degree
        missing += weight
        if word in name.long_codes:
            codes += weight
        elif word.isalpha():
            words += weight
        elif degree > MISSING:
            numbers += 1
    # Shops add and drop part numbers freely, so one that is merely absent says little.
    head = [
        w for w in name.words[: _HEAD_WORDS + 1] if w not in name.long_codes or w not in lacking
    ]
    lost = whole = 0.0
    for word in head[:_HEAD_WORDS]:
        whole += name.weights[word]
        lost += name.weights[word] * lacking.get(word, 0)
    return _Side(
        covered=1 - (missing - 0.7 * codes) / name.mass if name.words else 0,
        shared=name.mass - missing if name.words else 0,
        words=words,
        numbers=numbers,
        head=lost / whole if whole else 1,
        first=not head or lacking.get(head[0], 0) > MISSING,
    )


_Swap = tuple[str, str] | None


def _swaps(
    row: Name, of_row: Mapping[str, float], offer: Name, of_offer: Mapping[str, float]
) -> tuple[_Swap, _Swap, _Swap]:
    """Two numbers in one place; two words beside the same word; two between the same words."""
    numbers = beside = between = None
    if of_row and (theirs := _places(offer, of_offer)):
        seen = set()
        for place, mine in _places(row, of_row).items():
            if not (other := theirs.get(place)) or mine.isalpha() != other.isalpha():
                continue
            swap, has_neighbour = (mine, other), len(place) > 1
            if not mine.isalpha():
                numbers = numbers or (swap if has_neighbour else None)
                continue
            if has_neighbour and _weight(swap, row, offer) > _weight(beside, row, offer):
                beside = swap
            if swap in seen and _weight(swap, row, offer) > _weight(between, row, offer):
                between = swap
            seen.add(swap)
    return numbers, beside, between


def _places(name: Name, lacking: Mapping[str, float]) -> dict[str, str]:
    words = ("", *name.words, "")
    places = {}
    for at, word in enumerate(name.words):
        if lacking.get(word, 0) > MISSING:
            places[words[at] + ">"] = places["<" + words[at + 2]] = word
    return places


def _weight(swap: _Swap, row: Name, offer: Name) -> float:
    return min(row.weights[swap[0]], offer.weights[swap[1]]) if swap else 0


def _cell_conflicts(row: Name, offer: Name) -> list[Conflict]:
    mine, theirs = row.profile, offer.profile
    found = []
    if mine.gtins and theirs.gtins and set(mine.gtins).isdisjoint(theirs.gtins):
        found.append(Conflict("barcode", mine.gtins[0].lstrip("0"), theirs.gtins[0].lstrip("0")))
    if mine.brand not in offer.joined and theirs.brand not in row.joined:
        found.append(Conflict("brand", mine.listing.brand, theirs.listing.brand))
    return found


def _kind(conflict: Conflict, vocabulary: Vocabulary) -> str:
    attribute, both_say = conflict.attribute, conflict.of_row and conflict.of_offer
    if attribute in _PLAIN_KINDS:
        return f"other_{attribute}"
    if attribute == "pack":
        return "other_pack" if both_say else "lone_pack"
    if attribute in vocabulary.editions and not both_say:
        return "lone_edition" if attribute == "edition" else "lone_grade"
    if attribute in ("volume", "weight", "count", "capacity", "dose", "size"):
        return "other_amount"
    return "other_attribute" if attribute in vocabulary.attributes else "other_rating"


def _wording(
    row: Name, of_row: Mapping[str, float], offer: Name, of_offer: Mapping[str, float]
) -> Conflict | None:
    """In names that differ so little, each word is likely to be meant."""
    mine, theirs = (
        [word for word, degree in lacking.items() if degree > MISSING and word in name.naming]
        for name, lacking in ((row, of_row), (offer, of_offer))
    )
    is_swapped = 0 < len(mine) <= 2 and 0 < len(theirs) <= 2
    is_numbered = len(mine + theirs) == 1 and (mine + theirs)[0].isdigit()
    is_nameless = mine and len(mine) == len(row.naming)
    if is_swapped or is_numbered or is_nameless:
        return Conflict("wording", " ".join(mine[:3]), " ".join(theirs[:3]))
    return None


def _doubts(
    evidence: Evidence, found: list[Conflict], codes: Codes, wording: Conflict | None
) -> list[Conflict]:
    if evidence.same_barcode:
        # It settles what only one side mentions. But makers reuse one across vintages and packs.
        stated = (c for c in found if (c.of_row and c.of_offer) or c.attribute == "pack")
        return [conflict for conflict in stated if conflict.attribute != "brand"]
    if evidence.rare_code > 0.8 and evidence.lone_edition:
        found = [conflict for conflict in found if conflict.attribute != "edition"]
    if kin := codes.suffixed or codes.lengthened or (evidence.same_code < 0.8 and codes.sibling):
        return [*found, Conflict("model code", kin[0].upper(), kin[1].upper())]
    if wording and not found and evidence.same_code < 0.5:
        return [wording]
    return found


class Examined(NamedTuple):
    """The findings on many pairs, in a form that is cheap to keep and to send."""

    evidence: Floats
    doubts: list[tuple[Conflict, ...]]
    codes: list[str]
    # Of each pair, the row's words that the offer lacks, and then the offer's after a "+".
    lacking: list[str]


def examine_all(
    pairs: Sequence[tuple[int, int]],
    rows: Mapping[int, Profile],
    offers: Mapping[int, Profile],
    counts: Counts,
    vocabulary: Vocabulary,
) -> Examined:
    row_weights, offer_weights = counts.weights(vocabulary)
    row_names = {at: Name(profile, row_weights, vocabulary) for at, profile in rows.items()}
    offer_names = {at: Name(profile, offer_weights, vocabulary) for at, profile in offers.items()}
    result = Examined(np.empty((len(pairs), len(Evidence._fields)), np.float32), [], [], [])
    for place, (row, offer) in enumerate(pairs):
        found = examine(row_names[row], offer_names[offer], counts, vocabulary)
        result.evidence[place] = found.evidence
        result.doubts.append(tuple(found.doubts[:2]))
        result.codes.append(found.code)
        lacking = [word for word, degree in found.of_row.items() if degree > 0.25]
        lacking += ["+" + word for word, degree in found.of_offer.items() if degree > 0.25]
        result.lacking.append(" ".join(lacking))
    return result
