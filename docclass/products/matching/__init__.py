"""Deciding, without labels, which offers are which catalogue rows.

The matchers need numpy and scipy, so they are imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .plausible import PLAUSIBLE, plausibility

if TYPE_CHECKING:
    from .matcher import Matcher
    from .pairs import Pair
    from .vector_space import VectorSpaceMatcher

__all__ = ["PLAUSIBLE", "Matcher", "Pair", "VectorSpaceMatcher", "plausibility"]
_HOMES = {"Matcher": "matcher", "Pair": "pairs", "VectorSpaceMatcher": "vector_space"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
