"""Which characters count as the same, and rewriting a whole text by those rules at C speed."""

import re
import string
import sys
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Accents, also as the loose marks that TeX leaves in PDFs, and Hebrew and Arabic vowel points.
_ACCENTS = re.compile("[\u0300-\u036f¨¸ˆ˜\u05b0-\u05bd\u05c1\u05c2\u0640\u064b-\u065f]")
_INVISIBLE = re.compile("[\ufe00-\ufe0f\ufffe]")
# Thai, Lao, kana and ideographs are written without spaces, so each character is a word.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
)
# Letters that Unicode does not decompose.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
)
# Ordinal signs are gaps, so that "nº 5", "n° 5" and "n.º 5" are one spelling.
_PUNCTUATION = {
    **dict.fromkeys("ºª°", " "),
    **dict.fromkeys("‐‑‒–—―−", "-"),
    **dict.fromkeys("‘’‛ʼ´`′", "'"),
    **dict.fromkeys("“”„‟«»″", '"'),
}
_SPACE, _IRREGULAR = 32, 1


def is_letter(char: str) -> bool:
    """Whether the character belongs in a word, as digits and the vowel signs of India do."""
    return unicodedata.category(char)[0] in "LMN"


def _is_invisible(char: str) -> bool:
    return unicodedata.category(char) == "Cf" or bool(_INVISIBLE.match(char))


def _unaccented(char: str) -> str:
    if _is_invisible(char) or _ACCENTS.match(char):
        return ""
    if char in _PUNCTUATION or not (char.isalpha() or char.isdecimal()):
        return char
    decomposed = unicodedata.normalize("NFKD", char).casefold()
    return _ACCENTS.sub("", decomposed).translate(_PLAIN_LETTERS)


def _exact(char: str) -> str:
    if char in _PUNCTUATION:
        return _PUNCTUATION[char]
    if _is_invisible(char):
        return ""
    if not is_letter(char):
        return char
    plain = "".join(_PUNCTUATION.get(each, each) for each in unicodedata.normalize("NFKD", char))
    # Some unfold with a sign at one end, as ⑴ and ŀ do.
    plain = re.sub(r"^[('.·⁄]|[)'.·⁄]$", " ", plain)
    # A footnote mark or a fraction is not part of the word before it; the 2 of CO₂ is.
    apart = unicodedata.category(char) == "No" and not "₀" <= char <= "₉"
    if _UNSPACED.match(char):
        return f" {' '.join(plain)} "
    return f" {plain} " if apart else plain


def _loose(char: str) -> str:
    return "" if _ACCENTS.match(char) else "".join(map(_unaccented, _exact(char)))


def _sketch(char: str) -> str:
    """One byte a letter. Those outside ASCII share bytes, so hits with them are verified."""
    return "".join(
        " " if not is_letter(each) else each if each.isascii() else chr(128 + ord(each) % 127)
        for each in _loose(char)
    )


def _shape(char: str) -> str:
    return "0" if char.isdecimal() else char if char in string.punctuation else " "


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4")


class Folding(dict[int, str]):
    """A character-by-character rewriting, learnt as characters turn up."""

    def __init__(self, rule: Callable[[str], str], dtype: str = "<u4") -> None:
        self._rule = rule
        # Zero means not learnt yet. Untouched parts of these take no memory.
        self._codes = np.zeros(sys.maxunicode + 1, dtype)
        self._lengths = np.zeros(sys.maxunicode + 1, np.uint8)

    def __missing__(self, code: int) -> str:
        self[code] = folded = " " if code <= _IRREGULAR else self._rule(chr(code))
        return folded

    def __call__(self, text: str) -> str:
        return text.translate(self)

    def array(self, text: str) -> tuple[NDArray[Any], NDArray[np.intp] | None]:
        """The rewritten text, and where each character came from, unless none has moved."""
        codes = code_points(text)
        folded = self._codes.take(codes)
        if folded.min(initial=_SPACE) == 0:
            for code in np.unique(codes[folded == 0]).tolist():
                self._lengths[code] = len(self[code])
                self._codes[code] = ord(self[code]) if len(self[code]) == 1 else _IRREGULAR
            folded = self._codes.take(codes)
        if folded.min(initial=_SPACE) > _IRREGULAR:
            return folded, None
        irregular = np.flatnonzero(folded == _IRREGULAR)
        lengths = np.ones(len(codes), np.intp)
        lengths[irregular] = self._lengths[codes[irregular]]
        origins = np.arange(len(codes)).repeat(lengths)
        folded = folded.take(origins)
        replacements = "".join([self[code] for code in codes[irregular].tolist()])
        folded[folded == _IRREGULAR] = code_points(replacements)
        return folded, origins


# One spelling for ligatures, composed accents, dashes and quotes; case and accents stay.
EXACT = Folding(_exact)
# The same, without case and accents.
LOOSE = Folding(_loose)
# LOOSE with a space for everything that is not a letter or digit.
SKETCH = Folding(_sketch, "u1")
# Without case and accents, and otherwise as written: what regular expressions read.
UNACCENTED = Folding(_unaccented)
# A zero for each digit, ASCII signs as they are, and a space for the rest.
SHAPE = Folding(_shape, "u1")
