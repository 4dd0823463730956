import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docclass.products.extraction import extract_page

URL = "https://shop.test/p/tinto"
OFFER = {"@type": "Offer", "price": "89.90", "priceCurrency": "BRL"}
TINTO = {"@type": "Product", "name": "Tinto", "offers": OFFER}
SUGGESTED = "".join(
    f'<li itemscope itemtype="https://schema.org/Product"><a itemprop="url" href="/p/{n}">'
    f'<img src="/{n}.jpg"><h3 itemprop="name">Other wine {n}</h3></a>'
    f'<span class="price" itemprop="price">R$ 1{n},00</span><p>SKU: X{n}00</p></li>'
    for n in range(3)
)


def block(data):
    text = data if isinstance(data, str) else json.dumps(data)
    return f'<script type="application/ld+json">{text}</script>'


def extract(html, url=URL, **options):
    return extract_page(html.encode(), url, encoding="utf-8", **options)


def offers(html, **options):
    return [(p.name, p.price) for p in extract(html, **options).products]


def test_every_field_of_json_ld():
    page = extract(block({
        "@type": ["Product", "Wine"], "name": "Ros&eacute; &amp; Co",
        "sku": 70, "gtin13": "7891234567895",
        "brand": {"@type": "Brand", "name": "Vale"}, "image": [{"url": "/i.jpg"}],
        "description": "<p>Dry</p>", "additionalProperty": [{"name": "Grape", "value": "Baga"}],
        "offers": [OFFER | {"availability": "http://schema.org/InStock"}],
    }))  # fmt: skip
    (p,) = page.products
    assert (p.url, p.name, p.price, p.currency) == (URL, "Rosé & Co", 89.9, "BRL")
    assert (p.sku, p.gtin, p.brand, p.availability) == ("70", "7891234567895", "Vale", "InStock")
    assert (p.image, p.info) == ("https://shop.test/i.jpg", {"description": "Dry", "Grape": "Baga"})
    assert page.method == "json-ld"


@pytest.mark.parametrize(
    "html",
    [
        block('{"@type": "Organization", "name": ') + block(TINTO),
        block(json.dumps(TINTO)[:-1] + ",}"),
        block(json.dumps(TINTO) + ";"),
        block("//<![CDATA[\n" + json.dumps(TINTO) + "\n//]]>"),
        block("<!--" + json.dumps(TINTO) + "-->"),
        block('{"@type": "WebSite"}' + json.dumps(TINTO)),
        block(json.dumps(TINTO)[:-1] + ', "description": "two\nlines, d\\\'Or"}'),
        block(json.dumps(TINTO)[:-1] + ',\n"description": "a 27" screen"\n}'),
        block({"@type": "WebPage", "mainEntity": TINTO}),
        block(OFFER | {"itemOffered": {"@type": "Product", "name": "Tinto"}}),
        block({"@graph": [TINTO | {"offers": {"@id": "#o"}}, OFFER | {"@id": "#o"}]}),
        block(TINTO | {"isRelatedTo": TINTO | {"name": "Other"}}),
        block(TINTO) + block(TINTO) + block({"@type": "Product", "name": "Tinto"}),
        block(TINTO | {"offers": [OFFER | {"price": 99}, OFFER]}),
        block(TINTO | {"offers": {"lowPrice": 89.9, "highPrice": 89.9}}),
        block(TINTO | {"offers": {"priceSpecification": [
            {"price": 120, "priceType": "https://schema.org/ListPrice"}, {"price": 89.9},
        ]}}),
    ],
)  # fmt: skip
def test_json_ld_as_shops_write_it(html):
    assert offers(html) == offers(html, detail=True) == [("Tinto", 89.9)]


@pytest.mark.parametrize(
    ("written", "price"), [("140.000", 140), ("1.299,00", 1299), ("R$ 89,90", 89.9), ("0", None)]
)
def test_prices_in_markup(written, price):
    assert offers(block(TINTO | {"offers": {"price": written}})) == [("Tinto", price)]


