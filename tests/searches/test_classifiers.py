"""Training, the trained file, and classifiers as searches."""

import json
import pickle
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from docclass.documents.classifiers import Classifier, ClassifierSearch, model, train
from docclass.documents.document import Document
from docclass.documents.location import Location
from docclass.errors import InputError

FIXTURE = Path(__file__).parents[1] / "fixtures" / "topics-1.model"
WINE = "The harvest filled each Barrel in the cellar with a fine vintage."
SPORT = "The coach and the referee left the stadium after the goal."


def page(*passages, **fields):
    return Document(Location("http://site.test/"), "\n\n".join(passages), **fields)


@pytest.fixture(scope="module")
def topics(examples):
    return train(*examples(12))


def test_an_answer_has_a_label_a_confidence_and_the_passage_that_decided(topics):
    (answer,) = ClassifierSearch(topics).search(page("Home", "10:41", WINE, page_starts=(0, 13)))
    assert answer.label == "wine"
    assert 0.9 < answer.confidence <= 1
    (snippet,) = answer.snippets
    assert (snippet.text, snippet.page) == (WINE, 2)
    marked = {piece for piece, hit in snippet.pieces() if hit}
    assert marked and marked <= {"harvest", "Barrel", "cellar", "vintage"}


def test_the_deciding_passage_changes_only_with_its_own_words(topics):
    def passages(*texts):
        (answer,) = ClassifierSearch(topics).search(page(*texts))
        return [snippet.passage for snippet in answer.snippets]

    assert passages("10:41", WINE) == passages("People of the city", "9:05", WINE)
    assert passages(WINE) != passages(WINE.replace("fine", "poor"))


def test_a_text_that_speaks_for_every_label_still_shows_a_passage(topics):
    (answer,) = ClassifierSearch(topics).search(page("wine goal nurses clinic match grapes"))
    assert len(answer.snippets) == 1


@pytest.mark.parametrize(
    "text", [" ", "?!", "\n\n\n", "½ \ud800 ﬁ\xad", "wine " * 300_000], ids=len
)
def test_any_text_gets_an_answer(topics, text):
    assert len(ClassifierSearch(topics).search(page(text))) == 1


def test_labels_and_minimum_confidence_filter_answers(topics):
    assert ClassifierSearch(topics).matches(page("unknown words"))
    assert not ClassifierSearch(topics, min_confidence=0.8).matches(page("unknown words"))
    assert not ClassifierSearch(topics, labels=["sport"]).matches(page(WINE))
    assert not ClassifierSearch(topics).matches(page())
    with pytest.raises(InputError, match="Did you mean 'sport'"):
        ClassifierSearch(topics, labels=["sports"])
    with pytest.raises(InputError, match="0 to 1"):
        ClassifierSearch(topics, min_confidence=80)


def test_relevance_is_for_the_chosen_labels(topics):
    relevance = ClassifierSearch(topics, labels="wine").relevance
    assert 1 >= relevance(page(WINE)) > relevance(page("the city")) > relevance(page(SPORT)) >= 0
    assert relevance(page()) == 0


def test_several_labels_or_none(examples):
    texts, labels = examples(20)
    both = [f"{texts[n]} {texts[n + 1]}" for n in range(0, 30, 3)]
    neither = examples(4, signal=0)[0]
    sets = [[label] for label in labels] + [["wine", "sport"]] * 10 + [[]] * 12
    search = ClassifierSearch(train(texts + both + neither, sets))
    answers = search.search(page(WINE, SPORT))
    assert {each.label: each.snippets[0].text for each in answers} == {"wine": WINE, "sport": SPORT}
    assert search.search(page("people said more in the new report today")) == []


def test_one_example_a_class_is_enough_and_does_not_make_it_certain():
    classifier = train([WINE, SPORT], ["wine", "sport"])
    assert 0.5 < classifier.confidences("a barrel in the cellar")["wine"] < 0.95


def test_a_rare_class_is_learnt_and_its_held_out_score_is_honest(examples):
    texts, labels = examples(20)
    classifier = train([*texts, "rocket launch reaches orbit"], [*labels, "space"])
    assert ClassifierSearch(classifier).search(page("a rocket in orbit"))[0].label == "space"
    recalls = {score.label: score.recall for score in classifier.held_out.labels}
    assert recalls == {"health": 1, "space": 0, "sport": 1, "wine": 1}


def test_confidence_follows_how_noisy_the_labels_are(examples):
    def noisy(count, seed):
        draw, (texts, labels) = random.Random(seed), examples(count, seed)
        return texts, [draw.choice(labels) if draw.random() < 0.4 else each for each in labels]

    scores = train(*noisy(150, 1)).evaluate(*noisy(300, 2))
    assert 0.6 < scores.accuracy < 0.8
    assert scores.calibration_error < 0.1


def test_copies_do_not_flatter_held_out_scores():
    texts = [f"word{number}x {number}" for number in random.Random(0).sample(range(10**6), 60)]
    assert train(texts * 3, ["a", "b"] * 90).held_out.accuracy < 0.75


@pytest.mark.parametrize(
    ("texts", "labels", "fault"),
    [
        ([], [], "two classes"),
        (["a", "b"], ["x", "x"], "all are labelled 'x'"),
        (["a", "b"], ["x"], "2 texts, but labels for 1"),
        (["", "?"], ["x", "y"], "no words"),
        (["a"] * 501, range(501), "501 labels"),
    ],
)
def test_examples_that_cannot_teach_are_refused(texts, labels, fault):
    with pytest.raises(InputError, match=fault):
        train(texts, labels)


