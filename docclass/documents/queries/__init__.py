"""The query language, and running many searches in one pass."""

from docclass.documents.queries.keywords import KeywordSearch, Scope
from docclass.documents.queries.search_set import SearchSet
from docclass.documents.queries.table import load_queries

__all__ = ["KeywordSearch", "Scope", "SearchSet", "load_queries"]
