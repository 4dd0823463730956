"""In a crawl over several workers, keeps each report where it outlives this worker."""

from typing import Any, Self, cast

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from docclass.cluster.journal import Journal
from docclass.cluster.member import CutOff
from docclass.sites.reports import Report


class JournalPipeline:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(cast(Any, crawler.spider).journal)

    def process_item(self, item: Any) -> Any:
        # The store keeps the news of a source that remembers.
        if isinstance(item, Report) and not item.ledger:
            try:
                self._journal.keep(item)
            except CutOff:
                raise DropItem("another worker will report it", log_level="DEBUG") from None
        return item
