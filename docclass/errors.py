"""The errors that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad usage, config or input. The message names the thing, the bad value and the fix."""

    exit_status = 2


class RunError(InputError):
    """The input is right, but the run cannot start: a feed cannot be written, a source is busy."""

    exit_status = 1


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the choice probably meant, or else all of them."""
    choices = sorted(choices)
    if close := get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(choices)}."
