"""Training a classifier, and running one as a Search."""

from docclass.documents.classifiers.model import Classifier
from docclass.documents.classifiers.search import ClassifierSearch
from docclass.documents.classifiers.training import train

__all__ = ["Classifier", "ClassifierSearch", "train"]
