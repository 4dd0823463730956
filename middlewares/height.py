"""Keeps a document from being fetched twice when redirects lead to it.

A hop costs no height. The spider passes the hop's height on to the document that was read.
"""

from scrapy import Request

from docclass.documents.urls import canonical
from docclass.sites.requests import AlreadyRead, walk_of

from ._base import Middleware


class HeightMiddleware(Middleware):
    def process_request(self, request: Request) -> None:
        walk = walk_of(self._crawler, request)
        if walk and walk.frontier.is_read(canonical(request.url)):
            raise AlreadyRead
