"""One run's enrich job, as the spider and the match pipeline both see it."""

from dataclasses import asdict, dataclass
from typing import Any, Self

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

    def details(self) -> dict[str, Any]:
        """What the browser pages need to match and merge this run's rows again."""
        merger, catalogue = self.merger, self.catalogue
        merge = {"merge": self.options.merge, "mode": merger.mode, "currency": merger.currency}
        return {
            "catalogue": self.options.catalogue_key(),
            "columns": list(catalogue.columns),
            "name_columns": list(catalogue.name_columns),
            "dialect": asdict(catalogue.dialect),
            "rows": [[model.id, model.name] for model in catalogue.models],
            "options": merge | {"prefer": list(merger.prefer)},
        }
