"""Deciding, without labels, which offers are which catalogue rows."""

from .matcher import Matcher, VectorSpaceMatcher
from .plausible import PLAUSIBLE, plausibility

__all__ = ["PLAUSIBLE", "Matcher", "VectorSpaceMatcher", "plausibility"]
