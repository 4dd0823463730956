"""Offers that carry a product's whole name or code, and are a part, a copy or a bundle."""

import re
from collections.abc import Mapping
from itertools import pairwise

from docclass.products.attributes.vocabulary import Vocabulary

from .conflicts import Conflict
from .words import MISSING, Name, as_written

_COMPATIBLE = re.compile(r"\bcompat(?:[ií]ve(?:l|is)|ible)\b(?P<with> (?:com|with)\b)?", re.I)
_INCLUDED = re.compile(r"\s(?:with|w/|com|c/|and|e|\+|&)\s", re.IGNORECASE)
_COMES_WITH = re.compile(r"\s(?:with|w/|com|c/|\+)\s(?!controle remoto)", re.IGNORECASE)
_SUFFIXED_NUMBER = re.compile(r"(\d+)(?!st|nd|rd|th|[aox]\Z)[a-z]{1,3}")
_HEAD_WORDS = 2
# Past these, the words after "with" describe, and no longer name what is included.
_INCLUDED_WORDS = 3


def substitute(
    row: Name,
    of_row: Mapping[str, float],
    offer: Name,
    of_offer: Mapping[str, float],
    vocabulary: Vocabulary,
) -> Conflict | None:
    for one, extra, other in ((offer, of_offer, row), (row, of_row, offer)):
        said = (
            _part(one, extra, other, vocabulary)
            or _compatible(one, other)
            or _bundled(one, extra, other, vocabulary)
        )
        if said:
            return Conflict("addition", *((said, "") if one is row else ("", said)))
    return None


def suffixed_number(
    row: Name, of_row: Mapping[str, float], offer: Name, of_offer: Mapping[str, float]
) -> Conflict | None:
    """664 and 664XL, where the bare number is too short to pass for a code."""
    for one, extra, other in ((offer, of_offer, row), (row, of_row, offer)):
        for word in extra:
            found = word[0].isdigit() and _SUFFIXED_NUMBER.fullmatch(word)
            is_bare_there = found and found[1] in other.naming and found[1] not in one.known
            if found and is_bare_there and word in one.naming and word not in other.joined:
                codes = (word.upper(), found[1])
                return Conflict("model code", *(codes if one is row else codes[::-1]))
    return None


def _part(name: Name, extra: Mapping[str, float], other: Name, vocabulary: Vocabulary) -> str:
    """Portuguese says first what a thing is, and English last."""
    if vocabulary.parts.isdisjoint(extra) or not vocabulary.parts.isdisjoint(other.known):
        return ""
    text = name.profile.listing.text
    ends = (*name.words[:_HEAD_WORDS], *name.words[-_HEAD_WORDS:])
    added = {word for word, degree in extra.items() if degree > MISSING}
    # With a category's word after it, as in "placa de vídeo", it is the product's own kind.
    categories = added & vocabulary.harmless
    kinds = {word for word, then in pairwise(name.words) if then in categories}
    parts = (added & vocabulary.parts - kinds).intersection(ends)
    return " ".join(as_written(parts, _INCLUDED.split(text)[0], vocabulary))


def _bundled(name: Name, extra: Mapping[str, float], other: Name, vocabulary: Vocabulary) -> str:
    goods = vocabulary.bundled.intersection(extra) - other.known
    if not goods:
        return ""
    clauses = _COMES_WITH.split(name.profile.listing.text)[1:]
    included = " ".join(word for each in clauses for word in each.split()[:_INCLUDED_WORDS])
    return " ".join(as_written(goods, included, vocabulary))


def _compatible(name: Name, other: Name) -> str:
    """A "compatible" cartridge is another maker's. A lamp "compatible with" a hub is itself."""
    found = _COMPATIBLE.search(name.profile.listing.text)
    if not found or _COMPATIBLE.search(other.profile.listing.text):
        return ""
    own_words = name.facts.own_words
    before, after = (
        len(other.known.intersection(part))
        for part in (name.words[:own_words], name.words[own_words:])
    )
    is_about_itself = not found["with"] and name.words[own_words - 1] in other.known
    return found[0] if after > before or is_about_itself else ""
