"""Query text to nodes, with errors that show the place."""

import re
from dataclasses import dataclass, replace

from docclass.documents.queries.nodes import And, Field, Leaf, Near, Node, Not, Or, Within
from docclass.documents.queries.patterns import make_pattern
from docclass.documents.queries.terms import ANY_LETTERS, ONE_LETTER, make_term
from docclass.errors import InputError, suggest

MAX_QUERY_LENGTH = 20_000
MAX_NESTING = 50
MAX_DISTANCE = 1_000
MAX_NEAR_WORDS = 50
MAX_WILDCARDS = 3
DEFAULT_DISTANCE = 10

_PREFIXES = ("title", "text", "exact", "page", "passage")
_QUOTES = '"“”„‟«»″'
_ENDS = rf"(?=[\s(){_QUOTES}]|$)"
_TOKEN = re.compile(
    rf"""
      (?P<open> \( ) | (?P<close> \) )
    | (?P<phrase> (?: [{_QUOTES}] (?:\\.|[^\\{_QUOTES}])* [{_QUOTES}]
                    | ['‘] (?:[^'‘’]|(?<=\w)['’](?=\w))+ ['’](?!\w) ) (?:~\d*)? )
    | (?P<unclosed> [{_QUOTES}] )
    | (?P<regex> / (?:\\.|\[(?:\\.|[^\]\\]){{0,200}}+\]|[^/\\])* (?:/i?{_ENDS})? )
    | (?P<and> (?:AND|&&){_ENDS} ) | (?P<or> (?:OR|\|\|?){_ENDS} )
    | (?P<not> NOT{_ENDS} | [-–!](?=[^\s)-]) ) | (?P<must> \+(?=[^\s)+]) )
    | (?P<near> (?:NEAR|(?i:NEAR|W|PRE)/\d+){_ENDS} )
    | (?P<prefix> (?i:{"|".join(_PREFIXES)}): | [^\W\d_]{{2,}}:(?![\s/\d]|$) )
    | (?P<word> (?:\\.|[^\s(){_QUOTES}])+ )
    """,
    re.VERBOSE | re.DOTALL,
)
_STARTS = {"open", "phrase", "regex", "not", "must", "prefix", "word"}
# Between two terms these are probably meant as operators, and a guess could lose hits.
_DOUBTFUL = {"not": "NOT", "ou": "OR", "OU": "OR", "NÃO": "NOT", "near": "NEAR"}


@dataclass(frozen=True)
class _Token:
    kind: str
    text: str
    start: int


@dataclass(frozen=True)
class _Context:
    exact: bool
    field: Field = "any"
    depth: int = 0


def parse(query: str, exact: bool = False) -> Node:
    if len(query) > MAX_QUERY_LENGTH:
        raise InputError(
            f"The query has {len(query):,} characters; the limit is {MAX_QUERY_LENGTH:,}. "
            "Split it into several searches."
        )
    return _Parser(query).query(_Context(exact))


def parse_phrase(text: str) -> Node:
    """Words to be found in the body in this order, none of them an operator."""
    if not any(map(str.isalnum, text)):
        return Leaf(make_pattern(re.escape(" ".join(text.split())), True), "text")
    return _Parser(text).words(_Token("phrase", text, 0), text, _Context(False, "text"))


