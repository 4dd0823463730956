"""The readers: main text, PDFs and the cost of a web page, each beside its peer.

    python benchmarks/reading.py DATA

DATA/articles holds html/ID.html.gz and truth.json; DATA/pdf holds PDF files and expect.json.
Times are CPU time.
"""

import argparse
import gzip
import io
import json
import random
import re
import time
import unicodedata
from collections import Counter
from pathlib import Path
from statistics import mean

from docclass.documents.location import Location
from docclass.documents.readers import Content, ReadOptions, is_light, read
from docclass.documents.urls import canonical

URL = "http://site.test/section/page.html"


def timed(function, items):
    start = time.process_time()
    return [function(item) for item in items], time.process_time() - start


def document(body, **options):
    return read(Content(Location(URL), body, encoding="utf-8"), ReadOptions(**options))


def shingles(text):
    words = re.findall(r"\w+", text or "")
    return Counter(tuple(words[at : at + 4]) for at in range(max(len(words) - 3, bool(words))))


def main_text(folder):
    import trafilatura

    truth = json.loads((folder / "truth.json").read_text("utf-8"))
    bodies = [gzip.decompress((folder / f"html/{key}.html.gz").read_bytes()) for key in truth]
    wanted = [shingles(entry["articleBody"]) for entry in truth.values()]
    print("| Text | Precision | Recall | F1 | ms a page |\n|---|---|---|---|---|")
    for name, extract in {
        "docclass, main": lambda body: document(body, main_text=True).main_text,
        "docclass, all": lambda body: document(body).text,
        "trafilatura": lambda body: trafilatura.extract(body.decode(), include_comments=False),
    }.items():
        texts, spent = timed(extract, bodies)
        pairs = [(shingles(text), gold) for text, gold in zip(texts, wanted, strict=True)]
        precision = mean((got & gold).total() / got.total() for got, gold in pairs if got)
        recall = mean((got & gold).total() / gold.total() for got, gold in pairs if gold)
        f1 = 2 * precision * recall / (precision + recall)
        each = 1000 * spent / len(bodies)
        print(f"| {name} | {precision:.3f} | {recall:.3f} | {f1:.3f} | {each:.1f} |")


def with_docclass(body):
    found = document(body)
    return found.text, found.links


def with_pdfplumber(body):
    import pdfplumber

    texts = []
    with pdfplumber.open(io.BytesIO(body)) as pdf:
        for page in pdf.pages:
            texts.append(page.extract_text())
            page.close()
    # It is timed on text alone: its `hyperlinks` raises on some of these files.
    return "\n".join(texts), None


def has_phrase(text, phrase):
    text, phrase = (unicodedata.normalize("NFKC", part) for part in (text, phrase))
    # Searches read a hyphen at the end of a line both ways.
    readings = (text, text.replace("-\n", ""), text.replace("-\n", "-"))
    return any(" ".join(phrase.split()) in " ".join(reading.split()) for reading in readings)


def pdfs(folder):
    expected = json.loads((folder / "expect.json").read_text("utf-8"))
    documents = {name: document((folder / name).read_bytes()) for name in expected}
    readable = [name for name, found in documents.items() if found.status == "ok"]
    bodies = [(folder / name).read_bytes() for name in readable]
    print("| PDF reader | Phrases | Links | Seconds |\n|---|---|---|---|")
    for reader, extract in {"docclass": with_docclass, "pdfplumber": with_pdfplumber}.items():
        results, spent = timed(extract, bodies)
        phrases, links = [], []
        for name, (text, found) in zip(readable, results, strict=True):
            phrases += [has_phrase(text, phrase) for phrase in expected[name]["phrases"]]
            web = (link for link in expected[name]["links"] if link.startswith("http"))
            links += [canonical(link) in (found or ()) for link in web]
        linked = "not asked" if found is None else f"{sum(links)} of {len(links)}"
        counts = f"{sum(phrases)} of {len(phrases)} | {linked}"
        print(f"| {reader} | {counts} | {spent:.2f} |")
    print()
    for name, found in documents.items():
        if found.problem:
            print(f"{name}: {found.status}. {found.problem}")
        if found.status == "no_text":
            text = document((folder / name).read_bytes(), ocr="eng").text
            phrases = [has_phrase(text, phrase) for phrase in expected[name]["phrases"]]
            print(f"{name}: with OCR, {sum(phrases)} of {len(phrases)} phrases.")


def web_pages():
    from parsel import Selector

    def with_reader(body):
        content, options = Content(Location(URL), body, "text/html", "utf-8"), ReadOptions()
        return is_light(content, options), read(content, options)

    def with_parsel(body):
        page = Selector(body.decode())
        return " ".join(page.css("body ::text").getall()), page.css("a::attr(href)").getall()

    chance = random.Random(1)
    words = [
        "".join(chance.choices("abcdeilmnoprstuçã", k=chance.randint(2, 9))) for _ in range(5000)
    ]
    bodies = []
    for _ in range(300):
        links = (
            f'<li><a href="/p/{chance.randrange(2000)}.html">a page</a></li>' for _ in range(100)
        )
        text = (f"<p>{' '.join(chance.choices(words, k=130))}</p>\n" for _ in range(60))
        bodies.append(f"<html><title>A</title><ul>{''.join(links)}</ul>{''.join(text)}".encode())
    print(f"| {mean(map(len, bodies)) / 1000:.0f} KB page, 100 links | ms a page |\n|---|---|")
    for name, extract in {
        "docclass": with_reader,
        "parsel, raw text and hrefs": with_parsel,
    }.items():
        print(f"| {name} | {1000 * timed(extract, bodies)[1] / len(bodies):.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    web_pages()
    print()
    main_text(data / "articles")
    print()
    pdfs(data / "pdf")


if __name__ == "__main__":
    main()
