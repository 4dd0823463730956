"""Accuracy, calibration and CPU time of `train`, beside two scikit-learn recipes.

python benchmarks/classifiers.py DATA [SET ...]

DATA/classify has a folder for each set, with train.jsonl.gz and test.jsonl.gz.
"""

import argparse
import gzip
import json
import time
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from docclass.documents.classifiers import ClassifierSearch, train
from docclass.documents.document import Document
from docclass.documents.location import Location


def read(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    return [row["text"] for row in rows], [row.get("labels") or [row["label"]] for row in rows]


def ours(texts, labels, test_texts):
    """For each test text, its labels and their confidences, as a crawl would report them."""
    search = ClassifierSearch(train(texts, labels))
    documents = (Document(Location("file:///test"), text) for text in test_texts)
    return [{each.label: each.confidence for each in search.search(one)} for one in documents]


def peer(model):
    def run(texts, labels, test_texts):
        vectorizer = TfidfVectorizer(sublinear_tf=True, strip_accents="unicode")
        if all(len(each) == 1 for each in labels):
            pipeline = make_pipeline(vectorizer, model).fit(texts, [each[0] for each in labels])
            if not hasattr(pipeline, "predict_proba"):
                return [{label: None} for label in pipeline.predict(test_texts)]
            rows = pipeline.predict_proba(test_texts)
            return [{pipeline.classes_[row.argmax()]: row.max()} for row in rows]
        binarizer = MultiLabelBinarizer()
        pipeline = make_pipeline(vectorizer, OneVsRestClassifier(model))
        pipeline.fit(texts, binarizer.fit_transform(labels))
        return list(map(dict.fromkeys, binarizer.inverse_transform(pipeline.predict(test_texts))))

    return run


def calibration_error(answers, truth):
    pairs = [
        (confidence, label in right)
        for given, right in zip(answers, truth, strict=True)
        for label, confidence in given.items()
    ]
    if pairs[0][0] is None:
        return "-"
    confidences, correct = np.array(pairs).T
    gaps = np.bincount(np.minimum(confidences * 10, 9).astype(int), confidences - correct)
    return f"{np.abs(gaps).sum() / len(pairs):.3f}"


RECIPES = {
    "docclass": ours,
    "TF-IDF, balanced linear SVM": peer(LinearSVC(class_weight="balanced", random_state=0)),
    "TF-IDF, logistic regression": peer(LogisticRegression(max_iter=300)),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*")
    arguments = parser.parse_args()
    print("| Set | Recipe | Accuracy | Micro F1 | Macro F1 | Calibration error | CPU s |")
    print("|---|---|---|---|---|---|---|")
    for path in sorted(arguments.data.glob("classify/*/train.jsonl.gz")):
        if arguments.sets and path.parent.name not in arguments.sets:
            continue
        texts, labels = read(path)
        test_texts, truth = read(path.with_name("test.jsonl.gz"))
        for name, recipe in RECIPES.items():
            began = time.process_time()
            answers = recipe(texts, labels, test_texts)
            seconds = time.process_time() - began
            binarizer = MultiLabelBinarizer().fit([*truth, *answers])
            pair = binarizer.transform(truth), binarizer.transform(answers)
            scores = [
                accuracy_score(*pair),
                *(f1_score(*pair, average=a) for a in ("micro", "macro")),
            ]
            shown = " | ".join(f"{100 * score:.1f}" for score in scores)
            error = calibration_error(answers, truth)
            print(
                f"| {path.parent.name} | {name} | {shown} | {error} | {seconds:.1f} |", flush=True
            )


if __name__ == "__main__":
    main()
