"""Taking one shop through the catalogue's rows, and recording how each went."""

import asyncio
import logging
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta

from scrapy import signals
from scrapy.exceptions import CloseSpider
from twisted.python.failure import Failure

from docclass.pace import Stopped
from docclass.products import thrift
from docclass.products.matching import plausibility
from docclass.products.records import Decision, ModelTuple, ScrapedProduct
from docclass.products.rules import sold_out
from docclass.senders.sender import Problem
from docclass.store import offers, tries
from docclass.store.schema import now

from .shop_client import Miss
from .shop_rounds import Round
from .shop_source import Source, Unclear, keeps_numbers
from .shop_way import Way

logger = logging.getLogger(__name__)

# After so many rows in a row, a shop is given up for this run.
MAX_FAILED_ROWS = 10
MAX_UNCLEAR_ROWS = 30
# One search is cheaper than opening more links than this.
MAX_LINKS_REFRESHED = 3
# A refreshed row never sees the shop's new offers, so it is searched for again after this.
SEARCH_AGAIN = timedelta(days=30)

_PROBLEMS_A_SHOP = 5


class Visit:
    def __init__(self, source: Source, make_way: Callable[[Sequence[ModelTuple]], Way]) -> None:
        self._source, self._make_way = source, make_way
        self._run = source.run
        self._misses: dict[str, Miss] = {}
        self._unclear: list[ModelTuple] = []
        self._bad_rows = 0
        self._last_miss: Miss | None = None
        self._given_up: Miss | None = None
        self._has_logged = False

    async def export(self, rounds: dict[str, str]) -> None:
        """With no catalogue: every product of the listing or sitemap."""
        source, store = self._source, self._run.store
        with suppress(Stopped):
            try:
                with self._guarded():
                    walk = tries.load_walk(store, source.name, source.way)
                    began = walk[0] if walk and source.options.refresh else now()
                    rounds[source.name] = began
                    if not walk or walk[0] != began:
                        tries.save_walk(
                            store, source.name, source.way, began, source.options.listing
                        )
                    await self._make_way([]).export(began)
            except Miss as miss:
                self._run.report(Problem(miss.kind, source.name, self._why(miss), serious=True))
            tries.end_walk(store, source.name, source.way)

    async def enrich(
        self, round_: Round, decisions: Sequence[Decision], row_done: Callable[[], None]
    ) -> None:
        source = self._source
        self._round, self._row_done = round_, row_done
        self._way = self._make_way(round_.rows)
        self._right_urls: defaultdict[str, list[str]] = defaultdict(list)
        for decision in decisions:
            if decision.same:
                self._right_urls[decision.model_id].append(decision.url)
        source.refused = {(each.model_id, each.url) for each in decisions if not each.same}
        source.links = {url for state in round_.states.values() for url in state.links}
        self._known = {each.url: each for each in offers.load_offers(self._run.store, source.name)}
        for url in source.links:
            source.client.trust(url)
        self._run.say(self._estimate())
        try:
            with suppress(Stopped), self._guarded():
                if round_.rows:
                    await self._way.prepare(round_.began)
        except Miss as miss:
            self._given_up = miss
        waiting = deque(round_.rows)
        await asyncio.gather(*(self._work(waiting) for _ in range(self._rows_at_once())))
        self._conclude(finished=not self._run.stopping)

    def _rows_at_once(self) -> int:
        source = self._source
        if self._delay() or not self._way.side_by_side:
            return 1
        return max(1, source.run.crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"))

    def _delay(self) -> float:
        options = self._source.options
        delay: float = self._run.crawler.spider.effective_delay(options.delay)  # type: ignore[union-attr]
        return delay and (delay + max(delay, options.max_interval or 0)) / 2

    def _estimate(self) -> str:
        rows, way = self._round.rows, self._way
        links = [count for row in rows if (count := len(self._links(row)))]
        requests = round(sum(links) + (len(rows) - len(links)) * way.requests_a_row)
        parts = [f"{len(rows):,} row{'s' * (len(rows) != 1)}"]
        if self._round.resumed:
            parts[0] += " left from the last run"
        if links:
            parts.append(f"{len(links):,} by known links")
        if requests or not way.other_requests:
            time = f" in {_duration(requests * self._delay())}" if self._delay() else ""
            parts.append(f"about {requests:,} requests{time}")
        else:
            pace = f", {self._delay():g} s apart" if self._delay() else ""
            parts.append(f"requests: {way.other_requests}{pace}")
        return f"{self._source.name}: {', '.join(parts)}."

    async def _work(self, waiting: deque[ModelTuple]) -> None:
        client = self._source.client
        while waiting and not (self._run.stopping or self._given_up):
            model, sent = waiting.popleft(), client.sent
            try:
                with self._guarded():
                    searched = await self._ask_about(model)
            except Stopped:
                return
            except Miss as miss:
                self._note_miss(model, miss, costly=client.sent > sent)
            else:
                self._bad_rows = 0
                self._round.finish([model], "done", searched=searched)
            self._row_done()
            # Rows that need no request must not keep the other shops waiting.
            await asyncio.sleep(0)
        if self._given_up and waiting:
            rest = [waiting.popleft() for _ in range(len(waiting))]
            self._round.give_up(rest, self._given_up.kind, self._why(self._given_up))
            self._misses |= dict.fromkeys((model.id for model in rest), self._given_up)

    async def _ask_about(self, model: ModelTuple) -> bool:
        """Returns whether the row had to be searched for."""
        source = self._source
        right = await self._open_right_urls(model)
        links = self._links(model) if source.payoff.worth("refresh") else []
        failures: dict[str, Miss] = {}
        refreshed = []
        for known in links:
            try:
                refreshed.append(await self._refresh(model, known))
            except Miss as miss:
                refreshed.append(False)
                failures[known.url] = miss
            source.payoff.note("refresh", gained=refreshed[-1])
        if self._way.refreshes and (all(refreshed) if links else right):
            return False
        await self._way.find(model)
        if not right:
            # A spider's own queries are what first shows which site is its shop's.
            await self._open_right_urls(model)
        for url, failure in failures.items():
            if url not in source.offered:
                raise failure
        return True

    def _links(self, model: ModelTuple) -> list[ScrapedProduct]:
        source, state = self._source, self._round.states.get(model.id)
        if not (state and self._way.refreshes and source.options.refresh):
            return []
        urls = [url for url in state.links if (model.id, url) not in source.refused]
        urls = [url for url in urls if url not in self._right_urls.get(model.id, ())]
        usable = (
            source.reads_product_pages
            and len(urls) <= MAX_LINKS_REFRESHED
            and all(url in self._known for url in urls)
            and (state.searched_in or "") >= tries.ago(SEARCH_AGAIN)
        )
        return [self._known[url] for url in urls] if usable else []

    async def _refresh(self, model: ModelTuple, known: ScrapedProduct) -> bool:
        """Whether the link's page still shows the same product, and as much about it."""
        products = await self._source.open(thrift.lasting(known))
        if not products:
            self._source.withdraw(known.url)
        return any(
            fresh.url == known.url
            and bool(fresh.price or not known.price or sold_out(fresh))
            and keeps_numbers(known, fresh)
            and plausibility(model, fresh)
            >= min(thrift.CONVINCING, plausibility(model, known) - 0.1)
            for fresh in products
        )

    async def _open_right_urls(self, model: ModelTuple) -> bool:
        """Open the pages that a person has said are this row. Returns whether there are any."""
        source, found = self._source, False
        for url in filter(source.client.owns, self._right_urls.get(model.id, ())):
            if url in source.offered:
                found = True
                continue
            if url in self._known and not source.reads_product_pages:
                continue  # Its spider finds it again, and reads it better.
            try:
                products = await source.open(self._bare(url))
            except Miss as miss:
                self._run.report(Problem(miss.kind, url, miss.reason))
                continue
            if (
                url not in source.offered
                and products
                and all(p.url.startswith(url) for p in products)
            ):
                # The address is that of a page with several variants.
                variant = max(products, key=lambda product: plausibility(model, product))
                await source.offer(replace(variant, url=url))
            if url not in source.offered:
                self._run.report(
                    Problem("failed", url, f"the page given for '{model.name}' is gone")
                )
            found |= url in source.offered
        return found

    def _bare(self, url: str) -> ScrapedProduct:
        return thrift.lasting(self._known[url]) if url in self._known else ScrapedProduct(url, "")

    def _note_miss(self, model: ModelTuple, miss: Miss, *, costly: bool) -> None:
        unclear = isinstance(miss, Unclear)
        if unclear and self._source.has_products:
            self._bad_rows = 0
            self._round.finish([model], "done", searched=True)
            return
        self._misses[model.id] = miss
        self._round.finish([model], miss.kind, self._why(miss))
        self._unclear += [model] * unclear
        # One hole in a listing or sitemap fails many rows, and is no reason to give up.
        self._bad_rows += costly and miss is not self._last_miss
        self._last_miss = miss
        if self._bad_rows >= (MAX_UNCLEAR_ROWS if unclear else MAX_FAILED_ROWS):
            self._given_up = miss

    def _conclude(self, *, finished: bool) -> None:
        """A page with no products meant "none" only if this shop's products can be read at all."""
        source, states = self._source, self._round.states
        had_links = any(states[row.id].links for row in self._unclear if row.id in states)
        # With few rows, a run may meet no product in a shop that earlier runs have read.
        was_readable = self._round.has_history and self._known and not (had_links or self._given_up)
        if source.has_products or was_readable:
            self._round.finish(self._unclear, "done", searched=True)
            for model in self._unclear:
                del self._misses[model.id]
        if fault := self._way.fault():
            rows = self._round.finished
            self._round.finish(rows, "failed", fault)
            self._misses |= dict.fromkeys((model.id for model in rows), Miss("failed", fault))
        if finished:
            tries.end_walk(self._run.store, source.name, source.way)
        self._report()

    def _report(self) -> None:
        first: dict[tuple[str, str], Miss] = {}
        counts: Counter[tuple[str, str]] = Counter()
        for miss in self._misses.values():
            cause: tuple[str, str] = (miss.kind, "" if isinstance(miss, Unclear) else miss.reason)
            first.setdefault(cause, miss)
            counts[cause] += 1
        for cause, count in counts.most_common(_PROBLEMS_A_SHOP):
            message = f"{count:,} row{'s' * (count != 1)}: {self._why(first[cause])}."
            self._run.report(Problem(cause[0], self._source.name, message, serious=True))

    def _why(self, miss: Miss) -> str:
        options, sitemaps = self._source.options, self._source.client.sitemaps
        if not miss.by_robots or options.sitemap:
            return miss.reason
        if sitemaps:
            return f'{miss.reason}. It names a sitemap: use sitemap = "{sitemaps[0]}" instead'
        return f"{miss.reason}. The shop may allow a sitemap or a listing: ask `docclass probe`"

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """A fault in one shop's code fails its row, and leaves the others be."""
        crawler = self._run.crawler
        try:
            yield
        except (Miss, Stopped):
            raise
        except CloseSpider as close:
            closing = crawler.engine.close_spider_async(reason=close.reason)
            self._closing = asyncio.ensure_future(closing)
            raise Stopped from None
        except Exception as error:
            if not self._has_logged:
                self._has_logged = True
                logger.exception("Error in the source %s", self._source.name)
            failure = Failure(error)  # type: ignore[no-untyped-call]
            crawler.signals.send_catch_log(
                signals.spider_error, failure=failure, response=None, spider=crawler.spider
            )
            raise Miss("failed", f"{type(error).__name__}: {error}"[:300]) from None


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
