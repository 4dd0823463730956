import re
from itertools import pairwise

import pytest
from shops.wines import (
    ABSENT,
    NAMES,
    NOTHING,
    WINES,
    WineShop,
    catalogue,
    enrich,
    enrich_from,
    json_ld,
    path_of,
    product,
)
from support import Reply, Site, need, redirect


def test_each_row_costs_one_request_and_gets_its_price(site, tmp_path):
    shop = WineShop(site)
    run = enrich(tmp_path, NAMES, search=shop.template)
    assert [row["price"] for row in run.rows] == list(WINES.values())
    assert len(site.asked) == len(NAMES)
    assert run.summary.complete
    assert run.summary.counts["matched"] == len(NAMES)


def test_rows_asked_side_by_side_after_the_first_ones_each_get_their_own_price(site, tmp_path):
    prices = {f"Acme Widget ZX{number}K": float(number) for number in range(100, 160)}
    shop = WineShop(site, prices)
    run = enrich(tmp_path, list(prices), search=shop.template)
    assert run.prices == list(prices.values())
    assert len(shop.queries) == len(prices)


def test_a_query_that_finds_nothing_is_shortened(site, tmp_path):
    shop = WineShop(site)
    run = enrich(tmp_path, [f"Vinho {NAMES[3]} (garrafa)", ABSENT], search=shop.template)
    assert run.prices == [120, None]
    assert "Cavalo Negro Malbec" in shop.queries
    assert len(shop.queries) <= 6


def test_equal_queries_are_shared(site, tmp_path):
    shop = WineShop(site)
    run = enrich(tmp_path, [NAMES[0], NAMES[1], NAMES[0].upper()], search=shop.template)
    assert len(shop.queries) == 2
    assert run.prices == [89.9, 45.0, 89.9]


def test_only_a_plausible_result_that_lacks_something_is_opened(site, tmp_path):
    shop = WineShop(site, priced_cards=False)
    site.pages["/search"] = shop.cards(NAMES)
    run = enrich(tmp_path, NAMES[:2], search=shop.template)
    assert run.prices == [89.9, 45.0]
    assert sorted(shop.opened) == sorted(map(path_of, NAMES[:2]))


def test_an_empty_cell_is_filled_from_the_products_page(site, tmp_path):
    shop = WineShop(site, brand="Casa Serena")
    run = enrich(tmp_path, catalogue(NAMES[:1], brand=""), search=shop.template)
    assert run.rows[0]["brand"] == "Casa Serena"


