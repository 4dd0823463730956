"""Text plumbing that both jobs share."""

import hashlib

from charset_normalizer import from_bytes


def decode(data: bytes, encoding: str | None = None) -> str | None:
    """The text in `data`, or None if it is not text."""
    if encoding:
        return data.decode(encoding, "replace").removeprefix("\ufeff")
    # Without the short list, short Western texts are taken for Central European ones.
    best = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    return None if best is None else str(best)


def digest(*parts: str) -> str:
    """A short, stable fingerprint. Stores keep these, so the recipe must never change."""
    joined = "\x1f".join(parts).encode("utf-8", "replace")
    return hashlib.blake2b(joined, digest_size=12).hexdigest()
