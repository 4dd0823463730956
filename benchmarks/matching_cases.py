"""The matching sets, whole and as the smaller and sparser cases that users bring."""

import csv
import random
from dataclasses import dataclass

from matching_generated import generated
from sparse_dot_topn import sp_matmul_topn

from docclass.products.candidates import load_candidates
from docclass.products.catalogue import load_catalogue
from docclass.products.matching.shortlist import vectors

SETS = (
    "abt-buy", "amazon-google", "walmart-amazon", "wdc-block", "promap-en",
    "dblp-acm", "fodors-zagats", "autofj-device", "autofj-drug",
)  # fmt: skip
GENERATED = "generated"
# Rows in the catalogue, whether half the counterparts are gone, and how many such cases.
SAMPLES = {
    "20 rows": (20, False, 15),
    "20 rows, half": (20, True, 8),
    "5 rows": (5, False, 15),
    "200 rows": (200, False, 1),
}


@dataclass(frozen=True)
class Case:
    set: str
    kind: str
    models: list
    products: list
    gold: set


def read(data, name):
    """A set's rows and offers as dicts, and its true pairs of ids."""
    if name == GENERATED:
        return generated(1500)
    tables = []
    for table in ("models", "candidates", "gold"):
        with (data / "matching" / name / f"{table}.csv").open(encoding="utf-8", newline="") as file:
            tables.append(list(csv.DictReader(file)))
    return *tables[:2], {(pair["model_id"], pair["candidate_id"]) for pair in tables[2]}


def cases(data, name):
    rows, offers, gold = read(data, name)
    models, products = list(load_catalogue(rows).models), load_candidates(offers)
    draw = random.Random(1)

    def case(kind, models, products):
        ids, urls = {model.id for model in models}, {product.url for product in products}
        return Case(name, kind, models, products, {p for p in gold if p[0] in ids and p[1] in urls})

    stocked = sorted({row for row, _ in gold})
    sold_out = set(draw.sample(stocked, len(stocked) // 2))
    gone = {offer for row, offer in gold if row in sold_out}
    half = [product for product in products if product.url not in gone]
    yield case("whole", models, products)
    yield case("half", models, half)
    if name.startswith("autofj"):
        return  # So few of its rows have a counterpart that a sample has none.
    results = {False: _search(models, products), True: _search(models, half)}
    for kind, (size, halved, count) in SAMPLES.items():
        for _ in range(count):
            sample = draw.sample(models, size)
            found = {each.url: each for model in sample for each in results[halved][model.id]}
            yield case(kind, sample, list(found.values()))


def _search(models, products):
    """The ten results that a shop's search would give for each row."""
    matrix = vectors([record.name.lower() for record in models + products])
    best = sp_matmul_topn(matrix[: len(models)], matrix[len(models) :].T.tocsr(), top_n=10)
    return {m.id: [products[at] for at in best[row].indices] for row, m in enumerate(models)}
