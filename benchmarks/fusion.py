"""Fusion of conflicting author lists: the default merger beside two plain votes.

python benchmarks/fusion.py DATA
"""

import csv
import re
import sys
import time
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path

from docclass.products.fusion import Merger
from docclass.products.records import Match, ModelTuple, ScrapedProduct


def words(text):
    plain = unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore").decode()
    return set(re.findall(r"[a-z]{2,}", plain.replace("'", "")))


def is_right(authors, gold):
    """Every gold surname, and at most one word that the gold list lacks."""
    surnames = words(" ".join(author.split(",")[0] for author in gold.split(";")))
    found = words(authors or "")
    return surnames <= found and len(found - words(gold)) <= 1


def raw_vote(claims):
    return Counter(authors for _, authors in claims).most_common(1)[0][0]


def word_set_vote(claims):
    votes = Counter(frozenset(words(authors)) for _, authors in claims)
    return max((authors for _, authors in claims), key=lambda each: votes[frozenset(words(each))])


def default_merger(claims):
    model = ModelTuple("book", "book", {"authors": ""})
    offers = (
        ScrapedProduct(f"{source}/{number}", "book", info={"authors": authors}, source=source)
        for number, (source, authors) in enumerate(claims)
    )
    matches = [Match(model, offer, 1.0, "matched", "") for offer in offers]
    return Merger().merge(model, matches)["authors"]


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def main(data):
    folder = data / "fusion" / "book"
    claims = defaultdict(list)
    for row in read(folder / "claims.csv"):
        claims[row["object_id"]].append((row["source"], row["authors"]))
    gold = {row["object_id"]: row["authors"] for row in read(folder / "gold.csv")}
    print(f"| Method | Right, of {len(gold)} | CPU s, {len(claims):,} books |\n|---|---|---|")
    for name, fuse in [
        ("Vote on raw strings", raw_vote),
        ("Vote on word sets", word_set_vote),
        ("docclass, default merger", default_merger),
    ]:
        start = time.process_time()
        fused = {book: fuse(said) for book, said in claims.items()}
        seconds = time.process_time() - start
        right = sum(is_right(fused[book], authors) for book, authors in gold.items())
        print(f"| {name} | {right} | {seconds:.2f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