class _Parser:
    """Loosest first: OR, AND, NEAR, then NOT and the prefixes."""

    def __init__(self, query: str) -> None:
        self._query = re.sub(r"[\x00-\x1f\u200b\ufeff]", " ", query)
        self._tokens = [
            _Token(found.lastgroup or "", found[0], found.start())
            for found in _TOKEN.finditer(self._query)
        ]
        self._tokens.append(_Token("end", "", len(self._query)))
        self._at = 0

    def query(self, context: _Context) -> Node:
        if self._next.kind == "end":
            raise InputError('The query is empty. Give a word or a "phrase" to look for.')
        self._read_lower_case_operators()
        node = self._or(context)
        if self._next.kind != "end":
            raise self._error(self._next, "this bracket was never opened")
        return node

    def _read_lower_case_operators(self) -> None:
        for i, token in enumerate(self._tokens):
            if token.kind == "unclosed":
                raise self._error(token, "this quotation mark is never closed")
            if token.kind != "word" or not i or self._tokens[i + 1].kind not in _STARTS:
                continue
            if token.text in _DOUBTFUL:
                operator = _DOUBTFUL[token.text]
                raise self._error(
                    token, f"write {operator} for the operator, or put the word in quotes"
                )
            follows_term = self._tokens[i - 1].kind in ("word", "phrase", "regex", "close")
            if token.text.lower() in ("and", "or") and follows_term:
                self._tokens[i] = replace(token, kind=token.text.lower())

    @property
    def _next(self) -> _Token:
        return self._tokens[self._at]

    def _take(self) -> _Token:
        self._at += 1
        return self._tokens[self._at - 1]

    def _or(self, context: _Context) -> Node:
        parts = [self._and(context)]
        while self._next.kind == "or":
            self._take()
            parts.append(self._and(context))
        return parts[0] if len(parts) == 1 else Or(tuple(dict.fromkeys(parts)))

    def _and(self, context: _Context) -> Node:
        parts = [self._near(context)]
        while self._next.kind == "and" or self._next.kind in _STARTS:
            if self._next.kind == "and":
                self._take()
            parts.append(self._near(context))
        return parts[0] if len(parts) == 1 else And(tuple(dict.fromkeys(parts)))

    def _near(self, context: _Context) -> Node:
        node = self._single(context)
        while self._next.kind == "near":
            token = self._take()
            context = self._deeper(token, context)
            parts = node, self._single(context)
            if not all(part.has_place for part in parts):
                raise self._error(
                    token, f"{token.text} needs a word, a phrase or (a OR b) on each side"
                )
            name, _, number = token.text.partition("/")
            node = Near(parts, self._distance(token, number), ordered=name.upper() == "PRE")
        return node

    def _single(self, context: _Context) -> Node:
        token = self._take()
        match token.kind:
            case "open":
                node = self._or(self._deeper(token, context))
                if self._take().kind != "close":
                    raise self._error(token, "this bracket is never closed")
                return node
            case "not":
                return Not((self._single(self._deeper(token, context)),))
            case "must":
                return self._single(self._deeper(token, context))
            case "prefix":
                return self._prefixed(token, self._deeper(token, context))
            case "phrase":
                return self._phrase(token, context)
            case "regex":
                return self._regex(token, context)
            case "word":
                return self._word(token, context)
        place = f"before {token.text}" if token.text else "at the end"
        raise self._error(token, f"a word or phrase is missing {place}")

    def _prefixed(self, token: _Token, context: _Context) -> Node:
        match name := token.text[:-1].lower():
            case "exact":
                return self._single(replace(context, exact=True))
            case "title":
                return self._single(replace(context, field="title"))
            case "text":
                return self._single(replace(context, field="text"))
            case "page" | "passage":
                if self._next.kind != "open":
                    raise self._error(
                        token, f"put what must share a {name} in brackets: {name}:(a AND b)"
                    )
                return Within((self._single(context),), name)
        hint = suggest(name, _PREFIXES)
        raise self._error(
            token, f"unknown prefix '{name}'. {hint} To look for it, put it in quotes"
        )

    def _regex(self, token: _Token, context: _Context) -> Node:
        if not (found := re.fullmatch(r"/((?:\\.|[^\\])+)/(i?)", token.text)):
            raise self._error(
                token, "a regular expression is written /like this/, with \\/ for a slash"
            )
        try:
            return Leaf(make_pattern(found[1], context.exact and not found[2]), context.field)
        except ValueError as error:
            raise self._error(token, f"bad regular expression: {error}") from None

    def _word(self, token: _Token, context: _Context) -> Node:
        if re.search(r"(?<!\\)[~^][\d.]*$", token.text):
            raise self._error(
                token, 'fuzzy words and weights do not exist; use word* or "two words"~5'
            )
        if token.text == "&":
            raise self._error(token, "write AND for the operator, or put the whole name in quotes")
        return self.words(token, token.text, context)

    def _phrase(self, token: _Token, context: _Context) -> Node:
        if not (found := re.fullmatch(r"(.*)~(\d*)", token.text)):
            return self.words(token, token.text[1:-1], context)
        words = [word for word in found[1][1:-1].split() if any(map(str.isalnum, word))]
        distance = self._distance(token, found[2])
        if len(words) > MAX_NEAR_WORDS:
            raise self._error(token, f"a phrase with ~ can have at most {MAX_NEAR_WORDS} words")
        if len(words) < 2:
            return self.words(token, found[1][1:-1], context)
        return Near(tuple(self.words(token, word, context) for word in words), distance, False)

    def words(self, token: _Token, typed: str, context: _Context) -> Node:
        # In a phrase, a question mark that ends a word is punctuation.
        one = r"\?" if token.kind == "word" else r"\?(?=\?*\w)"
        wildcards = {"*": ANY_LETTERS, "?": ONE_LETTER}
        text = re.sub(rf"\\(.)|\*+|{one}", lambda at: at[1] or wildcards[at[0][0]], typed)
        runs = [text]
        if ANY_LETTERS in text or ONE_LETTER in text:
            # A wildcard stays inside one word, so such a phrase is its words side by side.
            runs = [run for run in re.split(r"[\s/.,'’-]+", text) if run]
            if any(run.count(ANY_LETTERS) > MAX_WILDCARDS for run in runs):
                raise self._error(token, f"a word can have at most {MAX_WILDCARDS} asterisks")
        leaves = []
        for run in runs:
            if term := make_term(run, context.exact):
                leaves.append(Leaf(term, context.field))
            elif ANY_LETTERS in run or ONE_LETTER in run:
                raise self._error(
                    token, 'a wildcard needs a letter beside it; for a gap, use "a b"~1'
                )
        if not leaves:
            raise self._error(
                token, "there is no letter or digit in this; for a sign alone, use /§/"
            )
        return leaves[0] if len(leaves) == 1 else Near(tuple(leaves), 0, ordered=True)

    def _distance(self, token: _Token, digits: str) -> int:
        distance = int(digits[:9] or DEFAULT_DISTANCE)
        if distance > MAX_DISTANCE:
            raise self._error(
                token, f"the greatest distance is {MAX_DISTANCE:,} words; try page:(a b)"
            )
        return distance

    def _deeper(self, token: _Token, context: _Context) -> _Context:
        if context.depth >= MAX_NESTING:
            raise self._error(token, f"it is nested more than {MAX_NESTING} deep")
        return replace(context, depth=context.depth + 1)

    def _error(self, token: _Token, fault: str) -> InputError:
        start = max(token.start - 50, 0)
        shown = ("…" if start else "") + self._query[start : token.start]
        rest = self._query[token.start :]
        return InputError(
            f"Bad query at character {token.start + 1}: {fault}.\n"
            f"  {shown}{rest[:30]}{'…' if rest[30:] else ''}\n  {' ' * len(shown)}^"
        )
