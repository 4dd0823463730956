"""The way in by a listing: its pages one after another, or a price list."""

import asyncio
from collections import deque
from dataclasses import replace

from scrapy.http import HtmlResponse, Response

from docclass.products.nearest import nearest
from docclass.products.records import ModelTuple, ScrapedProduct
from docclass.store import offers, tries

from .shop_client import GONE, Miss
from .shop_parsers import Handover
from .shop_source import Results, Unclear
from .shop_way import Way

MAX_LISTING_PAGES = 5_000
# Past its end, a listing may go on showing its last page under ever higher numbers.
_PAGES_WITH_NOTHING_NEW = 2
_SHORTLIST = 8
_BY_SCRIPT = "only a script opens the listing's next pages. Use the shop's sitemap or search"


class Listing(Way):
    requests_a_row = 0.0
    other_requests = "one for each page of the listing"
    refreshes = False

    async def prepare(self, began: str) -> None:
        self._handovers: dict[str, Handover] = {}
        self._miss = await self._walk(began)
        products = list(self.source.offered.values())
        names = [model.name for model in self.models]
        found = await asyncio.to_thread(nearest, names, [p.name for p in products], _SHORTLIST)
        self._nearest = {
            model.id: [products[place] for _, place in places]
            for model, places in zip(self.models, found, strict=True)
        }

    async def export(self, began: str) -> None:
        self._handovers = {}
        miss = await self._walk(began, self.source.options.max_objects)
        for url, handover in self._handovers.items():
            await self.source.complete(self.source.offered[url], handover)
        if miss:
            raise miss

    async def find(self, model: ModelTuple) -> None:
        await self.source.consider(model, Results(self._nearest[model.id], self._handovers))
        if self._miss:
            raise self._miss

    async def _walk(self, began: str, enough: int | None = None) -> Miss | None:
        """Pass on every product. Returns the reason if some may be missing."""
        source, store = self.source, self.source.run.store
        left = deque(source.options.listing)
        for url in source.options.listing:
            source.client.trust(url)
        if (walk := tries.load_walk(store, source.name, source.way)) and walk[0] == began:
            left = deque(walk[1])
            earlier = offers.load_offers(store, source.name, began)
            source.offered |= {each.url: replace(each, seen_at=None) for each in earlier}
        misses = []
        # The pages at which a listing broke off, which a resumed run tries again.
        self._holes: list[str] = []
        while left and not (enough and len(source.offered) >= enough):
            if miss := await self._walk_one(left, began, enough):
                misses.append(miss)
            left.popleft()
        tries.save_walk(store, source.name, source.way, began, self._holes)
        if not (misses or source.offered):
            return Miss("failed", f"{source.options.address} lists no products. Check the address")
        # A listing with a hole in it is not made good by the products that it did show.
        return Miss(misses[0].kind, misses[0].reason, misses[0].cause) if misses else None

    async def _walk_one(self, left: deque[str], began: str, enough: int | None) -> Miss | None:
        """Follow the first of `left` to its last page, keeping the place in the store."""
        source = self.source
        seen: set[str] = set()
        stale_pages = 0
        partial: Miss | None = None
        sizes: list[int] = []
        is_feed = False
        for _ in range(MAX_LISTING_PAGES):
            tries.save_walk(source.run.store, source.name, source.way, began, [*left, *self._holes])
            is_start = left[0] in source.options.listing
            # Some listings link past their end, which a short page marks. Feeds are read till dry.
            may_end = is_feed or (bool(sizes) and sizes[-1] < max(sizes))
            try:
                response = await self._fetch(left[0])
                results = await source.results(response, None)
            except Miss as miss:
                if miss.status in GONE and may_end:
                    return partial
                self._holes.append(left[0])
                return Miss(miss.kind, f"{left[0][:150]}: {miss.reason}", miss.cause)
            await self._take(results.products, enough)
            self._handovers |= {u: h for u, h in results.handovers.items() if u in source.offered}
            sizes.append(len(results.products))
            is_feed = not isinstance(response, HtmlResponse)
            is_blank_end = isinstance(results.miss, Unclear) and may_end and not results.next_url
            fault = (
                Miss("failed", _BY_SCRIPT) if is_start and results.pages_by_script else results.miss
            )
            if fault and not (partial or is_blank_end):
                partial = fault
                self._holes.append(left[0])
            urls = {product.url for product in results.products}
            stale_pages = stale_pages + 1 if urls <= seen else 0
            seen |= urls
            if (
                not results.next_url
                or not source.client.owns(results.next_url)
                or stale_pages == _PAGES_WITH_NOTHING_NEW
                or (enough and len(source.offered) >= enough)
            ):
                return partial
            left[0] = results.next_url
        self._holes.append(left[0])
        return Miss("failed", f"the listing goes on for more than {MAX_LISTING_PAGES:,} pages")

    async def _take(self, products: list[ScrapedProduct], enough: int | None) -> None:
        for product in products:
            if not (enough and len(self.source.offered) >= enough):
                await self.source.offer_result(product)

    async def _fetch(self, place: str) -> Response:
        client = self.source.client
        return await client.open(place) if "://" in place else client.read_file(place)
