"""Looking for one name's words in another, through joins, abbreviations and slips."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from math import log
from typing import NamedTuple

from rapidfuzz.distance import OSA, LCSseq, Prefix

from docclass.products.attributes.facts import read_facts
from docclass.products.attributes.vocabulary import Vocabulary

from .profiles import Profile, details

# Texts that are assumed to exist beside a small input, so that its shared words still count.
UNSEEN_TEXTS = 100
_GENERIC = 0.3
_HABIT = 10
# How far a word counts as present, by where and how it was found.
_INSIDE, _ALIKE, _IN_DETAILS = 0.8, 0.8, 0.7
# A word that is lacking by more than this is missing.
MISSING = 0.5


class Counts(NamedTuple):
    """How many rows and how many offers have each word or code."""

    in_rows: Counter[str]
    in_offers: Counter[str]
    rows: int
    offers: int

    @classmethod
    def of(cls, rows: Sequence[Profile], offers: Sequence[Profile]) -> "Counts":
        return cls(Counter(_words(rows)), Counter(_words(offers)), len(rows), len(offers))

    def only_for(self, profiles: Iterable[Profile]) -> "Counts":
        words = set(_words(profiles))
        in_rows, in_offers = (
            Counter({word: side[word] for word in side.keys() & words}) for side in self[:2]
        )
        return Counts(in_rows, in_offers, self.rows, self.offers)

    def weights(self, vocabulary: Vocabulary) -> tuple[dict[str, float], dict[str, float]]:
        """For rows and for offers: from 0 for a word that all have, to 1 for one that two have."""
        swapped = Counts(self.in_offers, self.in_rows, self.offers, self.rows)
        return self._row_weights(vocabulary), swapped._row_weights(vocabulary)

    def _row_weights(self, vocabulary: Vocabulary) -> dict[str, float]:
        total = self.rows + self.offers + UNSEEN_TEXTS
        scale = log(total / 2)
        weights = {}
        for word, own in self.in_rows.items():
            other = self.in_offers.get(word, 0)
            weight = log(total / max(own + other, 2)) / scale
            if own > _HABIT:
                # A word that one side keeps using and the other does not is its habit.
                weight *= min(1, 4 * (other + 1) / self.offers * self.rows / own + _HABIT / own)
            weights[word] = weight * _GENERIC if word in vocabulary.generic else weight
        return weights


def variant_words(rows: Sequence[Profile], vocabulary: Vocabulary) -> set[str]:
    """Words that are all that tells two of the catalogue's rows apart, and so name a variant."""
    sums = [sum(map(hash, row.facts.words)) for row in rows]
    names = set(sums)
    telling = Counter(
        word
        for row, whole in zip(rows, sums, strict=True)
        for word in row.facts.words
        if whole - hash(word) in names and len(row.facts.words) > 2 and word.isalpha()
    )
    return telling.keys() - vocabulary.common


def as_written(words: Collection[str], text: str, vocabulary: Vocabulary) -> list[str]:
    """The parts of a text from which these words were read."""
    tokens = (token.strip(",;:()[]|") for token in (text.split() if words else ()))
    found = (each for each in tokens if any(word in words for word in _read(each, vocabulary)))
    return list(dict.fromkeys(found))


@lru_cache(maxsize=1 << 15)
def _read(token: str, vocabulary: Vocabulary) -> tuple[str, ...]:
    return read_facts(token, vocabulary).words


def _words(profiles: Iterable[Profile]) -> Iterator[str]:
    return chain.from_iterable({*each.facts.words, *each.cell_words} for each in profiles)


class Name:
    """A profile made ready for looking words up in it."""

    def __init__(
        self, profile: Profile, weights: Mapping[str, float], vocabulary: Vocabulary
    ) -> None:
        self.profile = profile
        self.facts = profile.facts
        self.words = profile.facts.words
        self.weights = {word: weights[word] for word in self.words}
        self.mass = sum(self.weights.values()) or 1.0
        # The words that say whose product it is, rather than its kind, year or size.
        measures = {*self.facts.years, *(each.word for each in self.facts.quantities)}
        self.naming = set(self.words) - measures - vocabulary.common
        self.long_codes = {code for code in profile.codes if len(code) > 4}
        every = self.words + profile.cell_words
        self.known = frozenset(every)
        self.joined = "".join(every)
        self.cuts = frozenset(accumulate(map(len, every), initial=0))
        self.details = details(profile.listing)

    def lacking_in(self, other: "Name") -> dict[str, float]:
        """Its words that the other does not have outright, and how far each is missing."""
        lacking = {}
        spare = [word for word in other.words if len(word) > 2 and word not in self.known]
        for word in self.words:
            if word not in other.known and (found := other.presence(word, spare)) < 1:
                lacking[word] = 1 - found
        for first, second in pairwise(self.words) if len(lacking) > 1 else ():
            if first in lacking and first + second in other.known:
                del lacking[first]
                lacking.pop(second, None)
        if lacking and other.facts.quantities:
            for quantity in self.facts.quantities:
                if any(map(quantity.equals, other.facts.quantities)):
                    lacking.pop(quantity.word, None)
        return lacking

    def presence(self, word: str, spare: list[str]) -> float:
        if (at := self.joined.find(word)) >= 0:
            end = at + len(word)
            starts, ends = at in self.cuts, end in self.cuts
            if starts and ends and (len(word) > 3 or not word.isdigit()):
                return 1.0
            if len(word) > 3 and (starts or ends or not word.isalpha()):
                return _INSIDE
            if (starts or self._turns(at)) and (ends or self._turns(end)) and len(word) > 1:
                return _INSIDE
        initial = word[0]
        for other in spare:
            if (other[0] == initial or (len(other) > 3 and other in word)) and alike(word, other):
                return _ALIKE
        return _IN_DETAILS if f" {word} " in self.details else 0.0

    def _turns(self, at: int) -> bool:
        """Whether letters give way to digits here, or digits to letters."""
        return self.joined[at - 1].isdigit() != self.joined[at].isdigit()


@lru_cache(maxsize=1 << 16)
def alike(one: str, other: str) -> bool:
    """Whether one is the other cut short, inflected or misspelt."""
    short, long = sorted((one, other), key=len)
    if not long.isalpha():
        return len(short) > 3 and short in long and not long.isdigit()
    if len(short) < 3 or not short.isalpha() or short[0] != long[0]:
        return False
    if long.startswith(short) or Prefix.similarity(short, long) >= max(5, len(short) - 1):
        return True
    if len(short) > 4 and OSA.distance(short, long) <= 1 + (len(short) > 8):
        return True
    is_contracted = len(short) <= 6 and sum(map(short[1:].count, "aeiou")) <= len(short) // 4
    return (
        is_contracted
        and len(long) > len(short) + 1
        and LCSseq.similarity(short, long) == len(short)
    )
