"""What the spiders of both jobs share."""

from typing import Any, ClassVar, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from sqlalchemy.exc import DBAPIError

from docclass import __version__, addon
from docclass.errors import InputError, RunError
from docclass.pace import Pace
from docclass.run import Run


class SourceSpider(Spider):
    """Validates its `-a` arguments before any request, and keeps the run."""

    docclass_job: ClassVar[str]
    # For requests that carry none of their own.
    pace: Pace
    run: Run

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        addon.install(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **arguments: Any) -> Self:
        # scrapyd adds arguments such as `_job`.
        from_scrapyd = {key: arguments.pop(key) for key in list(arguments) if key.startswith("_")}
        spider = super().from_crawler(crawler, *args, **from_scrapyd)
        spider.run = Run(crawler, cls.docclass_job, spider.name)
        spider._apply_config(crawler.settings)
        try:
            spider._configure(arguments)
        except DBAPIError as error:
            spider.run.store.close()
            raise RunError(
                f"Cannot write the store {spider.run.store.name}: {error.orig}"
            ) from None
        return spider

    def effective_delay(self, delay: float) -> float:
        """`-s DOWNLOAD_DELAY` replaces a source's delay; a project's setting can only raise it."""
        return self._set_delay if self._delay_is_forced else max(delay, self._set_delay)

    def _configure(self, arguments: dict[str, Any]) -> None:
        """Validate the arguments, load the input, and call `self.run.begin`."""
        raise NotImplementedError

    def _apply_config(self, settings: BaseSettings) -> None:
        try:
            self._set_delay = settings.getfloat("DOWNLOAD_DELAY")
        except ValueError:
            raise InputError("DOWNLOAD_DELAY must be a number of seconds, such as 0.5.") from None
        priority = settings.getpriority("DOWNLOAD_DELAY") or 0
        self._delay_is_forced = priority >= SETTINGS_PRIORITIES["cmdline"]
        config = self.run.config
        contact = f" (+{config.contact})" if config.contact else ""
        settings.set("USER_AGENT", f"docclass/{__version__}{contact}", "addon")
        if not config.verify_certificates:
            settings.set("DOWNLOAD_VERIFY_CERTIFICATES", False, "spider")
