"""The words by which two names differ."""

import re
from collections.abc import Iterator

from docclass.web.wording import plain

# A number keeps its decimals, and parts from its unit: "750ml" and "750 ml" are the same words.
_WORD = re.compile(r"(\d+(?:[.,]\d+)*|(?:[^\W\d_]|[\u0300-\u036f])+)")


def marked(name: str, other: str) -> Iterator[tuple[str, bool]]:
    """`name` in order, as (piece, whether it is a word that `other` lacks)."""
    known = set(map(_compared, _WORD.findall(other)))
    for place, piece in enumerate(_WORD.split(name)):
        if piece:
            yield piece, bool(place % 2) and _compared(piece) not in known


def _compared(word: str) -> str:
    return plain(word).replace(",", ".")