@pytest.mark.parametrize("with_sku", [True, False])
def test_variants_have_their_own_names_prices_and_addresses(with_sku):
    variants = [
        {"@type": "Product", "size": size, "offers": OFFER | {"price": price}}
        | ({"sku": f"T{price}"} if with_sku else {})
        for size, price in [("375 ml", 40), ("750 ml", 70)]
    ]

    def products(variants):
        group = {"@type": "ProductGroup", "name": "Tinto", "url": URL, "hasVariant": variants}
        return extract(block({"@graph": [group]})).products

    found = products(variants)
    assert [(p.name, p.price) for p in found] == [("Tinto 375 ml", 40), ("Tinto 750 ml", 70)]
    assert len({p.url for p in found}) == 2
    assert all(p.url.startswith(URL + "#") for p in found)
    assert products(variants[::-1]) == found[::-1]


def test_offers_as_variants_do_not_share_the_products_barcode():
    sizes = [
        OFFER | {"name": f"{ml} ml", "sku": f"T{ml}", "url": f"?variant={ml}"} for ml in (375, 750)
    ]
    page = extract(block(TINTO | {"sku": "T375", "gtin": "7891234567895", "offers": sizes}))
    assert [(p.url, p.name, p.gtin) for p in page.products] == [
        (f"{URL}?variant=375", "Tinto 375 ml", "7891234567895"),
        (f"{URL}?variant=750", "Tinto 750 ml", None),
    ]


def test_a_bare_range_is_not_a_price_even_if_the_page_shows_its_low_end():
    span = {"@type": "AggregateOffer", "lowPrice": 40, "highPrice": 70}
    html = block(TINTO | {"offers": span}) + '<h1>Tinto</h1><p class="price">R$ 40,00</p>'
    assert offers(html) == [("Tinto", None)]


PAGES = {
    "microdata": '<div itemscope itemtype="http://schema.org/Product">'
    '<h1 itemprop="name">Tinto</h1>'
    '<p itemprop="offers" itemscope><del itemprop="price">R$ 120,00</del>'
    '<b itemprop="price">R$ 89<sup>90</sup></b></p><span itemprop="sku">AB-12</span></div>',
    "opengraph": '<meta property="og:title" content="Tinto | Shop"><h1>Tinto</h1>'
    '<meta property="product:price:amount" content="89.90">'
    '<meta property="product:retailer_item_id" content="AB-12">',
    "visible": "<p>Frete grátis acima de R$ 199,00</p><h1>Tinto</h1><p>Ref.: AB-12</p>"
    '<s>R$ 120,00</s><p class="preco">R$ 89,90</p><p>3x de R$ 29,97</p><button>Comprar</button>',
    "json-ld": block(TINTO | {"offers": OFFER | {"price": 120}, "sku": "AB-12"})
    + '<h1>Tinto</h1><del>R$ 120,00</del><p class="price">R$ 89,90</p>',
}


@pytest.mark.parametrize("detail", [True, False])
@pytest.mark.parametrize("heading", ["", "<h2>Related products</h2>"])
@pytest.mark.parametrize("method", PAGES)
def test_a_products_page_gives_that_product_and_no_suggestion(method, heading, detail):
    page = extract(
        f"{PAGES[method]}<section>{heading}<ul>{SUGGESTED}</ul></section>", detail=detail
    )
    assert [(p.url, p.name, p.price, p.sku) for p in page.products] == [
        (URL, "Tinto", 89.9, "AB-12")
    ]
    assert page.method == method


def test_a_product_with_no_price_does_not_take_that_of_a_suggestion():
    html = f"{block(TINTO | {'offers': {}})}<h1>Tinto</h1><p>Esgotado</p><ul>{SUGGESTED}</ul>"
    (product,) = extract(html, detail=True).products
    assert (product.price, product.sku, product.availability) == (None, None, "OutOfStock")


