"""Text to hashed terms. Trained files hold these hashes: a change needs a new file version."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from docclass.documents.queries.folding import LOOSE, Folding, is_letter

# A classifier reads this much of a document.
MAX_CHARACTERS = 1_000_000

# The first letters of a word stand in for its stem, in any language.
_STEM = 5
# A title and a first sentence say most about the subject.
_OPENING = 1 + 1.5 * np.exp(-np.arange(250) / 40)
_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 2**64)
_WORDS = Folding(lambda char: "".join(each if is_letter(each) else " " for each in LOOSE(char)))


@dataclass(frozen=True, slots=True)
class Terms:
    """`hashes` has a column for each word of a text, with the word and its stem."""

    hashes: NDArray[np.uint64]
    # Where each word is in the text.
    starts: NDArray[np.intp]
    ends: NDArray[np.intp]

    def weighted(self) -> tuple[NDArray[np.uint64], NDArray[np.float64]]:
        """The distinct terms in order, and their sublinear frequencies, raised in the opening."""
        terms, counts = np.unique(self.hashes, return_counts=True)
        frequencies = 1 + np.log(counts)
        opening, first = np.unique(self.hashes[:, : len(_OPENING)].T, return_index=True)
        frequencies[terms.searchsorted(opening)] *= _OPENING[first // len(self.hashes)]
        return terms, frequencies


def terms_of(text: str) -> Terms:
    codes, origins = _WORDS.array(f" {text[:MAX_CHARACTERS]} ")
    letters = codes != 32
    edges = np.flatnonzero(letters[1:] != letters[:-1]) + 1
    starts, ends = edges[::2], edges[1::2]
    # With these sums, the polynomial hash of any stretch takes one subtraction.
    sums = np.cumsum(codes * np.full(len(codes), _BASE, np.uint64).cumprod())
    scale = np.full(len(codes), _INVERSE, np.uint64).cumprod()[starts]
    # A word is hashed with the space after it, which tells it from a stem.
    words = (sums[ends] - sums[starts - 1]) * scale
    stems = (sums[np.minimum(ends, starts + _STEM) - 1] - sums[starts - 1]) * scale
    if origins is not None:
        starts, ends = origins[starts], np.maximum(origins[ends], origins[ends - 1] + 1)
    return Terms(np.stack([words, stems]), starts - 1, ends - 1)
