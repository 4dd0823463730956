"""An ordinary Scrapy spider, with only the match pipeline added.

scrapy runspider examples/match_pipeline.py -a url=ADDRESS -O out.csv
"""

import scrapy


class Wine(scrapy.Item):
    title = scrapy.Field()
    link = scrapy.Field()
    cost = scrapy.Field()


class Wines(scrapy.Spider):
    name = "wines"
    url = "https://cellar.example/wines.json"
    custom_settings = {  # noqa: RUF012
        "ITEM_PIPELINES": {"docclass.pipelines.MatchPipeline": 1000},
        "DOCCLASS_CATALOGUE": "wines.csv",
        "DOCCLASS_FIELDS": {"name": "title", "url": "link", "price": "cost"},
    }

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        for wine in response.json():
            yield Wine(title=wine["title"], link=response.urljoin(wine["link"]), cost=wine["cost"])
