"""The pages that a row is already linked to: by an earlier match, or by a person."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from docclass.products import thrift
from docclass.products.addresses import site_of
from docclass.products.matching import plausibility
from docclass.products.records import Decision, ModelTuple, ScrapedProduct
from docclass.products.rules import sold_out
from docclass.senders.sender import Problem
from docclass.store import offers, tries

from .shop_client import Miss
from .shop_source import Source, keeps_numbers

# One search is cheaper than opening more links than this.
MAX_LINKS_REFRESHED = 3
# A refreshed row never sees the shop's new offers, so it is searched for again after this.
SEARCH_AGAIN = timedelta(days=30)


class Links:
    def __init__(self, source: Source, decisions: Sequence[Decision]) -> None:
        self._source = source
        self._states: Mapping[str, tries.Try] = {}
        self.known = {each.url: each for each in offers.load_offers(source.run.store, source.name)}
        source.refused = {(each.model_id, each.url) for each in decisions if not each.same}
        self._given: defaultdict[str, list[str]] = defaultdict(list)
        sites = set(map(site_of, self.known)) if decisions else set()
        for each in decisions:
            if each.same:
                self._given[each.model_id].append(each.url)
                if site_of(each.url) in sites:
                    source.client.trust(each.url)

    def rows_given_new_urls(self) -> set[str]:
        owns = self._source.client.owns
        return {
            row
            for row, urls in self._given.items()
            if any(owns(url) and url not in self.known for url in urls)
        }

    def use(self, states: Mapping[str, tries.Try]) -> None:
        self._states = states
        self._source.links = {url for state in states.values() for url in state.links}

    def to_refresh(self, model: ModelTuple) -> list[ScrapedProduct]:
        source, state = self._source, self._states.get(model.id)
        if not (state and source.options.refresh and source.reads_product_pages):
            return []
        urls = [url for url in state.links if (model.id, url) not in source.refused]
        urls = [url for url in urls if url not in self._given.get(model.id, ())]
        usable = (
            len(urls) <= MAX_LINKS_REFRESHED
            and all(url in self.known and source.can_open(url) for url in urls)
            and (state.searched_in or "") >= tries.ago(SEARCH_AGAIN)
        )
        return [self.known[url] for url in urls] if usable else []

    async def refresh(self, model: ModelTuple, known: ScrapedProduct) -> bool:
        """Whether the link's page still shows the same product, and as much about it."""
        products = await self._source.open(thrift.lasting(known))
        if not products:
            self._source.withdraw(known.url)
        as_likely = min(thrift.CONVINCING, plausibility(model, known) - 0.1)
        return any(
            fresh.url == known.url
            and bool(fresh.price or not known.price or sold_out(fresh))
            and keeps_numbers(known, fresh)
            and plausibility(model, fresh) >= as_likely
            for fresh in products
        )

    async def open_given(self, model: ModelTuple, failures: dict[str, Miss]) -> bool:
        """Open the pages that a person has said are this row. Returns whether any showed it."""
        source = self._source
        urls = [url for url in self._given.get(model.id, ()) if source.client.owns(url)]
        for url in urls:
            # A spider with its own parser finds a known offer again, and reads it better.
            skip = url in source.offered or (url in self.known and not source.reads_product_pages)
            if not (skip or url in failures):
                try:
                    await self._open_given(model, url)
                except Miss as miss:
                    failures[url] = Miss(miss.kind, f"{url[:150]}: {miss.reason}")
        return any(url in source.offered for url in urls)

    async def _open_given(self, model: ModelTuple, url: str) -> None:
        source = self._source
        known = thrift.lasting(self.known[url]) if url in self.known else ScrapedProduct(url, "")
        products = await source.open(known)
        if url in source.offered:
            return
        if products and all(product.url.startswith(url) for product in products):
            # The address is that of a page with several variants.
            variant = max(products, key=lambda product: plausibility(model, product))
            await source.offer(replace(variant, url=url))
        else:
            problem = Problem("failed", url, f"this page no longer shows '{model.name[:80]}'")
            if problem not in source.run.problems[-20:]:
                source.run.report(problem)