def test_a_saved_classifier_is_the_same_one(topics, examples, tmp_path):
    topics.save(tmp_path / "topics.model")
    search = ClassifierSearch(tmp_path / "topics.model")
    assert str(search) == "topics"
    assert Classifier.load(tmp_path / "topics.model").confidences(WINE) == topics.confidences(WINE)
    assert search.fingerprint == ClassifierSearch(train(*examples(12))).fingerprint
    assert search.fingerprint != ClassifierSearch(train(*examples(13))).fingerprint
    assert search.fingerprint != ClassifierSearch(topics, min_confidence=0.5).fingerprint
    assert pickle.loads(pickle.dumps(search)).matches(page(WINE))


def test_a_file_of_version_1_gives_the_answers_that_it_always_gave():
    classifier = Classifier.load(FIXTURE)
    found = classifier.confidences("Saúde: the CAMPEÃO of the vineyards, 2031. Harvesting a safra!")
    assert found == pytest.approx({"health": 0.18507, "sport": 0.15591, "wine": 0.65903}, abs=1e-4)
    assert ClassifierSearch(FIXTURE).fingerprint == "466a97b7002a7639a91c8968"


def test_using_a_file_imports_no_heavy_library():
    script = (
        "import sys; from docclass.documents.classifiers import Classifier;"
        "Classifier.load(sys.argv[1]).confidences('wine');"
        "print({'sklearn', 'scipy', 'scrapy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, FIXTURE]).strip() == b"set()"


def test_a_pickle_is_refused_unopened(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    (tmp_path / "old.model").write_bytes(pickle.dumps(Touch()))
    with pytest.raises(InputError, match="Pickles are never opened"):
        ClassifierSearch(tmp_path / "old.model")
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize(
    ("member", "content", "fault"),
    [
        ("classifier.json", json.dumps({"format": model.FORMAT, "version": 2}), "newer docclass"),
        ("classifier.json", "[]", "damaged"),
        ("weights", b"\0\0", "damaged"),
        ("bias", b"\xff" * 12, "damaged"),
        ("idf", bytes(200_000), "unpacks to more than"),
    ],
    ids=["newer", "header", "short", "not a number", "too large"],
)
def test_an_altered_file_is_refused(tmp_path, monkeypatch, member, content, fault):
    monkeypatch.setattr(model, "MAX_FILE_BYTES", 100_000)
    with zipfile.ZipFile(FIXTURE) as old, zipfile.ZipFile(tmp_path / "m", "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, content if name == member else old.read(name))
    with pytest.raises(InputError, match=fault):
        Classifier.load(tmp_path / "m")


def test_a_damaged_file_is_refused_or_unharmed(tmp_path):
    data, draw = FIXTURE.read_bytes(), random.Random(0)
    for _ in range(200):
        at = draw.randrange(len(data))
        (tmp_path / "m").write_bytes(data[:at] + draw.randbytes(1) + data[at + 1 :])
        try:
            assert (
                Classifier.load(tmp_path / "m").fingerprint == Classifier.load(FIXTURE).fingerprint
            )
        except InputError as error:
            assert str(tmp_path) in str(error)


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such classifier"):
        ClassifierSearch(tmp_path / "none")
    with pytest.raises(InputError, match="not a file made by"):
        ClassifierSearch(tmp_path)


@pytest.mark.parametrize("last", [LogisticRegression(), LinearSVC(), KNeighborsClassifier(3)])
@pytest.mark.parametrize("classes", [("wine", "sport"), ("wine", "sport", "health")])
def test_a_scikit_learn_pipeline_is_a_search(examples, last, classes):
    kept = [pair for pair in zip(*examples(12), strict=True) if pair[1] in classes]
    pipeline = make_pipeline(TfidfVectorizer(), last).fit(*map(list, zip(*kept, strict=True)))
    (answer,) = ClassifierSearch(pipeline, "mine").search(page("Home", WINE))
    assert (str(answer.search), answer.label) == ("mine", "wine")
    assert 0.4 < answer.confidence <= 1
    assert [snippet.text for snippet in answer.snippets] == [WINE]


@pytest.mark.parametrize(
    "last", [OneVsRestClassifier(LinearSVC()), RandomForestClassifier(20, random_state=0)]
)
def test_a_multi_label_pipeline_is_a_search(examples, last):
    texts, labels = examples(12)
    truth = [[label == "wine", label != "health"] for label in labels]
    pipeline = make_pipeline(TfidfVectorizer(), last).fit(texts, truth)
    assert {answer.label for answer in ClassifierSearch(pipeline).search(page(texts[0]))} == {
        "0",
        "1",
    }


def test_a_pipelines_fingerprint_follows_what_it_learnt(examples):
    def fingerprint(count):
        vectorizer = TfidfVectorizer(stop_words=["the"])
        kept.append(make_pipeline(vectorizer, LogisticRegression()).fit(*examples(count)))
        return ClassifierSearch(kept[-1]).fingerprint

    kept = []
    assert fingerprint(3) == fingerprint(3) != fingerprint(4)


def test_an_unfitted_pipeline_is_refused():
    with pytest.raises(InputError, match="cannot classify text"):
        ClassifierSearch(make_pipeline(TfidfVectorizer(), LinearSVC()))
