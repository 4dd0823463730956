"""A quick look at one search result, with nothing to compare it to."""

from functools import cache

from docclass.products.attributes import gtin
from docclass.products.attributes.facts import read_facts
from docclass.products.attributes.vocabulary import Vocabulary
from docclass.products.records import ModelTuple, ScrapedProduct

PLAUSIBLE = 0.4


@cache
def _vocabulary() -> Vocabulary:
    return Vocabulary()


def plausibility(model: ModelTuple, product: ScrapedProduct) -> float:
    """From 0 to 1: might this be the row? From PLAUSIBLE up, it is worth another request."""
    if (code := gtin(product.gtin)) and code in map(gtin, model.fields.values()):
        return 1.0
    row = read_facts(model.name, _vocabulary())
    offer = read_facts(f"{product.name} {product.sku or ''}", _vocabulary())
    if any(len(code) > 4 and code in "".join(offer.words) for code in row.codes):
        return 0.95
    shared = len(set(row.words) & set(offer.words))
    return 2 * shared / (len(row.words) + len(offer.words) or 1)
