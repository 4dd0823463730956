"""Barcodes and model codes."""

import re

from .quantities import read_measures
from .words import MAX_TEXT, fold

_BARCODE = re.compile(r"'?([0-9]{7,14})(?:[.,]0+)?")
_GROUPED = re.compile(r"[0-9]{1,3}(?:[.,][0-9]{3}){2,4}")
_WRITTEN_CODE = re.compile(r"[^\W_]+(?:[-./][^\W_]+)*")
_NOT_A_CODE = re.compile(r"\d+(?:st|nd|rd|th|[ao]|-[a-z]{3,}.*|-?in-?\d)|[\d.]+(?:x[\d.]+)+[a-z]*")


def gtin(value: object) -> str | None:
    """A barcode as 14 digits, or None if it is not one or its check digit is wrong.

    Spreadsheets drop leading zeros, which does no harm, and round long numbers to
    7,89123E+12, which does: digits lost that way are never guessed.
    """
    written = re.sub(r"[\s-]", "", str(value))
    if _GROUPED.fullmatch(written):
        written = re.sub("[.,]", "", written)
    found = _BARCODE.fullmatch(written)
    if not found:
        return None
    digits = found[1].zfill(14)
    total = sum(int(digit) * weight for digit, weight in zip(digits, (3, 1) * 7, strict=True))
    # Small numbers, and those rounded to six digits and written out, are not barcodes.
    is_placeholder = int(digits) < 100_000 or digits.endswith("000000") or len(set(found[1])) == 1
    return None if total % 10 or is_placeholder else digits


def is_code(word: str) -> bool:
    """Whether a folded word with no punctuation looks like a model or part number."""
    if word.isdigit():
        return len(word) >= 5
    return len(word) >= 2 and not word.isalpha() and word.isalnum()


def model_codes(text: str) -> list[str]:
    """The model codes in a name, as written and in order. Quantities and years are not codes."""
    codes = []
    for written in _WRITTEN_CODE.findall(text[:MAX_TEXT]):
        folded = fold(written)
        bare = re.sub(r"[-./]", "", folded)
        if len(bare) < 3 or not is_code(bare) or _NOT_A_CODE.fullmatch(folded):
            continue
        measures = read_measures(folded)
        if not measures.quantities and not measures.pack:
            codes.append(written)
    return list(dict.fromkeys(codes))
