"""A user's own scikit-learn pipeline, made to answer as a trained classifier does."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from docclass.documents.classifiers.model import probabilities
from docclass.errors import InputError


class Estimator:
    def __init__(self, pipeline: Any) -> None:
        self._pipeline = pipeline
        try:
            predicted = pipeline.predict(["text"])
            self.multi_label = len(np.shape(predicted)) == 2
            classes = pipeline.classes_
            # Some multi-label estimators list each label's own yes and no.
            names = range(len(classes)) if np.ndim(classes[0]) else classes
            self.labels = tuple(map(str, names))
        except Exception as error:
            raise InputError(
                f"This {type(pipeline).__name__} cannot classify text ({error}). Give a file made "
                "by `docclass train`, or a fitted scikit-learn pipeline that starts from text."
            ) from error

    def confidences(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """A row for each text. They are only as well calibrated as the pipeline is."""
        pipeline = self._pipeline
        if hasattr(pipeline, "predict_proba"):
            found = pipeline.predict_proba(texts)
            if isinstance(found, list):
                found = [
                    each[:, classes == 1].sum(axis=1)
                    for each, classes in zip(found, pipeline.classes_, strict=True)
                ]
                return np.column_stack(found)
            return np.asarray(found, float)
        if hasattr(pipeline, "decision_function"):
            scores = np.asarray(pipeline.decision_function(texts), float)
            if scores.ndim == 1:
                scores = np.column_stack([np.zeros_like(scores), scores])
            return probabilities(scores, self.multi_label)
        predicted = np.asarray(pipeline.predict(texts))
        if not self.multi_label:
            predicted = predicted[:, None] == np.asarray(pipeline.classes_)
        return predicted.astype(float)

    @cached_property
    def fingerprint(self) -> str:
        hasher = sha256()
        for part in _state(self._pipeline, ()):
            hasher.update(part)
        return hasher.hexdigest()[:24]


def _state(value: Any, within: tuple[int, ...]) -> Iterator[bytes]:
    """What a pipeline has learnt. Unlike a pickle, it is the same in every process."""
    if value is None or isinstance(value, str | bytes | int | float | np.generic):
        yield repr(value).encode()
        return
    if id(value) in within:
        return
    within = (*within, id(value))
    yield getattr(value, "__qualname__", type(value).__qualname__).encode()
    parts: Any = ()
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OV":
            parts = value.ravel().tolist()
        else:
            yield value.tobytes()
    elif isinstance(value, Mapping):
        # A vectorizer notes the memory address of its stop words.
        parts = [(key, value[key]) for key in sorted(value, key=str) if key != "_stop_words_id"]
    elif isinstance(value, set | frozenset):
        parts = sorted(value, key=str)
    elif isinstance(value, list | tuple):
        parts = value
    elif not hasattr(value, "__qualname__"):
        parts = [value.__getstate__()]
    for part in parts:
        yield from _state(part, within)
