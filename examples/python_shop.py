"""A shop written in Python: a JSON search, prices in cents, and details on a second page.

docclass runspider examples/python_shop.py -a catalogue=wines.csv -a site=ADDRESS -O out.csv
"""

from dataclasses import replace
from urllib.parse import quote_plus

from docclass.spiders import ShopSpider


class Cellar(ShopSpider):
    name = "cellar"
    site = "https://cellar.example"

    def mount_query(self, model):
        yield f"{self.site}/api?q={quote_plus(model.name)}"

    def parse_query_result(self, response, model):
        for wine in response.json():
            yield self.complete({"url": wine["link"], "name": wine["title"]})

    def parse_product(self, response, product):
        yield {"price": response.css("b::text").get(), "currency": "BRL"}

    def convert(self, product):
        return replace(product, price=product.price and product.price / 100)
