"""`crawl`, with an exit status that says how the run went."""

import logging
from argparse import Namespace
from typing import Any

from scrapy.commands import crawl
from scrapy.exceptions import UsageError
from scrapy.utils.log import get_scrapy_root_handler
from twisted.internet.defer import Deferred

from docclass import addon
from docclass.commands._base import refuse
from docclass.errors import InputError

_OUTCOMES = ("done", "incomplete", "refused")


class Command(crawl.Command):
    def short_desc(self) -> str:
        return "Run a spider or a docclass source, by name"

    def process_options(self, args: list[str], opts: Namespace) -> None:
        assert self.settings is not None
        # Scrapy checks the formats of -o and -O before it loads add-ons.
        if addon.is_installed(self.settings):
            addon.Addon.update_pre_crawler_settings(self.settings)
        super().process_options(args, opts)

    def run(self, args: list[str], opts: Namespace) -> None:
        assert self.settings is not None
        if not addon.is_installed(self.settings):
            return super().run(args, opts)
        if len(args) != 1:
            raise UsageError("Name one source; `list` shows them. Quote values that have spaces.")
        try:
            self._crawl(args[0], opts.spargs)
        except InputError as error:
            refuse(self, error)
            self._log(logging.ERROR, str(error))
        # scrapyd shows no exit status. A job that crashed or was killed lacks this line.
        self._log(logging.INFO, f"docclass/outcome: {_OUTCOMES[self.exitcode]}")
        return None

    def _log(self, level: int, text: str) -> None:
        """To the log file, if there is one, whatever its level."""
        assert self.settings is not None
        if self.settings["LOG_FILE"] and (handler := get_scrapy_root_handler()):
            handler.handle(logging.LogRecord("docclass", level, __file__, 0, text, (), None))

    def _crawl(self, source: Any, arguments: dict[str, str]) -> None:
        process = self.crawler_process
        assert process
        crawler = self._create_crawler(source)
        faults: list[BaseException | None] = []
        crawling: Any = process.crawl(crawler, **arguments)
        if isinstance(crawling, Deferred):
            crawling.addErrback(lambda failure: faults.append(failure.value))
        else:
            crawling.add_done_callback(
                lambda task: faults.append(None if task.cancelled() else task.exception())
            )
        process.start()
        if faults and faults[0]:
            raise faults[0]
        run = getattr(crawler, "docclass_run", None)
        if process.bootstrap_failed or (run and not (run.summary and run.summary.complete)):
            self.exitcode = 1
