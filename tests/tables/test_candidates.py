import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docclass.errors import InputError
from docclass.products.candidates import load_candidates, unread_cells
from docclass.products.prices import currency_in, to_number
from docclass.tables.dates import read_dates

SEEDED = settings(derandomize=True, deadline=None, max_examples=500, database=None)


@pytest.fixture
def load(tmp_path):
    def read(*texts, **options):
        paths = [tmp_path / f"{name}.csv" for name in "ab"[: len(texts)]]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, encoding="utf-8")
        return load_candidates(*paths, **options)

    return read


@pytest.mark.parametrize(
    ("cell", "amount"),
    [
        ("R$ 1.299,00", 1299), ("R$ 1.299", 1299), ("$1,299.50", 1299.5), ("1 299,5 €", 1299.5),
        ("CHF 1’299.50", 1299.5), ("49,90", 49.9), ("-5.5", -5.5), ("0,750", 0.75), ("12,-", 12),
        ("1.2499E+03", 1249.9), ("１２．５", 12.5), ("12x de R$ 10,90", None), ("10 - 20", None),
        ("1.2.3", None), ("n/a", None), ("nan", None), (True, None), (math.inf, None),
        (10**400, None),
    ],
    ids=lambda value: str(value)[:20],
)  # fmt: skip
def test_amounts(cell, amount):
    assert to_number(cell) == amount


@SEEDED
@given(
    st.integers(0, 10**11),
    st.sampled_from([",.", ".,", " ,", "'.", "\u00a0,"]),
    st.sampled_from(["{}", "R$ {}", "{} €", "USD {}", "${}"]),
)
def test_a_written_price_is_read_back(cents, marks, shape):
    digits = f"{cents // 100:,}".replace(",", marks[0]) + f"{marks[1]}{cents % 100:02}"
    assert to_number(shape.format(digits)) == cents / 100


@SEEDED
@given(st.text("0123456789.,' -−R$€eE+²٣½x\n", max_size=14) | st.text(max_size=50))
def test_any_text_gives_a_finite_amount_or_none(text):
    amount, code = to_number(text), currency_in(text)
    assert amount is None or math.isfinite(amount)
    assert code is None or len(code) == 3


def test_a_supplier_list(load):
    (offer,) = load("Código;Produto;Preço (R$);EAN;Uva\n01;Tinto;1.299;0123;Baga\nTotal;;1.299;;\n")
    assert (offer.url, offer.name, offer.price, offer.currency) == ("01", "Tinto", 1299, "BRL")
    assert (offer.source, offer.gtin, offer.info) == ("a", "0123", {"Uva": "Baga"})


@pytest.mark.parametrize("other", ["2.50", "0.512"])
def test_the_column_shows_its_decimal_mark(load, other):
    assert load(f"id,name,price\n1,a,1.299\n2,b,{other}\n")[0].price == 1.299


def test_a_price_that_cannot_be_read_is_named(load):
    offers = load("id,name,price\n1,a,about 12\n2,b,ask us\n")
    (message,) = unread_cells(offers, "price")
    assert message.endswith("row 2: 'about 12'")


def test_two_suppliers_may_use_one_id(load):
    offers = load("id,name\n1,Tinto\n", "id,name\n1,Branco\n")
    assert [offer.url for offer in offers] == ["a:1", "b:1"]


def test_the_catalogues_name_columns_name_the_offers(load):
    assert (
        load("id,Item,Tipo\n1,Vale,Tinto\n", name_columns=["item", "tipo"])[0].name == "Vale Tinto"
    )


def test_of_an_offer_listed_twice_the_later_counts(load):
    (offer,) = load("id,name,price,date\n1,a,9,02/11/2030\n1,a,5,25/03/2030\n")
    assert offer.price == 9


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("id,colour\n1,red\n", "no 'name' column. Columns found: id, colour"),
        ("name,price\na,1\n", "no 'id' or 'url' column"),
        ("id,name\n1,a\n1,b\n", "rows 2 and 3 are different offers"),
        ("id,name,price\n1,a,1\n,b,2\n", "row 3: 'b' has no id"),
        ("id,name\n1,\n", "'name' is empty in every row"),
    ],
)
def test_bad_candidates_are_refused(load, text, said):
    with pytest.raises(InputError, match=said):
        load(text)


@pytest.mark.parametrize(
    "cells",
    [
        ["2031-02-01"], ["2031/02/01"], ["1 Feb 2031"], ["47880"], ["01.02.2031"],
        ["01/02/2031", "25/02/2031"], ["2/1/2031", "2/25/2031"], ["2031-01-31T21:00-03:00"],
    ],
)  # fmt: skip
def test_dates(cells):
    assert read_dates(cells)[cells[0]] == "2031-02-01T00:00:00.000+00:00"


def test_an_unclear_date_is_not_guessed():
    assert read_dates(["01/02/2031", "soon!", "March"]) == {}
