"""A column of dates, however they were typed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2\d{2,4}\b")
_SERIAL = re.compile(r"[3-6]\d{4}(?:\.\d+)?")
_SERIAL_ZERO = datetime(1899, 12, 30)


def read_dates(cells: Iterable[str], day_first: bool | None = None) -> dict[str, str]:
    """The ISO 8601 time, in UTC, of each cell that is a date.

    `01/02/2031` is read as the other cells show, or else as `day_first` says, or else not at all.
    """
    texts = {cell for cell in cells if 4 < len(cell) < 50}
    numeric = {text: parts for text in texts if (parts := _DAY_AND_MONTH.match(text))}
    if any(int(parts[1]) > 12 or parts[2] == "." for parts in numeric.values()):
        day_first = True
    elif any(int(parts[3]) > 12 for parts in numeric.values()):
        day_first = False
    elif day_first is None:
        texts -= numeric.keys()
    times = {}
    for text in texts:
        with suppress(ValueError, OverflowError):
            moment = _parse(text, bool(day_first) and text in numeric)
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
            times[text] = moment.isoformat(timespec="milliseconds")
    return times


def _parse(text: str, day_first: bool) -> datetime:
    if _SERIAL.fullmatch(text):
        return _SERIAL_ZERO + timedelta(days=float(text))
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    from dateutil.parser import parse

    moment: datetime = parse(text, dayfirst=day_first, default=datetime(1, 1, 1), ignoretz=True)
    if moment.year == 1:
        raise ValueError("no year")
    return moment
