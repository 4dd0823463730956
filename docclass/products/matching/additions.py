"""A word or two that one name adds to another, and that may make it another product."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from docclass.products.attributes.facts import read_facts
from docclass.products.attributes.vocabulary import Vocabulary
from docclass.products.attributes.words import ATOM, fold

from .conflicts import Conflict
from .words import MISSING, Counts, Name, as_written

# A name with more naming words than this says enough. More added words are a description.
_SHORT_NAME, _FEW_WORDS = 6, 3
# A side adds a word by habit if so many of its names have it, and far fewer of the other side's.
_HABITUAL_NAMES, _HABITUAL_SHARE, _HABITUAL_RATIO = 8, 0.01, 5
_ASIDE = re.compile(r"\s[-–—/]\s|[|(\[;:]|,\s|\s(?:by|with|com|for|para)\s", re.IGNORECASE)
_GENERATION = re.compile(
    r"\b(?:(?:mark|mk)[ .]?(?:\d|[iv]+)|ii|iii|iv|vi|vii|viii)\b", re.IGNORECASE
)
# A name that leaves out one of these is the plain kind, and so has one of the plain values.
_TELLING_ATTRIBUTES = ("flavour", "fat", "age", "sweetness")
_PLAIN_VALUES = ("adult", "seco", "brut", "chocolate", "red", "white")
# On goods that are sold by these, a colour names a flavour or a line.
_CONSUMED = ("volume", "weight", "count")

Lacking = Mapping[str, float]


def addition(
    row: Name, of_row: Lacking, offer: Name, of_offer: Lacking, counts: Counts, words: Vocabulary
) -> Conflict | None:
    """What the offer adds to the row's name, or else the row to the offer's, if it may matter."""
    for longer, extra, shorter, own in (
        (offer, of_offer, row, of_row),
        (row, of_row, offer, of_offer),
    ):
        left_out = [w for w in shorter.naming - words.harmless if own.get(w, 0) > MISSING]
        if len(left_out) > 1 or len(shorter.naming) > _SHORT_NAME:
            continue
        # A word of unknown meaning counts only where little else could explain it.
        is_bare = not left_out and not shorter.long_codes
        suspects = [
            word
            for word in _suspects(longer, extra, words)
            if word in words.telling or (is_bare and not _is_habit(word, longer is row, counts))
        ]
        if suspects:
            tokens = as_written(suspects, longer.profile.listing.text, words) or suspects
            said = " ".join(tokens[:_FEW_WORDS])
            return Conflict("addition", *((said, "") if longer is row else ("", said)))
    return None


def successor(row: Name, offer: Name, code: str) -> Conflict | None:
    """An equal model code outweighs added words, except the "II" of a later model."""
    mine, theirs = (_generation(name.profile.listing.text, code) for name in (row, offer))
    if bool(mine) == bool(theirs):
        return None
    other = offer if mine else row
    is_said = _GENERATION.search(other.profile.listing.text)
    return None if is_said else Conflict("addition", mine, theirs)


def _generation(text: str, code: str) -> str:
    found = _GENERATION.search(text)
    is_next = found and "".join(ATOM.findall(fold(text[: found.start()]))).endswith(code)
    return found[0] if found and is_next else ""


def _suspects(name: Name, extra: Lacking, vocabulary: Vocabulary) -> Iterator[str]:
    """Shops put a category or a maker before a name, and remarks after a separator.

    What stands inside the name, or straight after it, is likely to be part of it.
    """
    words = name.words
    shared = [at for at, word in enumerate(words) if extra.get(word, 0) <= MISSING]
    start = next((at for at in shared if words[at] not in vocabulary.generic), None)
    added = {
        at: w for at, w in enumerate(words) if at not in shared and _may_tell(w, name, vocabulary)
    }
    if start is None or not added:
        return
    end = shared[-1]
    clauses = _clauses(name.profile.listing.text, vocabulary)
    last_clause = next((clause for clause in clauses if words[end] in clause), ())
    inside = [at for at in added if start < at < end]
    joined = inside + [at for at in added if at > end and words[at] in last_clause]
    is_terse = sum(at > start for at in added) <= _FEW_WORDS
    for at, word in added.items():
        if word in vocabulary.telling:
            if len(added) <= _FEW_WORDS or start - 1 <= at <= end + 1:
                yield word
        elif at in joined and is_terse and (word.isalpha() or len(word) == 1):
            yield word


def _may_tell(word: str, name: Name, vocabulary: Vocabulary) -> bool:
    attribute = vocabulary.attribute_of.get(word)
    if not attribute:
        is_explained = word in name.profile.cell_words or word == str(name.facts.pack)
        is_harmless = word in vocabulary.harmless or is_explained
        return word in vocabulary.telling or (word in name.naming and not is_harmless)
    is_line = attribute == "colour" and any(q.kind in _CONSUMED for q in name.facts.quantities)
    return (is_line or attribute in _TELLING_ATTRIBUTES) and word not in _PLAIN_VALUES


def _is_habit(word: str, of_rows: bool, counts: Counts) -> bool:
    mine, theirs = (counts.in_rows[word], counts.rows), (counts.in_offers[word], counts.offers)
    (own, own_total), (other, other_total) = (mine, theirs) if of_rows else (theirs, mine)
    least = max(_HABITUAL_SHARE, _HABITUAL_RATIO * (other + 1) / other_total)
    return own >= _HABITUAL_NAMES and own / own_total > least


@lru_cache(maxsize=4096)
def _clauses(text: str, vocabulary: Vocabulary) -> list[tuple[str, ...]]:
    return [read_facts(clause, vocabulary).words for clause in _ASIDE.split(text)]
