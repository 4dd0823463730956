"""`runspider`, for a shop written in a file of its own, with `crawl`'s exit status."""

import sys
from argparse import Namespace
from importlib import import_module
from pathlib import Path

from scrapy.exceptions import UsageError
from scrapy.utils.spider import iter_spider_classes

from docclass.commands import crawl
from docclass.commands._base import refuse
from docclass.errors import InputError


class Command(crawl.Command):
    def syntax(self) -> str:
        return "[options] <spider_file>"

    def short_desc(self) -> str:
        return "Run the spider in a Python file"

    def run(self, args: list[str], opts: Namespace) -> None:
        if len(args) != 1 or not (path := Path(args[0])).is_file():
            raise UsageError("Name one Python file that exists.")
        sys.path.insert(0, str(path.absolute().parent))
        spiders = list(iter_spider_classes(import_module(path.stem)))
        if not spiders:
            raise UsageError(f"{path} has no spider class with a `name`.")
        try:
            self._crawl(spiders[-1], opts.spargs)
        except InputError as error:
            refuse(self, error)