def test_pages_that_never_add_anything_stop_being_opened(site, tmp_path):
    names = [f"Acme Widget ZX{number}K" for number in range(100, 130)]
    shop = WineShop(site, dict.fromkeys(names, 10))
    one_at_a_time = {"CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    enrich(tmp_path, catalogue(names, notes=""), one_at_a_time, search=shop.template)
    assert 0 < len(shop.opened) <= 8


def test_the_variant_of_the_rows_size_gives_the_price(site, tmp_path):
    name = "Quinta do Vale Alto Reserva Tinto 2019"
    variants = [
        {
            "@type": "Product",
            "name": f"{name} {size}",
            "sku": size[:3],
            "offers": {"@type": "Offer", "price": price, "priceCurrency": "BRL"},
        }
        for size, price in (("375 ml", 40), ("750 ml", 70))
    ]
    site.pages["/search"] = product(name, 40)
    group = {"@type": "ProductGroup", "name": name, "hasVariant": variants}
    site.pages[path_of(name)] = json_ld({"@graph": [group]})
    for _ in ("searched", "refreshed"):
        run = enrich(tmp_path, NAMES[:1], search=f"{site.url}/search?q={{query}}")
        assert [offer["price"] for offer in run.rows[0]["offers"]] == [70]


def test_a_later_page_of_results_is_read_but_not_without_end(site, tmp_path):
    def results(call):
        page = int(call.query.get("page", 1))
        name = NAMES[0] if page == 2 and "Vale" in call.query["q"] else f"Saca-rolhas {page}"
        name = NAMES[0].replace("2019", "2018") if page == 1 else name
        link = f'<a rel="next" href="?q={call.query["q"]}&page={page + 1}">Next</a>'
        return product(name, 9) + link

    site.pages["/search"] = results
    run = enrich(tmp_path, [NAMES[0], ABSENT], search=f"{site.url}/search?q={{query}}")
    assert run.statuses == ["matched", "not_found"]
    assert max(int(call.query.get("page", 1)) for call in site.calls) == 3


def test_a_template_is_filled_in_the_shops_encoding(site, tmp_path):
    site.pages["/s"] = NOTHING
    enrich(tmp_path, ["rosé"], search=f"{site.url}/s?q={{query}}", encoding="latin-1")
    assert site.asked == ["/s?q=ros%E9"]


def test_a_forbidden_search_blocks_rows_and_names_the_sitemap_which_works(site, tmp_path):
    shop = WineShop(site)
    site.pages["/robots.txt"] = f"User-agent: *\nDisallow: /search\nSitemap: {site.url}/map.xml"
    site.pages["/map.xml"] = shop.sitemap()
    run = enrich(tmp_path, NAMES[:2], search=shop.template)
    assert (run.statuses, site.asked, run.summary.complete) == (["blocked"] * 2, [], False)
    address = re.search(r'sitemap = "(.+?)"', run.problems)[1]
    assert enrich(tmp_path, NAMES[:2], sitemap=address).statuses == ["matched"] * 2


@pytest.mark.parametrize(("status", "outcome"), [(503, "blocked"), (404, "matched")])
def test_robots_that_is_down_forbids_and_one_that_is_missing_allows(
    site, tmp_path, status, outcome
):
    shop = WineShop(site)
    site.pages["/robots.txt"] = Reply("", status)
    run = enrich(tmp_path, NAMES[:1], search=shop.template)
    assert run.statuses == [outcome]
    assert bool(site.asked) == (status == 404)
    assert ("503" in run.problems) == (status == 503)


def test_crawl_delay_and_retry_after_hold(site, tmp_path):
    shop = WineShop(site)
    replies = [Reply("Slow down", 429, {"Retry-After": "1"})]
    site.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.3"
    site.pages["/search"] = lambda call: replies.pop() if replies else shop.results(call.query["q"])
    settings = {"DOWNLOAD_DELAY": 0.1, "RETRY_ENABLED": True}
    run = enrich(tmp_path, NAMES[:3], settings, search=shop.template)
    gaps = [later.at - earlier.at for earlier, later in pairwise(site.calls)]
    assert run.statuses == ["matched"] * 3
    assert min(gaps) >= 0.3
    assert gaps[1] >= 1
    assert site.calls[-1].headers["User-Agent"].startswith("docclass/")


@pytest.mark.parametrize(
    ("reply", "status", "said"),
    [
        (Reply("No", 403), "blocked", "403"),
        (Reply("Oops", 500), "failed", "500"),
        (Reply("Not found", 404), "failed", "check the address"),
        (Reply("Late", wait=1), "failed", "in time"),
        ("<title>Just a moment...</title><form id=challenge-form></form>", "blocked", "robots"),
        ("<div id=app></div><script src=/app.js></script>", "failed", "browser = true"),
        ("<p>Welcome to our new site.</p>", "failed", "docclass probe"),
    ],
)
def test_a_shop_that_cannot_be_read_is_never_not_found(site, tmp_path, reply, status, said):
    site.pages["/s"] = reply
    run = enrich(tmp_path, NAMES[:1], search=f"{site.url}/s?q={{query}}", timeout=0.5)
    assert run.statuses == [status]
    assert said in run.rows[0]["match_reason"]
    assert not run.summary.complete


def test_a_blank_page_means_none_once_the_shop_has_shown_products(site, tmp_path):
    shop = WineShop(site)
    site.pages["/search"] = lambda call: shop.results(call.query["q"]).replace(NOTHING, "<p>Hi")
    run = enrich(tmp_path, [ABSENT, NAMES[0]], {"DOWNLOAD_DELAY": 0.001}, search=shop.template)
    assert run.statuses == ["not_found", "matched"]
    assert run.summary.complete


def test_a_blank_page_is_a_failure_in_a_shop_that_says_when_it_has_nothing(site, tmp_path):
    shop = WineShop(site)
    site.pages["/search"] = lambda call: (
        "<p>Back soon" if "Pedra" in call.query["q"] else shop.results(call.query["q"])
    )
    rows = [NAMES[0], "Pedra Furada", ABSENT]
    run = enrich(tmp_path, rows, {"DOWNLOAD_DELAY": 0.001}, search=shop.template)
    assert run.statuses == ["matched", "failed", "not_found"]


def test_a_search_that_ignores_the_words_has_failed(site, tmp_path):
    site.pages["/s"] = product("Saca-rolhas de prata", 30) + product("Balde de gelo", 50)
    run = enrich(tmp_path, NAMES, search=f"{site.url}/s?wrong={{query}}")
    assert set(run.statuses) == {"failed"}
    assert "same products" in run.problems


def test_a_shop_that_keeps_refusing_is_given_up(site, tmp_path):
    site.pages["/s"] = Reply("No", 403)
    names = [f"Acme Widget ZX{number}K" for number in range(100, 160)]
    run = enrich(tmp_path, names, search=f"{site.url}/s?q={{query}}")
    assert set(run.statuses) == {"blocked"}
    assert len(site.asked) < 20


def test_a_result_on_another_site_or_in_a_file_is_not_opened(site, tmp_path):
    saved = tmp_path / "page.html"
    saved.write_text(product(NAMES[1], 1))
    with Site({"/p": product(NAMES[0], 1)}) as other:
        cards = product(NAMES[0], url=f"{other.url}/p") + product(NAMES[1], url=saved.as_uri())
        site.pages["/s"] = cards
        for _ in ("searched", "refreshed"):
            run = enrich(tmp_path, NAMES[:2], search=f"{site.url}/s?q={{query}}")
    assert (other.calls, run.prices) == ([], [None, None])


def test_a_search_may_lead_straight_to_the_product(site, tmp_path):
    shop = WineShop(site)
    site.pages["/search"] = redirect(path_of(NAMES[0]))
    assert enrich(tmp_path, NAMES[:1], search=shop.template).prices == [89.9]


def test_selectors_override_the_general_rules(site, tmp_path):
    site.pages["/s"] = f"<div class=x><a href=/p>{NAMES[0]}</a><b>R$ 99,00</b><i>77</i></div>"
    selectors = "product=.x; name=a; price=i"
    run = enrich(tmp_path, NAMES[:1], search=f"{site.url}/s?q={{query}}", selectors=selectors)
    assert run.prices == [77]


def test_a_browser_reads_results_that_a_script_draws(site, tmp_path):
    need("chromium")
    site.pages["/cards"] = "".join(
        f'<li class=card><a href="{path_of(name)}">{name}</a> <b class=price>R$ 50,00</b></li>'
        for name in NAMES[:3]
    )
    site.pages["/s"] = (
        "<ul id=results></ul><script>fetch('/cards').then(reply => reply.text())"
        ".then(cards => { results.innerHTML = cards })</script>"
    )
    run = enrich(tmp_path, NAMES[:1], search=f"{site.url}/s?q={{query}}", browser=True)
    assert run.prices == [50]


@pytest.mark.parametrize(("breaks", "status"), [(True, "failed"), (False, "not_found")])
def test_silence_means_none_only_while_the_shop_still_answers(site, tmp_path, breaks, status):
    shop = WineShop(site)

    def search(call):
        is_down = breaks and len(shop.queries) > 1
        found = shop.results(call.query["q"])
        return "<h1>Adega</h1>" if is_down or found == NOTHING else found

    site.pages["/search"] = search
    one_by_one = {"CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    run = enrich(tmp_path, [NAMES[0], ABSENT], one_by_one, search=shop.template)
    assert run.statuses == ["matched", status]
    assert run.summary.complete != breaks


def test_pages_of_other_vintages_are_soon_left_unopened(site, tmp_path):
    names = [
        f"Adega {word} Tinto"
        for word in ("Alfa", "Bravo", "Coral", "Delta", "Faro", "Gama", "Horta", "Ilha")
    ]
    shop = WineShop(site, {f"{name} 2020 750ml": 9 for name in names}, description="Good")
    site.pages["/search"] = lambda call: (
        shop.cards(name for name in shop.prices if name.split()[1] in call.query["q"]) or NOTHING
    )
    rows = catalogue([f"{name} 2019 750ml" for name in names], description="")
    run = enrich(tmp_path, rows, {"CONCURRENT_REQUESTS_PER_DOMAIN": 1}, search=shop.template)
    assert "matched" not in run.statuses
    assert len(shop.opened) == 6


@pytest.mark.parametrize(("year", "status"), [("2018", "review"), ("2019", "matched")])
def test_a_row_with_an_offer_says_which_shop_did_not_answer(site, tmp_path, year, status):
    shop = WineShop(site)
    site.pages["/down"] = Reply("", 503)
    sources = {
        "adega": {"listing": f"{site.url}/all"},
        "cave": {"search": site.url + "/down?q={query}"},
    }
    (row,) = enrich_from(tmp_path, [NAMES[0].replace("2019", year)], sources).rows
    assert row["match_status"] == status
    assert shop.prices[row["match_name"]] and "cave: the server answered 503" in row["match_reason"]


def test_a_search_that_begins_to_lead_home_has_failed(site, tmp_path):
    shop = WineShop(site)
    site.pages["/"] = product("Saca-rolhas", 9) + product("Decanter", 90)
    site.pages["/search"] = lambda call: (
        shop.results(call.query["q"]) if len(shop.queries) == 1 else redirect("/")
    )
    run = enrich(tmp_path, NAMES, {"CONCURRENT_REQUESTS_PER_DOMAIN": 1}, search=shop.template)
    assert run.statuses == ["matched"] + ["failed"] * 5
