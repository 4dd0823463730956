"""Running the parsers of a shop written in Python, to the end of their chains."""

import inspect
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from itemadapter import is_item
from scrapy import Request
from scrapy.http import Response
from scrapy.utils.misc import arg_to_iter
from scrapy.utils.request import fingerprint
from twisted.python.failure import Failure

from docclass.products.records import ScrapedProduct
from docclass.products.scraped import as_product

from .shop_client import GONE, Client, Miss

MAX_REQUESTS_A_CHAIN = 200

Parser = Callable[[Response, Any], Any]


@dataclass(frozen=True, slots=True)
class Handover:
    """A result, and the parser that completes it from another page."""

    product: Any
    parser: Parser | None = None
    url: str | Request | None = None


@dataclass(slots=True)
class Harvest:
    products: list[ScrapedProduct] = field(default_factory=list)
    handovers: list[Handover] = field(default_factory=list)
    misses: list[Miss] = field(default_factory=list)
    # The last reply that a parser was given.
    response: Response | None = None


class Chains:
    """Follows the requests that parsers yield, as Scrapy would, but knowing when a row is done."""

    def __init__(self, client: Client) -> None:
        self._client = client

    async def fetch(self, request: Request) -> Response:
        self._client.trust(request.url)
        ask = partial(self._client.fetch, request)
        key = _fingerprint(request)
        response = await (ask() if request.dont_filter else self._client.shared(key, ask))
        # A shared reply comes with the request, and so the `meta`, of the row that first asked.
        sent = response.request or request
        own = request.replace(url=sent.url, headers=sent.headers, meta=response.meta | request.meta)
        return response.replace(request=own)

    async def gather(
        self, output: Any, response: Response | None, default: Callable[[Response], Any]
    ) -> Harvest:
        """All that `output` leads to. `default` reads the reply to a request with no callback."""
        harvest = Harvest(response=response)
        waiting = deque(await _sort(output, response, harvest))
        asked: set[bytes] = set()
        for _ in range(MAX_REQUESTS_A_CHAIN):
            if not waiting:
                break
            request = waiting.popleft()
            if (key := _fingerprint(request)) in asked and not request.dont_filter:
                continue
            asked.add(key)
            try:
                harvest.response = reply = await self.fetch(request)
            except Miss as miss:
                if request.errback:
                    waiting += await _sort(request.errback(_failure(miss, request)), None, harvest)
                # A dead link among the results is no fault of the search.
                if miss.status not in GONE or harvest.response is None:
                    harvest.misses.append(miss)
                continue
            callback = request.callback or default
            waiting += await _sort(callback(reply, **request.cb_kwargs), reply, harvest)
        if waiting:
            reason = f"its parsers asked for more than {MAX_REQUESTS_A_CHAIN} pages for one row"
            harvest.misses.append(Miss("failed", reason))
        return harvest


async def _sort(output: Any, response: Response | None, harvest: Harvest) -> list[Request]:
    """Put a parser's products into `harvest`, and return its requests."""
    base = response.url if response else ""
    requests = []
    async for each in _each(output):
        if isinstance(each, str):
            requests.append(response.follow(each) if response else Request(each))
        elif isinstance(each, Request):
            requests.append(each)
        elif isinstance(each, Handover):
            product = as_product(each.product, base)
            url = each.url or product.url
            url = response.urljoin(url) if response and isinstance(url, str) else url
            product = replace(product, url=product.url or getattr(url, "url", str(url)))
            harvest.handovers.append(Handover(product, each.parser, url))
        elif is_item(each):
            harvest.products.append(as_product(each, base))
        elif each is not None:
            raise TypeError(f"a parser gave {each!r:.80}. Yield products, addresses or requests")
    return requests


async def _each(output: Any) -> AsyncIterator[Any]:
    if inspect.isawaitable(output):
        output = await output
    if isinstance(output, AsyncIterable):
        async for each in output:
            yield each
    else:
        for each in arg_to_iter(output):
            yield each


def _fingerprint(request: Request) -> bytes:
    """Some shops take the query in a header, or after the #."""
    headers = [name for name in request.headers if name != b"Referer"]
    return fingerprint(request, include_headers=headers, keep_fragments=True)


def _failure(miss: Miss, request: Request) -> Failure:
    failure: Any = Failure(miss.cause or miss)  # type: ignore[no-untyped-call]
    failure.request = request
    return failure  # type: ignore[no-any-return]
