"""Item pipelines: search, send, and last, match and merge."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .match import MatchPipeline

__all__ = ["MatchPipeline"]


def __getattr__(name: str) -> Any:
    # A crawl of documents should not pay for loading the other job.
    if name != "MatchPipeline":
        raise AttributeError(f"module 'docclass.pipelines' has no attribute '{name}'")
    from .match import MatchPipeline

    return MatchPipeline
