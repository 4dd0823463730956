import pickle

import pytest

from docclass.errors import InputError
from docclass.products.extraction import Selectors, extract_page

URL = "https://shop.test/all"
RESULTS = """<div class="w" data-code="A1"><a href="/p/1">Our pick of the week</a><i>Tinto</i>
<img src="/1.jpg" data-big="/big1.jpg"><b>R$ 99,00</b><u><s>R$ 95,00</s> R$ 89,90</u>
<q>Baga</q></div>
<div class="w" data-code="A2"><a href="/p/2">Another pick</a><i>Branco</i><b>R$ 50,00</b></div>
<span class="on"><a href="?from=2">Onwards</a></span>"""


def extract(html=RESULTS, detail=False, **keys):
    selectors = pickle.loads(pickle.dumps(Selectors.parse(keys, "selectors")))
    return extract_page(html.encode(), URL, selectors=selectors, detail=detail)


def test_selectors_override_the_general_rules():
    page = extract(
        product=".w", name="i::text", price="u", sku="::attr(data-code)", grape="q", next=".on",
        image="img::attr(data-big)",
    )  # fmt: skip
    first, second = page.products
    assert (first.url, first.name, first.sku) == ("https://shop.test/p/1", "Tinto", "A1")
    assert (first.price, first.currency, first.info) == (89.9, "BRL", {"grape": "Baga"})
    assert first.image == "https://shop.test/big1.jpg"
    assert (second.name, second.price) == ("Branco", None)
    assert (page.method, page.next_url) == ("selectors", f"{URL}?from=2")


def test_a_field_alone_applies_to_the_cards_that_are_found():
    assert [(p.name, p.price) for p in extract(name="i").products] == [
        ("Tinto", 99),
        ("Branco", 50),
    ]


def test_a_product_selector_that_finds_nothing_does_not_fall_back():
    assert extract(product=".gone").products == ()


def test_rows_with_no_links_get_addresses_of_their_own():
    html = "<table><tr><td>Tinto<td>9,90<tr><td>Branco<td>12</table>"
    page = extract(html, product="tr", name="td", price="td + td")
    assert [(p.url, p.price) for p in page.products] == [
        (f"{URL}#item=Tinto", 9.9), (f"{URL}#item=Branco", 12),
    ]  # fmt: skip


def test_selectors_on_a_products_page():
    html = "<h1>Tinto</h1><p class='price'>$9.00</p><u>$8.00</u><q>Baga</q>"
    (product,) = extract(html, detail=True, price="u", grape="q").products
    assert (product.name, product.price, product.info) == ("Tinto", 8, {"grape": "Baga"})


def test_selectors_for_cards_do_not_read_a_products_page():
    html = f"<h1>Rosé</h1><p class='price'>$9.00</p><div class='related'>{RESULTS}</div>"
    (product,) = extract(html, detail=True, product=".w", name="i", price="u", grape="q").products
    assert (product.name, product.price, product.info) == ("Rosé", 9, {})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"price": "span[["}, r"price = 'span\[\[' is not a CSS selector"),
        ({"grape": "//td[2]"}, "grape = '//td.2.' is not a CSS selector"),
        ({"name": ""}, "name = '' is not"),
        ({"grape": 3}, "grape = 3 is not"),
        ({"prcie": "b"}, "Did you mean 'price'"),
        ({"products": "li"}, "Did you mean 'product'"),
    ],
)
def test_bad_selectors_are_named(keys, message):
    with pytest.raises(InputError, match=message):
        Selectors.parse(keys, "selectors")
