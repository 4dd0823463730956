"""Numbers and currencies in typed cells."""

import math
import re
import unicodedata
from decimal import Decimal

_SYMBOLS = {"R$": "BRL", "US$": "USD", "U$": "USD", "€": "EUR", "£": "GBP"}
_CURRENCY = r"[A-Za-z]{0,2}\$|[€£¥₹]|[A-Z]{3}|(?i:eur|euros?|usd|brl|gbp|reais)"
_AMOUNT = re.compile(
    rf"(?P<sign>[-−]?)\s*(?:{_CURRENCY})?\s*(?P<inner_sign>[-−]?)"
    rf"(?P<digits>[0-9.,][0-9.,' ]*?)(?:,-)?\s*(?:{_CURRENCY})?"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*")
_CODES = re.compile(
    r"(?<![A-Za-z])(?:BRL|USD|EUR|GBP|CAD|AUD|NZD|CHF|JPY|CNY|INR|MXN|ARS|CLP|SEK|NOK|DKK|PLN|CZK)"
    r"(?![A-Za-z])",
    re.IGNORECASE,
)
_SCIENTIFIC = re.compile(r"-?[0-9](?:[.,][0-9]+)?[eE][-+]?[0-9]{1,2}")
_MAX_LENGTH = 40


def to_number(value: object, decimal: str | None = None) -> float | None:
    """The one amount that a cell holds, such as `49,90` or `R$ 1.299,00`; else None.

    `1.299` is 1299, unless `decimal` says that the point is the decimal mark.
    """
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        value = float(Decimal(value))
        return value if math.isfinite(value) else None
    if not isinstance(value, str) or len(text := " ".join(value.split())) > _MAX_LENGTH:
        return None
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    if _SCIENTIFIC.fullmatch(text):
        return float(text.replace(",", "."))
    if not (amount := _AMOUNT.fullmatch(text)):
        return None
    number = _read_digits(amount["digits"].strip(), decimal)
    return -number if number and (amount["sign"] or amount["inner_sign"]) else number


def _read_digits(digits: str, decimal: str | None) -> float | None:
    grouped = _GROUPED.fullmatch(digits)
    if digits.isdigit() or (grouped and (grouped[1] != decimal or digits.count(grouped[1]) > 1)):
        return float(re.sub(r"\D", "", digits))
    if not (parts := re.fullmatch(r"(.*)([.,])(\d+)", digits)):
        return None
    whole, mark, fraction = parts.groups()
    if mark in whole or not (re.fullmatch(r"\d*", whole) or _GROUPED.fullmatch(whole)):
        return None
    return float(re.sub(r"\D", "", whole) + "." + fraction)


def currency_in(text: object) -> str | None:
    """The currency that a cell or a header names, as an ISO code. A bare `$` names none."""
    if not isinstance(text, str):
        return None
    if code := _CODES.search(text):
        return code[0].upper()
    return next((code for symbol, code in _SYMBOLS.items() if symbol in text.upper()), None)
