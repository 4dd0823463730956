import json

import pytest

from docclass.products.extraction import extract_page

SHOPIFY = {
    "title": "Tinto", "handle": "tinto", "vendor": "Vale", "images": [{"src": "//cdn.test/t.jpg"}],
    "variants": [
        {"id": 1, "title": "375 ml", "price": "40.00", "sku": "T1", "available": False},
        {"id": 2, "title": "750 ml", "price": "70.00", "sku": "", "available": True},
    ],
}  # fmt: skip
WOOCOMMERCE = {
    "name": "Ros&#233;", "permalink": "https://shop.test/p/rose/", "sku": "R1", "is_in_stock": True,
    "prices": {"price": "8990", "currency_code": "BRL", "currency_minor_unit": 2},
    "attributes": [{"name": "Uva", "terms": [{"name": "Baga"}]}],
}  # fmt: skip


def extract(data, path):
    return extract_page(json.dumps(data).encode(), f"https://shop.test{path}")


def test_shopify_variants():
    page = extract({"products": [SHOPIFY]}, "/collections/red/products.json")
    assert [(p.url, p.name, p.price, p.sku, p.availability) for p in page.products] == [
        ("https://shop.test/products/tinto?variant=1", "Tinto 375 ml", 40, "T1", "OutOfStock"),
        ("https://shop.test/products/tinto?variant=2", "Tinto 750 ml", 70, None, "InStock"),
    ]
    assert (page.products[0].brand, page.products[0].image) == ("Vale", "https://cdn.test/t.jpg")
    assert (page.method, page.next_url) == ("shopify", None)


@pytest.mark.parametrize(
    ("path", "price"), [("/products/tinto.js", 7000), ("/products/tinto.json", "70.00")]
)
def test_one_shopify_product(path, price):
    entry = SHOPIFY | {"variants": [{"id": 1, "title": "Default Title", "price": price}]}
    (p,) = extract(entry if path.endswith("js") else {"product": entry}, path).products
    assert (p.url, p.name, p.price) == ("https://shop.test/products/tinto", "Tinto", 70)


def test_woocommerce():
    (p,) = extract([WOOCOMMERCE], "/wp-json/wc/store/v1/products").products
    assert (p.name, p.price, p.currency, p.sku, p.info) == (
        "Rosé",
        89.9,
        "BRL",
        "R1",
        {"Uva": "Baga"},
    )


def test_a_woocommerce_range_is_not_a_price():
    prices = WOOCOMMERCE["prices"] | {"price_range": {"min_amount": "4000", "max_amount": "7000"}}
    assert extract([WOOCOMMERCE | {"prices": prices}], "/products").products[0].price is None


def test_a_full_page_has_a_next():
    assert extract({"products": [SHOPIFY]}, "/products.json?limit=1").next_url.endswith(
        "limit=1&page=2"
    )
    assert extract([WOOCOMMERCE], "/p?page=2&per_page=1").next_url.endswith("/p?per_page=1&page=3")


@pytest.mark.parametrize("data", [[], {"products": []}])
def test_an_empty_list_says_so(data):
    assert extract(data, "/products.json").says_empty


def test_other_json_is_a_problem():
    assert "neither Shopify" in extract({"error": "no"}, "/api").problem
    assert "damaged" in extract_page(b'{"products": [{"ti', "https://shop.test/").problem
