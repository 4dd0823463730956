"""The ways into a shop that ask about each row: a search address, a form, or Python code."""

import re
import unicodedata
from collections.abc import Sequence
from functools import partial
from urllib.parse import quote, quote_plus

from scrapy import Request
from scrapy.http import HtmlResponse, Response

from docclass.products.forms import SearchForm, find_search_form
from docclass.products.queries import Narrowing, Queries
from docclass.products.records import ModelTuple
from docclass.products.thrift import CONVINCING

from .shop_client import GONE, Miss
from .shop_source import Results, Source, Unclear
from .shop_way import Way

MAX_RESULT_PAGES = 3
# Queries that are always tried while the shop finds nothing. Any more must prove their worth.
_SURE_QUERIES = 3
# So many queries with the same results, none of them plausible, mean that the words are ignored.
_SAME_RESULTS = 5
_REAL_GAIN = 0.1
_REFUSED = (400, 401, 403, 409, 412, 419, 422, 440)
_TOKEN_COMPLAINT = re.compile(
    r"\b(?:token|[cx]srf|sess(?:ion|ão)|form key|page)\b.{0,40}?"
    r"\b(?:invalid|inválid|expir|mismatch|used)"
    r"|\b(?:invalid|bad|expired|missing|wrong|stale)\b.{0,20}?\b(?:token|[cx]srf|session|form key)",
    re.IGNORECASE,
)


class OwnQueries(Way):
    """A shop whose spider has its own `mount_query`."""

    async def find(self, model: ModelTuple) -> None:
        source = self.source
        if source.spider._overrides("parse_query_result"):
            parse = partial(source.spider._parse_query_result, model=model)
            harvest = await source.chains.gather(source.spider._mount_query(model), None, parse)
            found = [await source.harvested(harvest)]
        else:
            pages: list[Response] = []
            harvest = await source.chains.gather(
                source.spider._mount_query(model), None, pages.append
            )
            found = [await source.results(page, model) for page in pages]
            if harvest.products or harvest.handovers or harvest.misses:
                found.append(await source.harvested(harvest))
        for results in found:
            await source.consider(model, results)
        # An unclear page is forgiven later if the shop has shown products; a failure never is.
        if misses := [results.miss for results in found if results.miss]:
            raise min(misses, key=lambda miss: isinstance(miss, Unclear))


class Search(Way):
    """Tries a row's queries in turn, until one brings something plausible."""

    requests_a_row = 1.3

    def __init__(self, source: Source, models: Sequence[ModelTuple]) -> None:
        super().__init__(source, models)
        self._queries, self._narrowing = Queries(models), Narrowing()
        self._queries_by_results: dict[int, set[str]] = {}
        self._ever_plausible = False
        self._fruitful: tuple[str, ModelTuple] | None = None

    async def ask(self, query: str) -> Response:
        raise NotImplementedError

    async def find(self, model: ModelTuple) -> None:
        payoff = self.source.payoff
        misses: list[Miss | None] = []
        best, reason_to_go_on = 0.0, ""
        counts: dict[str, int] = {}
        for style, query in self._queries.ladder(model):
            if self._narrowing.is_futile(query, counts):
                continue
            if reason_to_go_on and not payoff.worth(reason_to_go_on):
                break
            results = await self._first_page(query, model)
            score = await self._read_on(model, results)
            self._queries.note(style, min(1, score / CONVINCING))
            if reason_to_go_on:
                payoff.note(reason_to_go_on, gained=score > best + _REAL_GAIN)
            if results.miss and not isinstance(results.miss, Unclear):
                raise results.miss
            best = max(best, score)
            misses.append(results.miss)
            count = 0 if results.suggestions else len(results.products)
            self._narrowing.note(query, count, counts)
            is_cut = bool(results.next_url) or self._narrowing.may_be_cut(count)
            if not (results.miss or results.next_url):
                counts[query] = count
            if results.products:
                self._fruitful = query, model
            self._ever_plausible |= bool(score)
            # If the whole name brings something plausible, fewer words will not do better.
            if best >= CONVINCING or (score and style == "whole"):
                return
            if best:
                reason_to_go_on = "query after doubtful results"
            elif results.products and not self._shown_for_anything(query, results):
                reason_to_go_on = "query after wrong results"
            else:
                reason_to_go_on = "one more query" if len(misses) >= _SURE_QUERIES else ""
            if reason_to_go_on and is_cut:
                # The product may be among those that did not fit, so this pays off more often.
                reason_to_go_on += ", cut short"
        # One clear answer shows that the shop did search.
        if misses and misses[0] and all(misses):
            raise misses[0]

    async def has_gone_silent(self) -> bool:
        if self._fruitful is None:
            return False
        query, model = self._fruitful
        try:
            return not (await self.source.results(await self.ask(query), model)).products
        except Miss:
            return True

    def fault(self) -> str | None:
        groups = list(self._queries_by_results.values())
        if self._ever_plausible or len(groups) != 1 or len(groups[0]) < _SAME_RESULTS:
            return None
        return "its search shows the same products whatever the words. Check the address"

    async def _first_page(self, query: str, model: ModelTuple) -> Results:
        try:
            response = await self.source.client.shared(query.casefold(), partial(self.ask, query))
        except Miss as miss:
            if miss.response is None or miss.status not in GONE:
                raise
            # Some shops answer 404 for "no results"; so does a mistyped address.
            if not self.source.has_products:
                raise Unclear(
                    miss.response.url, None, "It answers 404: check the address"
                ) from None
            return Results()
        return await self.source.results(response, model)

    async def _read_on(self, model: ModelTuple, results: Results) -> float:
        """The best plausibility on this page of results or, while none convinces, on later ones."""
        source = self.source
        best = await source.consider(model, results)
        for _ in range(MAX_RESULT_PAGES - 1):
            url = results.next_url
            if results.suggestions or not (results.products and url and source.client.owns(url)):
                break
            # The right vintage may come after the wrong ones.
            kind = "page after doubtful results" if best else "page after wrong results"
            if best >= CONVINCING or not source.payoff.worth(kind):
                break
            try:
                response = await source.client.shared(url, partial(source.client.follow, url))
            except Miss as miss:
                if miss.status in GONE or miss.by_robots:
                    break
                raise
            results = await source.results(response, model)
            score = await source.consider(model, results)
            source.payoff.note(kind, gained=score > best + _REAL_GAIN)
            best = max(best, score)
        return best

    def _shown_for_anything(self, query: str, results: Results) -> bool:
        """A shop that finds nothing may show its best sellers instead."""
        if results.suggestions:
            return True
        urls = hash(frozenset(product.url for product in results.products))
        queries = self._queries_by_results.setdefault(urls, set())
        queries.add(query)
        return len(queries) > 2


