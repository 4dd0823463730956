"""The matcher's peers. Each takes rows and offers as dicts, and returns pairs of ids."""

import logging
import re
from collections import Counter

import pandas as pd
import splink.comparison_library as compare
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn
from splink import DuckDBAPI, Linker, SettingsCreator, block_on


def mutual_best(rows, offers):
    """Character TF-IDF: pairs that are each other's best, with a cosine of 0.5 or more."""
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True)
    matrix = vectors.fit_transform(record["name"] for record in rows + offers)
    left, right = matrix[: len(rows)], matrix[len(rows) :]
    forward = sp_matmul_topn(left, right.T.tocsr(), top_n=1, threshold=0.5)
    backward = sp_matmul_topn(right, left.T.tocsr(), top_n=1, threshold=0.5)
    both = forward.multiply(backward.T).tocoo()
    return {(rows[r]["id"], offers[o]["id"]) for r, o in zip(both.row, both.col, strict=True)}


def splink(rows, offers):
    """Splink's unsupervised recipe. Returns all its pairs, and those left by a 1:1 rule."""
    logging.getLogger("splink").setLevel(logging.ERROR)
    others = [name for name in rows[0] if name in offers[0] and name not in ("id", "name")]
    counts = Counter(word for record in rows + offers for word in set(_words(record)))
    keys = ["first_word", "rarest", "second_rarest"]
    settings = SettingsCreator(
        link_type="link_only",
        unique_id_column_name="id",
        probability_two_random_records_match=0.5 / max(len(rows), len(offers)),
        blocking_rules_to_generate_predictions=[block_on(key) for key in keys],
        comparisons=[
            compare.JaroWinklerAtThresholds("name", [0.95, 0.88, 0.7]),
            compare.ArrayIntersectAtSizes("words", [6, 4, 3, 2, 1]),
            *(compare.JaroWinklerAtThresholds(name, [0.9, 0.7]) for name in others),
        ],
    )
    database = DuckDBAPI()
    tables = [
        database.register(_frame(records, others, counts), dataset_display_name=name)
        for name, records in (("a", rows), ("b", offers))
    ]
    linker = Linker(tables, settings, log_level=logging.ERROR)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
    for key in keys[1:]:
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(key))
    found = linker.inference.predict(threshold_match_probability=0.5).as_pandas_dataframe()
    found = found.sort_values(["match_weight", "id_l", "id_r"], ascending=False)
    single = found.drop_duplicates("id_r").drop_duplicates("id_l")
    return [set(zip(each["id_l"], each["id_r"], strict=True)) for each in (found, single)]


def _words(record):
    return re.findall(r"\w+", record["name"].lower().replace("-", ""))


def _frame(records, others, counts):
    def prepared(record):
        words = _words(record)
        rare = sorted({word for word in words if counts[word] > 1}, key=lambda w: (counts[w], w))
        first, rarest, second_rarest = [*words, None][0], *[*rare, None, None][:2]
        cells = {name: record[name].lower()[:200] or None for name in ["name", *others]}
        keys = {"first_word": first, "rarest": rarest, "second_rarest": second_rarest}
        return {"id": record["id"], "words": sorted(set(words))} | cells | keys

    return pd.DataFrame(map(prepared, records)).astype(dict.fromkeys(others, "string"))