def test_the_table_of_details():
    html = (
        "<h1>Tinto</h1><img src='/t.jpg'><b>9,90 €</b><table><tr><th>Marca:<td>Vale<tr><th>EAN"
        "<td>7891234567895</table><dl><dt>Grape<dd>Baga</dl>"
    )
    (p,) = extract(html, detail=True).products
    assert (p.brand, p.gtin, p.info["Grape"]) == ("Vale", "7891234567895", "Baga")
    assert (p.image, p.currency) == ("https://shop.test/t.jpg", "EUR")


@pytest.mark.parametrize(
    "html", ["<h1>About us</h1><p>Since 1970.</p>", "<h1>Page not found</h1>", ""]
)
def test_other_pages_have_no_product(html):
    assert extract(html, detail=True).products == ()


def listed(*products):
    entries = [{"@type": "ListItem", "item": product} for product in products]
    return block({"@type": "ItemList", "itemListElement": entries})


def test_marked_up_results_are_completed_by_the_cards():
    html = listed({"@type": "Product", "name": "Other wine 1", "url": "/p/1", "sku": "S1"})
    cards = SUGGESTED.replace("itemscope itemtype", "data-x").replace("itemprop", "data-y")
    page = extract(f"{html}<ul>{cards}</ul>")
    assert [(p.price, p.sku) for p in page.products] == [(10, None), (11, "S1"), (12, None)]


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("wrap", [listed, lambda *products: "".join(map(block, products))])
def test_results_in_markup_alone(wrap, count):
    products = [TINTO | {"name": f"Wine {n}", "url": f"/p/{n}"} for n in range(count)]
    html = wrap(*products) + '<h1>Results</h1><a rel="next" href="?page=2">More</a>'
    page = extract(html, "https://shop.test/all")
    assert [p.url for p in page.products] == [f"https://shop.test/p/{n}" for n in range(count)]
    assert page.next_url == "https://shop.test/all?page=2"


def test_results_in_microdata():
    page = extract(f"<h1>Results</h1><ul>{SUGGESTED}</ul>")
    assert ([p.price for p in page.products], page.method) == ([10, 11, 12], "microdata")


def test_a_category_marked_up_as_one_product_gives_its_cards():
    category = {"@type": "Product", "name": "Reds", "offers": {"lowPrice": 10, "highPrice": 12}}
    assert len(offers(f"{block(category)}<h1>Reds</h1><ul>{SUGGESTED}</ul>")) == 3


@pytest.mark.parametrize("declaration", ["", '<meta charset="iso-8859-1">'])
def test_a_page_in_latin_1(declaration):
    html = f"{declaration}<h1>Vinho rosé da região de São João</h1><p>Preço: R$ 9,90</p>"
    (product,) = extract_page(html.encode("cp1252"), URL, detail=True).products
    assert product.name == "Vinho rosé da região de São João"


KEYS = [
    "@type", "@id", "@graph", "name", "url", "image", "offers", "price", "lowPrice", "highPrice",
    "hasVariant", "isVariantOf", "item", "itemOffered", "itemListElement", "brand", "sku",
    "priceSpecification", "additionalProperty", "products", "handle", "title", "variants",
    "permalink", "prices", "images", "attributes",
]  # fmt: skip
junk = st.recursive(
    st.sampled_from(["Product", "#a", "9.5", "http://[", "", "\ud800", None, True, -1, 1e400]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=6)
    ),
    max_leaves=12,
)


@settings(derandomize=True, deadline=None, max_examples=120, database=None)
@given(st.dictionaries(st.sampled_from(KEYS), junk, max_size=6))
def test_data_of_any_shape_gives_named_products_with_distinct_addresses(data):
    shop = {"handle": "t", "title": "Tinto"}, {"permalink": "/t", "name": "Tinto", "prices": {}}
    for body in (block(TINTO | data), *(json.dumps([base | data]) for base in shop)):
        products = extract(body).products
        assert len({p.url for p in products}) == len(products)
        assert all(p.name and p.url.startswith("http") and (p.price or 1) > 0 for p in products)
