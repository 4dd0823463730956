import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docclass.errors import InputError
from docclass.products.enrich import match, merged_rows
from docclass.products.fusion import Merger
from docclass.products.options import EnrichOptions
from docclass.products.records import Decision, Match, ModelTuple, ScrapedProduct


def offer(source, price=None, score=0.95, verdict="matched", **fields):
    product = ScrapedProduct(f"https://{source}.example/", "x", price, source=source, **fields)
    return product, score, verdict


def merge(cells, *offers, **options):
    model = ModelTuple("1", "x", cells)
    matches = [Match(model, *each, "") for each in offers]
    return merged_rows([model], matches, Merger(**options))[0]


SHOPS = [
    offer("a", 30, score=0.99, seen_at="2031-01-01"),
    offer("b", 10, score=0.9, seen_at="2031-01-02"),
    offer("c", 20, score=0.9, seen_at="2031-01-03"),
    offer("d", 50, score=0.9, seen_at="2031-01-01"),
    offer("doubt", 1, verdict="review", seen_at="2031-02-01"),
]


@pytest.mark.parametrize(
    ("rule", "price", "sources"),
    [
        ("fill", 30, "a"), ("best", 30, "a"), ("lowest", 10, "b"), ("median", 25, "ca"),
        ("newest", 20, "c"), ("prefer", 50, "d"), ("keep", "", ""),
    ],
)  # fmt: skip
def test_rules_pick_a_value_and_say_from_where(rule, price, sources):
    row = merge({"Preço": ""}, *SHOPS, rules={"price": rule}, prefer=["d"] * (rule == "prefer"))
    assert row["Preço"] == price
    assert "".join(each["source"] for each in row["match_filled"].get("Preço", ())) == sources


@pytest.mark.parametrize("own", ["49,90", 0, False, "n/a"])
def test_own_values_are_overwritten_only_when_asked(own):
    assert merge({"price": own}, *SHOPS, rules={"price": "lowest"})["price"] == own
    assert merge({"price": own}, *SHOPS, rules={"price": "overwrite lowest"})["price"] == 10


def test_overwriting_never_empties_a_cell():
    row = merge({"brand": "Vale"}, offer("a", brand="N/A"), rules={"brand": "overwrite"})
    assert (row["brand"], row["match_filled"]) == ("Vale", {})


def test_a_doubtful_match_fills_nothing():
    row = merge({"price": ""}, SHOPS[-1])
    assert (row["price"], row["match_status"], row["match_price"]) == ("", "review", 1)
    assert row["offers"] == []


def test_a_rule_adds_its_column():
    row = merge({"price": 99}, *SHOPS, rules={"lowest price": "lowest"})
    assert (row["price"], row["lowest price"]) == (99, 10)


def test_lowest_passes_over_what_cannot_be_bought():
    offers = offer("a", 0), offer("b", 5, availability="OutOfStock"), offer("c", 9)
    assert merge({"price": ""}, *offers, rules={"price": "lowest"})["price"] == 9


@pytest.mark.parametrize(
    ("cells", "options", "filled"),
    [
        ({"price": "", "currency": "BRL"}, {}, [100, "BRL"]),
        ({"price": "", "currency": ""}, {"currency": "€"}, [20, "EUR"]),
        ({"Preço (R$)": ""}, {}, [100]),
        ({"price_usd": ""}, {}, [""]),
    ],
)
def test_currencies_are_never_mixed(cells, options, filled):
    offers = offer("a", 100, currency="BRL"), offer("b", 20, currency="EUR")
    row = merge(cells, *offers, rules={"price": "lowest"}, **options)
    assert [row[column] for column in cells] == filled


def test_one_column_gets_one_currency():
    models = [ModelTuple(str(n), "x", {"price": ""}) for n in range(3)]
    matches = [
        Match(model, *offer(model.id, 5, currency=code), "")
        for model, code in zip(models, ["BRL", "USD", "BRL"], strict=True)
    ]
    assert [row["price"] for row in merged_rows(models, matches, Merger())] == [5, "", 5]


