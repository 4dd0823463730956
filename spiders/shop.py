"""`ShopSpider`: one source of offers, named in the config or written in Python."""

from typing import Any

from scrapy import Request
from scrapy.http import Response

from docclass.products.extraction import extract_page
from docclass.products.records import ModelTuple, ScrapedProduct

from .shop_parsers import Handover, Parser
from .shop_run import EnrichSpider, Shop

_OTHER_SPELLINGS = {"mount_query": "mountQuery", "parse_query_result": "parseQueryResult"}


class ShopSpider(EnrichSpider):
    """Override `mount_query` and `parse_query_result`, or only the part that needs code.

    A class attribute named as a key of `[shops.NAME]`, such as `search` or `delay`, sets that key.
    Any other can be set with `-a`.
    """

    def mount_query(self, model: ModelTuple) -> Any:
        """Yield the addresses or requests that search for a row. All of them are fetched."""
        raise NotImplementedError

    def parse_query_result(self, response: Response, model: ModelTuple) -> Any:
        """Yield products (any item type), further requests, or what `complete` returns."""
        return extract_page(response.body, response.url, encoding=_encoding(response)).products

    def parse_product(self, response: Response, product: ScrapedProduct) -> Any:
        """Yield what a product's own page says. Later runs refresh known links through this."""
        page = extract_page(response.body, response.url, encoding=_encoding(response), detail=True)
        return page.products

    def complete(
        self, product: Any, parser: Parser | None = None, url: str | Request | None = None
    ) -> Handover:
        """Yield this to have `parser(response, product)` add to a result from another page.

        The default is `parse_product`, on the product's own URL. Of a query's results, only those
        that may be the row are completed; the rest are kept as they are.
        """
        return Handover(product, parser, url)

    def convert(self, product: ScrapedProduct) -> Any:
        """The product in the catalogue's fields and units, or None to leave it out."""
        return product

    def _shops(self, arguments: dict[str, Any]) -> list[Shop]:
        return [Shop.configure(self.name, self, self.run.config, arguments)]

    def _overrides(self, method: str) -> bool:
        own = getattr(type(self), method) is not getattr(ShopSpider, method)
        return own or hasattr(self, _OTHER_SPELLINGS.get(method, ""))

    def _mount_query(self, model: ModelTuple) -> Any:
        return self._either("mount_query")(model)

    def _parse_query_result(self, response: Response, model: ModelTuple | None) -> Any:
        return self._either("parse_query_result")(response, model)

    def _either(self, method: str) -> Any:
        """The spelling that the most derived class uses."""
        for kind in type(self).__mro__:
            for name in (method, _OTHER_SPELLINGS[method]):
                if name in vars(kind):
                    return getattr(self, name)
        raise AttributeError(method)


class ConfiguredShopSpider(ShopSpider):
    """A shop that needs no code."""

    name = "shop"


def _encoding(response: Response) -> str | None:
    return getattr(response, "encoding", None)
