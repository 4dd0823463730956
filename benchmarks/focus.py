"""How much sooner `focus` finds a topic than breadth first does.

    python benchmarks/focus.py DATA_FOLDER

The site is r52's test articles. Each links to its 3 most similar articles, as a "related" box
does, and to 5 at random. The classifier learns from the training part.
"""

import gzip
import json
import random
import sys
import tempfile
from html import escape
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from docclass import ClassifierSearch, SearchManager, train

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import Site, page

TOPICS = ("crude", "trade", "money-fx")
SHARES = (0.1, 0.25)


def articles(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    return [row["text"] for row in rows], [row["labels"][0] for row in rows]


def linked_pages(texts):
    vectors = TfidfVectorizer(sublinear_tf=True).fit_transform(texts)
    similar = np.argsort(-(vectors @ vectors.T).toarray(), axis=1)[:, 1:4]
    rng = random.Random(1)
    return {
        f"/{number}": page(
            escape(text), *(f"/{n}" for n in (*similar[number], *rng.sample(range(len(texts)), 5)))
        )
        for number, text in enumerate(texts)
    }


def main(data):
    model = train(*articles(data / "classify/r52/train.jsonl.gz"))
    texts, labels = articles(data / "classify/r52/test.jsonl.gz")
    print("| Topic | Order |", *(f"Found in the first {share:.0%} |" for share in SHARES))
    print("|---" * (2 + len(SHARES)) + "|")
    with Site(linked_pages(texts)) as site, tempfile.TemporaryDirectory() as folder:
        for topic in TOPICS:
            for focus in (False, True):
                site.calls.clear()
                search = ClassifierSearch(model, labels=[topic])
                # Any delay means one request at a time, as on a real site.
                options = {"height": 1000, "focus": focus, "delay": 0.001}
                limit = {"CLOSESPIDER_PAGECOUNT": int(max(SHARES) * len(texts)) + 10}
                store = Path(folder, "store.db")
                SearchManager(f"{site.url}/0", search, store=store, settings=limit, **options).run()
                order = [labels[int(path[1:])] for path in site.asked]
                found = (order[: int(share * len(texts))].count(topic) for share in SHARES)
                cells = (f"{count / labels.count(topic):.0%} |" for count in found)
                print(f"| {topic} | {'focus' if focus else 'breadth first'} |", *cells, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