def test_per_source_keeps_a_result_for_each():
    row = merge({"name": "x"}, *SHOPS, mode="per_source")
    assert [row[f"match_price_{source}"] for source in "abcd"] == [30, 10, 20, 50]
    assert row["match_status_doubt"] == "review"
    assert "match_price_a" in row.columns


@pytest.mark.parametrize(
    ("values", "winner"),
    [
        (["Baga", "Touriga Nacional", "touriga nacional", "Touriga Nacinal"], "Touriga Nacional"),
        (["Baga", "Baga", "Baga, Syrah", "Syrah e Baga"], "Baga, Syrah"),
        (["Baga"] * 5 + ["Baga best price"], "Baga"),
        (["Ana Reis (Author)", "Ana Reis", "Reis"], "Ana Reis"),
        (["Blend (red)", "Blend (white)", "Blend (white)"], "Blend (white)"),
        (["Organic", "Organic", "Not organic"], "Organic"),
        (["5 L", "5 L", "1,5 L"], "5 L"),
        (["Not available", "Not available", "Ros&eacute;"], "Rosé"),
    ],
)
def test_the_vote_sees_through_spelling_and_partial_values(values, winner):
    offers = [offer(f"s{n}", info={"Grape": value}) for n, value in enumerate(values)]
    assert merge({"grape": None}, *offers)["grape"] == winner


OFFERS = st.lists(
    st.tuples(
        st.sampled_from([None, 0, 5, 7.5]),
        st.sampled_from([0.6, 0.95, 0.96]),
        st.sampled_from(["matched", "review"]),
        st.sampled_from([None, "BRL", "EUR"]),
        st.sampled_from([None, "Vale", "vale alto", "Serra"]),
    ),
    max_size=6,
)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(OFFERS, st.sampled_from(["best", "lowest", "median", "newest", "vote"]), st.randoms())
def test_order_does_not_matter_and_every_change_is_traced(drawn, rule, random):
    offers = [
        offer(f"s{n}", *each[:3], currency=each[3], brand=each[4]) for n, each in enumerate(drawn)
    ]
    cells = {"name": "mine", "price": "", "brand": ""}
    row = merge(cells, *offers, rules={"price": rule})
    random.shuffle(offers)
    assert merge(cells, *offers, rules={"price": rule}) == row
    assert {column for column in cells if row[column] != cells[column]} == {*row["match_filled"]}
    accepted = {each["url"]: each["currency"] for each in row["offers"]}
    assert len({accepted[each["url"]] for each in row["match_filled"].get("price", ())}) <= 1


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"merge": "price:lowst"}, "Did you mean 'lowest'"),
        ({"merge": "price:lowest median"}, "says two things"),
        ({"merge": "lowest"}, "give each column its rule"),
        ({"merge": "price:prefer"}, "needs the key prefer"),
        ({"merge": "vintge:vote"}, "Did you mean 'vintage'"),
        ({"matcher": "vectorspace"}, "Did you mean 'vector_space'"),
    ],
)
def test_bad_keys_name_the_fix(keys, said):
    with pytest.raises(InputError, match=said):
        catalogue = [{"name": "x", "vintage": ""}]
        EnrichOptions.parse({"catalogue": catalogue, **keys}, "-a").load_catalogue()


def test_answers_win_over_a_matcher_that_ignores_them():
    class Stubborn:
        def match(self, models, products, decisions):
            return [Match(models[0], product, 0.9, "matched", "") for product in products]

    records = [{"id": name, "name": name} for name in "abc"]
    answers = [Decision("a", "a", False), Decision("b", "b", True)]
    result = match(records, records, matcher=Stubborn(), decisions=answers)
    assert [(pair.model.id, pair.product.url) for pair in result.pairs] == [("a", "c"), ("b", "b")]
