"""Regular expressions in queries."""

from dataclasses import dataclass
from functools import lru_cache
from math import prod

import regex

from docclass.documents.queries.folding import UNACCENTED
from docclass.documents.queries.layout import Span
from docclass.documents.queries.scan import Scan
from docclass.documents.queries.sketch import sketch_key

# The time for one expression on one document: this much, and as much again per million characters.
REGEX_SECONDS = 1.0
# Compiling writes out the least number of repeats, so nested counts could take all memory.
MAX_REPEATS = 10_000

_TOKEN = regex.compile(
    r"""
      (?<opaque> \\[pPN]\{[^}]*\} | \\[pP]. | \\[gk]<[^>]*> | \\[xuU][0-9a-fA-F]+ | \\\d+
               | \\[a-zA-Z] | \[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\] | \(\?[\w&=<>+-]*\) | [.^$] )
    | (?<open> \((?:\?(?:P?<\w+>|[\w-]*:|<?[=!]|[>|]))? )
    | (?<close> \) )
    | (?<repeat> [*+?] | \{(?<least>\d*)(?:,\d*)?\} )
    | (?<other> [|{] )
    | \\?(?<literal> . )
    """,
    regex.VERBOSE | regex.DOTALL,
)
# An expression that names accented letters in a set, or has flags of its own, is run as typed.
_AS_TYPED = regex.compile(r"^(?:\[.*[^\x00-\x7f]|\[.*\\[xuUNpP]|\\[xuUNpP0]|\(\?[\w-]+[:)]|\{$)")
_SPACE = r"(?:[^\S\n]|(?<!\n)\n(?!\n))"


class OutOfTime(Exception):
    """A regular expression took too long on a document."""


@dataclass(frozen=True, eq=False)
class Pattern:
    source: str
    compiled: regex.Pattern
    reads_unaccented: bool
    key: bytes | None

    def locate(self, scan: Scan) -> list[Span]:
        text, origins = scan.unaccented if self.reads_unaccented else (scan.layout.text, None)
        body = scan.layout.body if origins is None else int(origins.searchsorted(scan.layout.body))
        seconds = REGEX_SECONDS * (1 + len(text) / 1e6)
        hits = []
        try:
            # Each is cut out, so that ^ and \A find its start.
            for offset, part in ((1, text[1 : body - 2]), (body, text[body:-1])):
                for found in self.compiled.finditer(part, timeout=seconds) if part else ():
                    if shown := found[0].strip():
                        start = offset + found.start() + found[0].index(shown[0])
                        hits.append((start, start + len(shown)))
        except (TimeoutError, MemoryError):
            raise OutOfTime(
                f"the regular expression /{self.source}/ took more than {seconds:.0f} s. "
                "Make it simpler: avoid a repeat inside a repeat."
            ) from None
        if origins is None:
            return hits
        at = origins.item
        return [(at(start), max(at(end), at(end - 1) + 1)) for start, end in hits]


@lru_cache(maxsize=4096)
def make_pattern(source: str, exact: bool) -> Pattern:
    """Raises ValueError with the reason if the expression is wrong."""
    tokens = list(_TOKEN.finditer(source))
    if _repeats(tokens) > MAX_REPEATS:
        raise ValueError(f"it repeats more than {MAX_REPEATS:,} times")
    special = any(_AS_TYPED.match(token[0]) for token in tokens)
    has_flags = any(regex.match(r"\(\?[\w-]+[:)]|\{$", token[0]) for token in tokens)
    unaccented = not (exact or special)
    rewritten = source if has_flags else "".join(_rewritten(each, unaccented) for each in tokens)
    # Ignoring case is slow, and of use on unaccented text, which is lower case, only in a set.
    has_set = any(token[0].startswith("[") and token[0] != token[0].lower() for token in tokens)
    ignore_case = not exact and (has_set or not unaccented)
    try:
        regex.compile(source, regex.V0)
        compiled = regex.compile(rewritten, regex.V0 | regex.M | (regex.I if ignore_case else 0))
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise ValueError(getattr(error, "msg", "it cannot be compiled")) from None
    return Pattern(source, compiled, unaccented, None if has_flags else _required_key(tokens))


def _rewritten(token: regex.Match, unaccented: bool) -> str:
    literal = token["literal"]
    if literal == " ":
        return _SPACE
    if literal and unaccented and (plain := UNACCENTED(literal)) != literal:
        return str(plain if len(plain) == 1 else f"(?:{regex.escape(plain)})")
    return str(token[0])


def _repeats(tokens: list[regex.Match]) -> int:
    """The most times that any part must repeat, counting the groups around it."""
    groups, last = [1], 1
    for token in tokens:
        if token["open"]:
            groups.append(1)
        elif token["close"] and len(groups) > 1:
            last = groups.pop()
        elif token["repeat"]:
            last *= max(int((token["least"] or "1")[:9]), 1)
        else:
            last = 1
        groups[-1] = max(groups[-1], 1 if token["open"] else last)
    return prod(groups)


def _required_key(tokens: list[regex.Match]) -> bytes | None:
    """The longest literal that every match has, so that most documents need not be read."""
    runs, depth = [""], 0
    for token in tokens:
        depth += bool(token["open"]) - bool(token["close"])
        if depth == 0 and token["other"]:
            return None
        if depth == 0 and token["literal"]:
            runs[-1] += token["literal"]
            continue
        if token["repeat"]:
            runs[-1] = runs[-1][:-1]
        runs.append("")
    key = max(map(sketch_key, runs), key=len)
    return key if len(key) > 2 else None
