"""Follows a <meta> refresh as a redirect only if the page is nothing else.

Scrapy would also drop a notice that reloads itself, or that starts a download after some seconds.
Such a page is searched, and its refresh is one of its links.
"""

from typing import Any

from scrapy import Request
from scrapy.downloadermiddlewares.redirect import MetaRefreshMiddleware
from scrapy.http import HtmlResponse, Response
from scrapy.utils.response import get_meta_refresh

from docclass.documents.location import Location
from docclass.documents.readers import Content, ReadOptions, is_light, read
from docclass.documents.urls import canonical

# "We have moved. You will be taken there in 10 seconds."
_MOST_SECONDS, _MOST_CHARACTERS = 10, 200


class RefreshMiddleware(MetaRefreshMiddleware):
    def process_response(self, request: Request, response: Response, *_: Any, **__: Any) -> Any:
        if not isinstance(response, HtmlResponse):
            return response
        seconds, target = get_meta_refresh(response, self._ignore_tags)
        if not target or (seconds or 0) > _MOST_SECONDS:
            return response
        content = Content(Location(canonical(response.url)), response.body, "text/html")
        if target == response.url or not is_light(content, ReadOptions()):
            return response
        page = read(content, ReadOptions())
        if len(page.text) > _MOST_CHARACTERS or set(page.links) - {canonical(target)}:
            return response
        return super().process_response(request, response)
