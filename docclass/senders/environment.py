"""Taking secrets from the environment, and keeping them out of messages."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, unquote

from docclass.errors import InputError

VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_URL_PASSWORD = re.compile(r"://[^/:@]*:(.+)@")
# Shorter pieces of an address are ordinary words and port numbers.
_URL_TOKEN = re.compile(r"[^/:@?&=#]{8,}")


class Secrets:
    """What one sender has taken from the environment."""

    def __init__(self) -> None:
        self._masks: dict[str, str] = {}

    def fill(self, value: Any) -> Any:
        """`value` with each `${VARIABLE}` replaced, also inside lists and tables."""
        if isinstance(value, str):
            return VARIABLE.sub(self._look_up, value)
        if isinstance(value, Mapping):
            return {key: self.fill(each) for key, each in value.items()}
        if isinstance(value, (list, tuple)):
            return type(value)(map(self.fill, value))
        return value

    def fill_url(self, template: str) -> str:
        """Errors repeat an address in pieces, so each piece that may be a token is hidden."""
        head, at, tail = template.rpartition("@")
        # A password may hold characters that mean something in an address.
        if "://" in head:
            head = VARIABLE.sub(lambda found: quote(self._look_up(found), safe=""), head)
        url: str = self.fill(f"{head}{at}{tail}").strip()
        for piece in _URL_PASSWORD.findall(url) + _URL_TOKEN.findall(url.partition("://")[2]):
            self.keep(piece)
        return url

    def keep(self, secret: str, mask: str = "***") -> None:
        for form in (secret, quote(secret, safe=""), unquote(secret), repr(secret)[1:-1]):
            if form.strip():
                self._masks.setdefault(form, mask)

    def hide(self, text: str) -> str:
        if not self._masks:
            return text
        longest_first = sorted(self._masks, key=len, reverse=True)
        return re.sub("|".join(map(re.escape, longest_first)), lambda m: self._masks[m[0]], text)

    @contextmanager
    def hidden(self, kind: type[Exception], prefix: str = "") -> Iterator[None]:
        """Turn any error into a `kind` that shows no secret, in its message or its traceback."""
        try:
            yield
        except Exception as error:
            raise kind(prefix + self.hide(str(error) or type(error).__name__)) from None

    def _look_up(self, found: re.Match[str]) -> str:
        # A variable filled from a file often keeps the file's line end.
        value = os.environ.get(found[1], "").rstrip("\r\n")
        if not value:
            raise InputError(
                f"the environment variable {found[1]} is not set, or is empty. Set it."
            )
        self.keep(value, found[0])
        return value
