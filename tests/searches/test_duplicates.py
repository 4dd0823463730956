"""Copies are marked; pages that are merely alike are not."""

import random
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docclass.documents.document import Document
from docclass.documents.duplicates import DuplicateIndex
from docclass.documents.location import Location


def words(count, seed):
    draw = random.Random(seed)
    return ["".join(draw.choices("abcdeilmnoprstuç", k=draw.randint(2, 11))) for _ in range(count)]


def prose(count, seed):
    ends = {n: ".\n\n" if n % 60 == 59 else ". " for n in range(14, count, 15)}
    return "".join(word + ends.get(n, " ") for n, word in enumerate(words(count, seed))).strip()


def document(url, text, title="News", **fields):
    return Document(Location(url), text, title, **fields)


def repeats(first, second, **fields):
    index = DuplicateIndex()
    assert index.add(document("first", first)) is None
    return index.add(document("second", second, **fields)) == "first"


ARTICLE = prose(600, "article")
EDITED = " ".join("edit" if n % 70 == 5 else word for n, word in enumerate(ARTICLE.split(" ")))
CHINESE = "".join(
    chr(random.Random(n).randrange(0x4E00, 0x6000)) + "。" * (n % 20 == 0) for n in range(900)
)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (ARTICLE, ARTICLE),
        (ARTICLE, ARTICLE.replace(" ", "\n")),
        (ARTICLE, EDITED),
        (ARTICLE, f"{ARTICLE}\n\n{prose(25, 'note')}"),
        (f"{prose(10, 'one banner')}\n\n{ARTICLE}", f"{prose(10, 'another')}\n\n{ARTICLE}"),
        (CHINESE, CHINESE[:400] + "不" + CHINESE[400:]),
    ],
    ids=["same", "rewrapped", "edited", "added to", "banner", "chinese"],
)
def test_a_copy_names_the_original(first, second):
    assert repeats(first, second)


def test_a_copy_under_another_title():
    assert repeats(ARTICLE, ARTICLE + " Printed today.", title="Print version")


MENUS = {
    "list": "\n\n".join(words(3000, "menu")),
    "one line": " ".join(words(3000, "menu")),
    "long footer": prose(1000, "terms of use"),
}


@pytest.mark.parametrize("menu", MENUS.values(), ids=MENUS)
@pytest.mark.parametrize("length", [30, 200, 3000])
def test_pages_that_share_only_a_menu_stay_apart(menu, length):
    assert not repeats(f"{menu}\n\n{prose(length, 1)}", f"{menu}\n\n{prose(length, 2)}")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Not found", "Not found"),
        ("", ""),
        (
            "the council meets on 3 May in the town hall",
            "the council meets on 9 May in the town hall",
        ),
        (MENUS["list"] + "\n\nRed wine", MENUS["list"] + "\n\nWhite wine"),
        (MENUS["one line"], f"{MENUS['one line']}\n\n{prose(40, 1)}"),
        (ARTICLE, ARTICLE[: len(ARTICLE) // 2]),
        (CHINESE, CHINESE[:20] + CHINESE[-20:19:-1] + CHINESE[-19:]),
    ],
    ids=["stub", "empty", "short", "menu and a line", "menu alone", "half", "chinese"],
)
def test_pages_that_are_merely_alike_stay_apart(first, second):
    assert not repeats(first, second)


def test_main_text_decides_when_there_is_one():
    assert repeats(ARTICLE, prose(900, "another site") + ARTICLE, main_text=ARTICLE)


def test_a_document_does_not_repeat_itself_and_copies_name_the_first():
    index = DuplicateIndex()
    assert [index.add(document(url, ARTICLE)) for url in "aabc"] == [None, None, "a", "a"]


def test_a_copy_is_found_among_many_pages_of_one_site_in_little_memory():
    index = DuplicateIndex()
    pages = [document(str(n), f"{MENUS['list']}\n\n{prose(40, n)}") for n in range(300)]
    tracemalloc.start()
    assert not any(map(index.add, pages))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 1200 * len(pages)
    assert index.add(document("copy", pages[250].text + " 10:41")) == "250"


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.text(min_size=1, max_size=4) | st.sampled_from([" ", "\n\n", "東京"]), max_size=40)
)
def test_a_copy_of_any_text_with_enough_words_is_found(parts):
    index, text = DuplicateIndex(), "".join(parts)
    assert index.add(document("a", text)) is None
    assert repeats(text + " a" * 9, text + " a" * 9)
