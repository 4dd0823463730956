"""Price and SKU extraction from product pages, beside extruct with price-parser.

    python benchmarks/extraction.py DATA [--misses]

DATA/products holds html/ID.html.gz and truth.json, as in Zyte's product-extraction-benchmark.
A page gives one value, right if it is among the accepted ones. A wrong value counts against both
precision and recall.
"""

import argparse
import gzip
import json
import time
from pathlib import Path

from docclass.products.extraction import extract_page


def with_docclass(body, url):
    products = extract_page(body, url, encoding="utf-8", detail=True).products
    return {"price": products[0].price, "sku": products[0].sku} if products else {}


def with_extruct(body, url):
    import extruct
    from price_parser import Price

    syntaxes = ["json-ld", "microdata", "opengraph"]
    data = extruct.extract(body.decode(), url, syntaxes=syntaxes, uniform=True, errors="ignore")
    price = sku = None
    for thing in (thing for syntax in syntaxes for thing in data.get(syntax, [])):
        written = thing.get("product:price:amount") or thing.get("og:price:amount")
        if "Product" in str(thing.get("@type")):
            offer = thing.get("offers") or {}
            offer = offer[0] if isinstance(offer, list) else offer
            written = offer.get("price") or offer.get("lowPrice") or written
            sku = sku or thing.get("sku")
        price = price or Price.fromstring(str(written or "")).amount_float
    return {"price": price, "sku": sku and str(sku)}


def is_right(field, value, accepted):
    return value in (map(float, accepted) if field == "price" else map(str.strip, accepted))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--misses", action="store_true", help="list docclass's wrong answers")
    arguments = parser.parse_args()
    folder = arguments.data / "products"
    truth = json.loads((folder / "truth.json").read_text("utf-8"))
    bodies = {key: gzip.decompress((folder / f"html/{key}.html.gz").read_bytes()) for key in truth}
    print("| Extractor | Price F1 | SKU F1 | CPU ms a page |\n|---|---|---|---|")
    for name, extract in {
        "docclass": with_docclass,
        "extruct + price-parser": with_extruct,
    }.items():
        start = time.process_time()
        found = {key: extract(body, truth[key]["url"]) for key, body in bodies.items()}
        spent = (time.process_time() - start) / len(found)
        scores = []
        for field in ("price", "sku"):
            right = given = wanted = 0
            for key, values in found.items():
                value, accepted = values.get(field), truth[key].get(field, [])
                right += is_right(field, value, accepted)
                given += value is not None
                wanted += bool(accepted)
                is_miss = (value or accepted) and not is_right(field, value, accepted)
                if arguments.misses and extract is with_docclass and is_miss:
                    print(f"{key[:4]} {field}: {value!r}, not {accepted}  {truth[key]['url'][:60]}")
            scores.append(2 * right / (given + wanted))
        print(f"| {name} | {scores[0]:.3f} | {scores[1]:.3f} | {spent * 1000:.0f} |", flush=True)


if __name__ == "__main__":
    main()
