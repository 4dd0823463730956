"""Catching a misspelt route, which would keep a client's news from it, or leak another's."""

import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches

from docclass.errors import InputError
from docclass.senders.options import SenderOptions


def check_routes(tables: Mapping[str, SenderOptions], key: str, known: Collection[str]) -> None:
    """Refuse a name under `key` that is nearly one of `known`.

    A name that is like none may belong to another run: `-a` can give any group or search.
    """
    for table, options in tables.items():
        for name in sorted(set(getattr(options, key)).difference(known)):
            if meant := misspelt(name, known):
                raise InputError(
                    f"senders.{table}: {key} has '{name}', which nothing is called. "
                    f"Did you mean '{meant}'?"
                )


def misspelt(name: str, known: Collection[str]) -> str | None:
    """The one of `known` that `name` nearly is."""
    # client1 and client2 are two names, however alike.
    rivals = {other.casefold(): other for other in known if _numbers(other) == _numbers(name)}
    close = get_close_matches(name.casefold(), rivals, n=1, cutoff=0.85)
    return rivals[close[0]] if close else None


def _numbers(name: str) -> list[str]:
    return re.findall(r"\d+", name)
