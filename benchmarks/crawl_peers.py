"""Other crawlers doing docclass's job: follow every link, and find a phrase in the visible text.

    python benchmarks/crawl_peers.py PEER START PAGES PHRASE

Prints how many pages had it.
"""

import asyncio
import sys
from urllib.parse import urljoin

peer, start, pages, phrase = sys.argv[1:]
hits = []
VISIBLE = "//body//text()[not(ancestor::script or ancestor::style)]"


def search(url, text):
    if phrase in " ".join(text.split()).casefold():
        hits.append(url)


def run_scrapy(spider):
    from scrapy.crawler import AsyncCrawlerProcess

    quiet = {"LOG_LEVEL": "ERROR", "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}
    process = AsyncCrawlerProcess(quiet)
    process.crawl(spider)
    process.start()


def fetch_only():
    from scrapy import Spider

    class FetchOnly(Spider):
        name = "fetch"
        start_urls = tuple(urljoin(start, str(number)) for number in range(int(pages)))

        def parse(self, response):
            pass

    run_scrapy(FetchOnly)


def crawl_spider():
    from scrapy.linkextractors import LinkExtractor
    from scrapy.spiders import CrawlSpider, Rule

    class Stock(CrawlSpider):
        name = "stock"
        start_urls = (start,)
        rules = (Rule(LinkExtractor(), "read", follow=True),)

        def read(self, response):
            search(response.url, " ".join(response.xpath(VISIBLE).getall()))

    run_scrapy(Stock)


def run_crawlee(kind, handle):
    from crawlee.storage_clients import MemoryStorageClient

    crawler = kind(storage_client=MemoryStorageClient(), configure_logging=False)
    crawler.router.default_handler(handle)
    asyncio.run(crawler.run([start]))


def crawlee():
    from crawlee.crawlers import ParselCrawler

    async def handle(context):
        search(context.request.url, " ".join(context.selector.xpath(VISIBLE).getall()))
        await context.enqueue_links()

    run_crawlee(ParselCrawler, handle)


def crawlee_tuned():
    """With docclass's parser, and a set of seen links checked before a request is built."""
    from crawlee.crawlers import HttpCrawler
    from selectolax.lexbor import LexborHTMLParser

    seen = set()

    async def handle(context):
        tree = LexborHTMLParser(await context.http_response.read())
        search(context.request.url, tree.body.text(separator=" "))
        new = {link.attributes["href"] for link in tree.css("a[href]")} - seen
        seen.update(new)
        await context.add_requests([urljoin(context.request.url, href) for href in new])

    run_crawlee(HttpCrawler, handle)


globals()[peer]()
print(len(set(hits)))
