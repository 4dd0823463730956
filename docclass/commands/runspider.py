"""`runspider`, for a shop written in a file of its own, with `crawl`'s exit status."""

from scrapy.commands import runspider

from docclass.commands._base import CrawlingCommand


class Command(CrawlingCommand, runspider.Command):
    pass
