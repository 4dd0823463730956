"""Saved searches in a spreadsheet."""

from os import PathLike

from docclass.documents.queries.keywords import KeywordSearch, Scope
from docclass.errors import InputError, suggest
from docclass.tables import cell_text, key, read_table

MAX_QUERIES = 50_000
_MAX_FAULTS_SHOWN = 20

_HEADERS = {
    "name": ("name", "nome"),
    "query": ("query", "consulta", "busca", "pesquisa", "expressão", "termo", "termos"),
    "group": ("group", "groups", "grupo", "grupos"),
    "scope": ("scope", "escopo", "âmbito"),
    "exact": ("exact", "exato", "exata", "exacto", "exacta"),
}
_SCOPES: dict[str, Scope] = {
    **dict.fromkeys(("", "document", "documento"), "document"),
    **dict.fromkeys(("page", "pagina"), "page"),
    **dict.fromkeys(("passage", "paragraph", "trecho", "passagem", "paragrafo"), "passage"),
}
_YES = ("yes", "y", "true", "1", "x", "sim", "s", "verdadeiro")
_NO = ("", "no", "n", "false", "0", "nao", "falso")


def load_queries(path: str | PathLike[str]) -> list[KeywordSearch]:
    """The searches in a table with `name` and `query`, and perhaps `group`, `scope` and `exact`."""
    table = read_table(path, expect=[header for each in _HEADERS.values() for header in each])
    columns = {field: table.column(*headers) for field, headers in _HEADERS.items()}
    for field in ("query", "name"):
        table.require(*_HEADERS[field])
    if not 0 < len(table.rows) <= MAX_QUERIES:
        raise InputError(
            f"{table.name} has {len(table.rows):,} searches. Give 1 to {MAX_QUERIES:,}."
        )
    searches, faults = [], []
    first_lines: dict[str, int] = {}
    for line, row in zip(table.lines, table.rows, strict=True):
        cells = {
            field: cell_text(row[column]) if column else "" for field, column in columns.items()
        }
        if isinstance(groups := row.get(columns["group"] or ""), list):
            cells["group"] = ",".join(map(str, groups))
        try:
            search = _search_in(cells)
            if (first := first_lines.setdefault(search.name, line)) != line:
                raise InputError(f"row {first} is also named '{search.name}'. Rename one.")
            searches.append(search)
        except InputError as error:
            faults.append(f"{table.name}, row {line}: {error}")
    if faults:
        more = len(faults) - _MAX_FAULTS_SHOWN
        shown = faults[:_MAX_FAULTS_SHOWN] + [f"{more:,} more rows have faults."] * (more > 0)
        raise InputError("\n".join(shown))
    return searches


def _search_in(cells: dict[str, str]) -> KeywordSearch:
    scope, exact = key(cells["scope"]), key(cells["exact"])
    if scope not in _SCOPES:
        raise InputError(
            f"unknown scope '{cells['scope']}'. {suggest(scope, set(_SCOPES.values()))}"
        )
    if exact not in _YES + _NO:
        raise InputError(f"exact is '{cells['exact']}'. Write yes or no.")
    groups = (group.strip() for group in cells["group"].replace(";", ",").split(","))
    return KeywordSearch(
        cells["query"],
        cells["name"],
        scope=_SCOPES[scope],
        exact=exact in _YES,
        groups=filter(None, groups),
    )
