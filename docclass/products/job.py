"""One run's enrich job, as the spider and the match pipeline both see it."""

from dataclasses import dataclass
from typing import Self

from docclass.products.catalogue import Catalogue
from docclass.products.enrich import Matches
from docclass.products.fusion import Merger
from docclass.products.options import EnrichOptions


@dataclass(frozen=True, slots=True)
class Job:
    options: EnrichOptions
    catalogue: Catalogue
    matcher: Matches
    merger: Merger

    @classmethod
    def load(cls, options: EnrichOptions, merger: Merger | None = None) -> Self:
        catalogue = options.load_catalogue()
        return cls(options, catalogue, options.make_matcher(), merger or options.make_merger())
