"""A first matcher: each offer goes to the row that it resembles most."""

from collections.abc import Iterable, Sequence

from docclass.products.attributes.vocabulary import Attributes, Vocabulary
from docclass.products.records import Decision, Match, ModelTuple, ScrapedProduct

from .plausible import plausibility


class Matcher:
    def __init__(self, attributes: Attributes | None = None) -> None:
        self._vocabulary = Vocabulary(attributes)

    def match(
        self,
        models: Sequence[ModelTuple],
        products: Sequence[ScrapedProduct],
        decisions: Iterable[Decision] = (),
    ) -> list[Match]:
        answers = {(each.model_id, each.url): each.same for each in decisions}
        matches = []
        for product in products:
            words = set(product.name.lower().split())
            scored = [
                (1.1 if answer else plausibility(model, product), model.id, model)
                for model in models
                if (answer := answers.get((model.id, product.url))) is not False
                and (answer or len(words & set(model.name.lower().split())) > 1)
            ]
            if scored and (best := max(scored, key=lambda each: each[:2]))[0] >= 0.5:
                score = min(best[0], 1.0)
                matches.append(
                    Match(best[2], product, score, "matched" if score > 0.9 else "review", "Alike")
                )
        return matches


class VectorSpaceMatcher(Matcher):
    pass
