"""Fitting a classifier, and calibrating it on examples that it was not fitted to."""

from collections.abc import Iterable

import numpy as np

from docclass.documents.classifiers.features import terms_of
from docclass.documents.classifiers.model import Classifier, indicators, label_sets


def train(texts: Iterable[str], labels: Iterable[str | Iterable[str]]) -> Classifier:
    """Learn from texts, each with one label or a list of any number."""
    from scipy.sparse import csr_matrix
    from sklearn.preprocessing import normalize
    from sklearn.svm import LinearSVC

    sets = label_sets(labels)
    names = tuple(sorted(set().union(*sets)))
    truth = indicators(sets, names)
    rows = [terms_of(text).weighted() for text in texts]
    terms, columns = np.unique(np.concatenate([row[0] for row in rows]), return_inverse=True)
    idf = 1 + np.log((1 + len(rows)) / (1 + np.bincount(columns)))
    values = np.concatenate([row[1] for row in rows]) * idf[columns]
    matrix = normalize(csr_matrix((values, columns, np.cumsum([0, *(len(r[0]) for r in rows)]))))
    fits = [LinearSVC(class_weight="balanced").fit(matrix, column) for column in truth.T]
    weights = np.column_stack([fit.coef_[0] for fit in fits]).astype(np.float16)
    bias = np.array([fit.intercept_[0] for fit in fits], np.float32)
    multi_label = any(len(each) != 1 for each in sets)
    return Classifier(names, multi_label, terms, idf.astype(np.float32), weights, bias)
