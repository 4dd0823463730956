from urllib.parse import urlencode

from docclass.spiders import ShopSpider


class Wholesaler(ShopSpider):
    """A shop whose search answers in JSON."""

    name = "wholesaler"

    def mount_query(self, model):
        yield "https://wholesaler.example/api?" + urlencode({"name": model.name})

    def parse_query_result(self, response, model):
        for wine in response.json():
            url = response.urljoin(wine["path"])
            yield {"url": url, "name": wine["title"], "price": wine["cents"] / 100}
