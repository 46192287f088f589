import numpy as np
import pytest

from fewfit.data.schema import Column
from fewfit.data.statements.constraints import parse
from fewfit.messages import InputError

NAMES = ["a", "fly ash", "fly", "水泥（kg）", "w/c", "T", "t", "28", "x - y"]
INPUTS = [*map(Column, NAMES), Column("machine", ("A", "B"))]


def as_table(text):
    return [
        ({name: w for name, w in zip(NAMES, each.weights, strict=False) if w}, each.relation, each.limit)
        for each in parse(text, INPUTS)
    ]


@pytest.mark.parametrize(
    ("text", "weights", "relation", "limit"),
    [
        ("a + fly ash <= 100", {"a": 1, "fly ash": 1}, "<=", 100),
        ("FLY  ASH-fly>=1e2", {"fly ash": -1, "fly": 1}, "<=", -100),
        ("水泥(kg)＋２×a ≤ ５０", {"水泥（kg）": 1, "a": 2}, "<=", 50),
        ("w/c / 2 = .5", {"w/c": 0.5}, "=", 0.5),
        ("2T - t*3 == -4", {"T": 2, "t": -3}, "=", -4),
        ("0.5(a + 2) < fly", {"a": 0.5, "fly": -1}, "<", -1),
        ("'28' + “x - y” <= 28", {"28": 1, "x - y": 1}, "<=", 28),
    ],
)
def test_constraints_as_users_write_them(text, weights, relation, limit):
    assert as_table(text) == [(weights, relation, limit)]


def test_a_chain_gives_two_constraints():
    assert as_table("1 <= a <= 2") == [({"a": -1}, "<=", -1), ({"a": 1}, "<=", 2)]


def test_random_sums_are_read_back():
    rng = np.random.default_rng(0)
    for weights in rng.normal(size=(30, 7)).round(3):
        text = " ".join(f"{weight:+} * {name}" for weight, name in zip(weights, NAMES, strict=False))
        assert parse(text + " <= 1", INPUTS)[0].weights[:7].tolist() == weights.tolist()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a * fly <= 1", "not linear"),
        ("a / fly <= 1", "as a <= 0.5"),
        ("a / 0 <= 1", "not linear"),
        ("a + ash <= 1", "no column “ash”"),
        ("ab <= 1", "no column “ab”"),
        ("machine = 1", "category"),
        *((text, "Cannot read") for text in ["a <= 15%", "a <= 2,5", "a <= 1; fly <= 2"]),
        ("print(a) <= 1", "no column “print”"),
        *((text, "Cannot read") for text in ["", "a + 1", "a <=", "1 < 2", "a <= (1", "a 2 < 1"]),
        ("a(1) < 2", "no function"),
    ],
)
def test_bad_constraints_name_their_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text, INPUTS)