class Template(Search):
    side_by_side = True

    async def ask(self, query: str) -> Response:
        options = self.source.options
        assert options.search
        url = fill(options.search, query, options.encoding or "utf-8")
        return await self.source.client.open(url)


class Form(Search):
    """Fetches the form once, or again for each query if its token is good only once."""

    _form: SearchForm | None = None
    _form_url = ""
    _spent = False
    _single_use: bool | None = None
    _from_results = False
    _results_have_good_forms = True

    async def ask(self, query: str) -> Response:
        if self._form is None or self._spent:
            await self._fetch_form()
        assert self._form
        from_results = self._from_results
        try:
            return await self._submit(self._form, query)
        except _Refused as refused:
            self._results_have_good_forms &= not from_results
            first_answer = refused.answer
        earlier = self._form.hidden
        await self._fetch_form()
        if earlier != self._form.hidden:
            self._single_use = True
        elif not self._form.has_token:
            raise first_answer
        return await self._submit(self._form, query)

    async def _fetch_form(self) -> None:
        assert self.source.options.form
        response = await self.source.client.open(self.source.options.form)
        if (form := self._form_in(response)) is None:
            page = await self.source.client.read(response, detail=False)
            advice = "set browser = true" if page.needs_browser else "give search = an address"
            raise Miss("failed", f"{response.url} has no search form. Try to {advice}")
        if self._form and self._single_use is None:
            self._single_use = form.hidden != self._form.hidden
        self._form, self._form_url = form, response.url
        self._spent = self._from_results = False

    async def _submit(self, form: SearchForm, query: str) -> Response:
        filled = form.submit(query)
        if not self.source.client.owns(filled.url):
            raise Miss("failed", f"its form goes to another site. Give search = {filled.url[:100]}")
        headers = [*filled.headers, ("Referer", form.page_url)]
        request = Request(filled.url, method=filled.method, headers=headers, body=filled.body)
        self._spent = self._single_use or (form.has_token and self._single_use is None)
        try:
            response = await self.source.client.fetch(request)
        except Miss as miss:
            if form.hidden and miss.status in _REFUSED:
                raise _Refused(miss) from None
            raise
        if form.hidden and await self._is_refusal(response):
            raise _Refused(Miss("failed", "it did not search"))
        # A page of results mostly has the form again, with the next token.
        again = self._form_in(response) if self._spent and self._results_have_good_forms else None
        if again and again.box == form.box and again.hidden.keys() == form.hidden.keys():
            self._form, self._spent, self._from_results = again, False, True
        return response

    async def _is_refusal(self, response: Response) -> bool:
        if not isinstance(response, HtmlResponse):
            return False
        if response.meta.get("redirect_urls") and response.url == self._form_url:
            # Some shops keep the query in the session, and show its results on the form's page.
            page = await self.source.client.read(response, detail=False)
            return not (page.products or page.says_empty)
        visible = response.xpath("//text()[not(parent::script or parent::style)]").getall()
        if not _TOKEN_COMPLAINT.search(" ".join(" ".join(visible).split())[:5000]):
            return False
        return not (await self.source.client.read(response, detail=False)).products

    def _form_in(self, response: Response) -> SearchForm | None:
        if not isinstance(response, HtmlResponse):
            return None
        encoding = self.source.options.encoding or response.encoding
        return find_search_form(response.selector.root, response.url, encoding)


class _Refused(Miss):
    def __init__(self, answer: Miss) -> None:
        super().__init__("failed", f"the shop refused its own form's token: {answer.reason}")
        self.answer = answer


def fill(template: str, query: str, encoding: str) -> str:
    """The search address for a query."""
    data = b"".join(
        letter.encode(encoding, "ignore")
        or unicodedata.normalize("NFKD", letter).encode(encoding, "ignore")
        or b" "
        for letter in unicodedata.normalize("NFC", query)
    )
    in_path = "?" not in template.partition("{query}")[0]
    escaped = quote(data.replace(b"/", b" "), safe="") if in_path else quote_plus(data)
    return template.replace("{query}", escaped)
