"""Snippets, and the passage digests by which memory tells news."""

import pytest

from docclass.documents.document import Document
from docclass.documents.location import Location
from docclass.documents.queries import KeywordSearch

HERE = Location("http://site.test/")
FILLER = " ".join(f"word{number}" for number in range(400))


def snippets(query, text, **fields):
    (answer,) = KeywordSearch(query).search(Document(HERE, text, **fields))
    return answer.snippets


def passages(text, **fields):
    return {snippet.passage for snippet in snippets("recall", text, **fields)}


def test_a_snippet_shows_the_original_with_its_page():
    (snippet,) = snippets("acao", "one\n\nUma  AÇÃO\nnova.", page_starts=(0, 5))
    assert (snippet.marked(), snippet.page) == ("Uma «AÇÃO» nova.", 2)


def test_every_passage_with_a_hit_has_a_snippet():
    assert len(passages("\n\n".join(f"recall {number}" for number in range(3000)))) == 3000


def test_one_changed_word_far_from_the_hit_changes_the_passage():
    assert passages(f"A recall. {FILLER} ends") != passages(f"A recall. {FILLER} begins")


def test_changes_elsewhere_leave_the_passage_alone():
    before = passages("10:41\n\nA recall of milk.\n\nSale!", title="At 10:41")
    assert before == passages("9:05\n\nNew\n\nA recall\nof  milk.", title="Now")
    assert before == passages("A recall of milk.")


def test_in_text_without_passages_the_sentences_around_the_hit_count():
    def log(clock, product):
        return f"{clock}. {FILLER}. {FILLER}. One. A recall. Of {product}. Two. {FILLER}."

    assert passages(log("10:41", "milk")) == passages(log("9:05 pm", "milk"))
    assert passages(log("10:41", "milk")) != passages(log("10:41", "tea"))


@pytest.mark.parametrize("width", range(0, 30, 3))
def test_a_document_cuts_snippets_between_words(width):
    text = "alpha beta\tgamma (recall) delta epsilon zeta"
    (snippet,) = Document(HERE, text).snippets("recall", width)
    assert set(snippet.text.split()) <= set(text.split())
    assert "(«recall»)" in snippet.marked()
    assert len(snippet.text) <= len("(recall)") + 2 * width


def test_a_document_counts_words_and_phrases():
    document = Document(HERE, "Pão e pao, pãozinho; war AND peace", title="pão")
    assert document.count("pão") == 2
    assert document.count("war AND peace") == 1
    assert len(document.snippets("pão", 5, limit=1)) == 1
    assert (document.count(""), document.count(";")) == (0, 1)
