"""A digest for a chat service, or anything else that Apprise reaches."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType, OverflowMode

from docclass.errors import InputError
from docclass.senders.batches import BatchSender
from docclass.senders.digest import Digest
from docclass.senders.environment import Secrets
from docclass.senders.options import SenderOptions
from docclass.senders.sender import Summary

SNIPPETS_SHOWN = 3
# Scraped text must not ping a channel (@everyone, <!here>) or disguise a link ([text](address)).
_ACTIVE = re.compile(r"(?<![\w/])@(?=\w)|<(?=[!@#]|\w+:)|\](?=\()")
_ZERO_WIDTH_SPACE = "\u200b"
_TALKATIVE_LOGGERS = ("apprise", "urllib3", "oauthlib", "requests_oauthlib")
_logging_lock = threading.Lock()


class ChatSender(BatchSender):
    def __init__(self, options: SenderOptions, secrets: Secrets) -> None:
        super().__init__(options.when)
        self._subject: str | None = secrets.fill(options.subject)
        url = secrets.fill_url(options.url or "")
        asset = AppriseAsset(app_id="docclass", async_mode=False)
        with _warnings():
            service = Apprise.instantiate(url, asset=asset)
        if service is None or not service.enabled:
            raise InputError(
                "Apprise cannot use this url. Write it as its documentation does, "
                "such as slack://A/B/C, tgram://TOKEN/CHAT or ntfys://HOST/TOPIC."
            )
        # By default a service drops what is past its longest message.
        service.overflow_mode = OverflowMode.SPLIT
        self._service = service

    def send(self, summary: Summary) -> None:
        digest = Digest.of(summary, self.answers, self.rows).abridged(SNIPPETS_SHOWN)
        _headline, *lines = filter(None, digest.lines())
        # Some services keep only the first lines.
        separator = " " if self._service.body_max_line_count else "\n"
        with _warnings() as warnings:
            sent = Apprise(self._service).notify(
                title=_inert(digest.subject(self._subject)),
                body=_inert(separator.join(lines)),
                body_format=NotifyFormat.TEXT,
                notify_type=NotifyType.INFO if digest.complete else NotifyType.FAILURE,
            )
        if not sent:
            cause = warnings[0] if warnings else "no reason was given."
            raise OSError(f"{self._service.service_name} did not take the message: {cause}")


def _inert(text: str) -> str:
    return _ACTIVE.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text)


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """Collect what Apprise logs. It and its libraries log addresses, which hold tokens."""
    collector = _Collector()
    with _logging_lock:
        before = {log: log.propagate for log in map(logging.getLogger, _TALKATIVE_LOGGERS)}
        for log in before:
            log.propagate = False
            log.addHandler(collector)
        try:
            yield collector.messages
        finally:
            for log, propagate in before.items():
                log.propagate = propagate
                log.removeHandler(collector)
