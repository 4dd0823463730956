"""Reading barcodes, codes, quantities and packs."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docclass.errors import InputError
from docclass.products.attributes import gtin, model_codes
from docclass.products.attributes.facts import read_facts
from docclass.products.attributes.vocabulary import Vocabulary
from docclass.products.matching.conflicts import conflicts

VOCABULARY = Vocabulary()
PIECES = [
    *"0123456789.,/-x \"'%+§½²٣",
    "ml",
    "kg",
    "oz",
    "in",
    "pack",
    "caixa",
    "for",
    "size ",
    "c/",
]
names = st.one_of(st.text(max_size=60), st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
quick = settings(derandomize=True, deadline=None, max_examples=400, database=None)


def facts(name):
    return read_facts(name, VOCABULARY)


def differences(one, other):
    return [conflict.attribute for conflict in conflicts(facts(one), facts(other), VOCABULARY)]


def with_check_digit(body):
    total = sum(int(digit) * (1 if at % 2 else 3) for at, digit in enumerate(reversed(body)))
    return f"{body}{-total % 10}"


@pytest.mark.parametrize(
    "written",
    [
        "0012345678905",
        "12345678905",
        "0 12345 67890 5",
        "12.345.678.905",
        12345678905.0,
        "'012345678905",
    ],
)
def test_a_barcode_is_the_same_however_it_is_padded(written):
    assert gtin(written) == "00012345678905"


@pytest.mark.parametrize(
    "written", ["7,89123E+12", "7891230000000", "12345678906", "0000000000000", "", None, "n/a"]
)
def test_what_is_not_a_barcode(written):
    assert gtin(written) is None


@quick
@given(st.from_regex(r"[1-9][0-9]{10}[1-9]", fullmatch=True), st.integers(0, 12), st.integers(1, 9))
def test_one_wrong_digit_spoils_a_barcode(body, place, step):
    code = with_check_digit(body)
    assert gtin(code) == f"0{code}"
    assert gtin(f"{code[:place]}{(int(code[place]) + step) % 10}{code[place + 1 :]}") is None


def test_model_codes_leave_out_measures_years_and_packs():
    name = "Sony DVP-FX820/W 8in 2019 player 12V 2-pack 3rd gen 1920x1080 NP-FH100"
    assert model_codes(name) == ["DVP-FX820/W", "NP-FH100"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("750ml", "0,75 L"), ("750 ml", "75cl"), ("1.500 ml", "1,5L"), ("1,500 L", "1500ml"),
        ("1kg", "1.000 g"), ("12 oz", "340g"), ("12 fl. oz", "355 ml"), ("12 oz", "355ml"),
        ("1 1/2 lb", "24 oz"), ("6 ft", "1.8m"), ('15.6"', "15,6 polegadas"), ("1TB", "1000 GB"),
        ("1TB", "1024GB"), ("110V", "127 V"), ("500mg", "0,5g"), ("2.4GHz", "2400 MHz"),
    ],
)  # fmt: skip
def test_one_quantity_in_two_units(one, other):
    (mine,), (theirs,) = facts(f"Item {one}").quantities, facts(f"Item {other}").quantities
    assert mine.equals(theirs)


@quick
@given(st.integers(10, 9999), st.sampled_from([("ml", "L"), ("g", "kg")]), st.sampled_from(".,"))
def test_metric_units_convert_and_a_tenth_more_conflicts(amount, units, mark):
    small = f"Item {amount}{units[0]}"
    assert not differences(small, f"Item {amount / 1000:g} {units[1]}".replace(".", mark))
    assert differences(small, f"Item {math.ceil(amount * 1.1)} {units[0]}")


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("Caixa com 6 Tinto", 6), ("Tinto cx c/ 12", 12), ("Tinto 6 garrafas", 6),
        ("Cola 12x350ml", 12), ("Cola 350ml x 12", 12), ("Soap (Pack of 3)", 3),
        ("Soap 3-pack", 3), ("Fan twin pack", 2), ("2x Soap", 2), ("Suco caixa 1L", None),
        ("Rug 3x5 ft", None), ("Galaxy A15 5G", None), ("Tinto caixa 2019", None),
    ],
)  # fmt: skip
def test_pack_counts(name, count):
    assert facts(name).pack == count


@quick
@given(names)
def test_any_text_is_read_and_agrees_with_itself(name):
    assert all(0 < quantity.value < math.inf for quantity in facts(name).quantities)
    assert all(word and " " not in word for word in facts(name).words)
    assert all(code in name for code in model_codes(name))
    assert gtin(name) is None or len(gtin(name)) == 14
    assert not differences(name, name)


@quick
@given(names, names)
def test_a_conflict_is_seen_from_both_sides(one, other):
    assert bool(differences(one, other)) == bool(differences(other, one))


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ("roast", "give a table"),
        ({"roast": "dark"}, "attributes.roast = 'dark': give a list"),
        ({"roast": ["dark"]}, "two or more"),
        ({"roast": ["dark", 3]}, "3 is not a word"),
        ({"roast": ["dark", []]}, "is not a word"),
        ({"roast": ["dark", "?"]}, "is not a word"),
        ({"roast": [["dark", "escura"], "Escura"]}, "'Escura' is in two values"),
    ],
)
def test_bad_attributes_are_refused_by_name(attributes, message):
    with pytest.raises(InputError, match=message):
        Vocabulary(attributes)
