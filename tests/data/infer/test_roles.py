"""Which columns are inputs, on simulated tables of each kind."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import situations
from prepared import make_dataset
from situations import FACTORS

from fewfit.data.preparation import prepare
from fewfit.data.statements.stated import Stated

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # notes that nobody collects

CUBE = list(product([-1, 1], repeat=3))
DESIGNS = {
    "factorial": list(product([-1, 0, 1], repeat=3)),
    "a run lost": list(product([-1, 0, 1], repeat=3))[1:],
    "two levels": CUBE * 2,
    "box-behnken": [row for row in product([-1, 0, 1], repeat=3) if row.count(0) == 1] + [(0, 0, 0)] * 3,
    "composite": [*CUBE, *1.68 * np.eye(3), *-1.68 * np.eye(3), *[(0, 0, 0)] * 6],
    "L9": [(a - 1, b - 1, (a + b) % 3 - 1) for a, b in product(range(3), repeat=2)],
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def design(name="factorial"):
    return situations.designed(DESIGNS[name])


def free(rng, rows=40):
    return situations.free(rng, rows)


def inputs(frame, **options):
    return make_dataset(frame, **options).schema.names


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize("target", ["peel", "shear", "burst"])
def test_a_designs_other_results_are_no_inputs(rng, name, target):
    frame = design(name).sample(frac=1, random_state=0)
    frame[["peel", "shear", "burst"]] = rng.normal(50, 5, (len(frame), 3)).round(2)
    assert inputs(frame, target=target) == FACTORS
    other = "peel" if target != "peel" else "shear"
    assert inputs(frame, target=target, inputs=["heat", other]) == ["heat", other]


def test_results_follow_a_single_factor_and_free_inputs_do_not(rng):
    dose = np.repeat([1, 2, 4, 8], 5)
    frame = pd.DataFrame({"dose": dose, "size": dose + rng.normal(0, 0.3, 20), "heat": rng.random(20)})
    assert inputs(frame.assign(y=rng.random(20))) == ["dose", "heat"]


def test_labels_before_free_inputs_are_no_design(rng):
    frame = pd.DataFrame({"line": ["A", "B"] * 40, "shift": np.repeat([10, 20], 40)}).join(free(rng, 80))
    assert inputs(frame.assign(y=rng.random(80))) == ["line", "shift", *FACTORS]


@pytest.mark.parametrize("name", ["Runs", "S.No", "Std", "std.order", "Trials", "Ensayo", "序号"])
def test_a_counter_of_runs_is_no_input_whatever_its_name(rng, name):
    for frame in (design("box-behnken"), free(rng)):
        frame.insert(0, name, np.arange(len(frame)) + 1)
        assert inputs(frame.assign(y=frame["heat"] + rng.normal(size=len(frame)))) == FACTORS


@pytest.mark.parametrize("name", ["age", "days", "passes"])
def test_a_factor_may_run_from_1_to_28(rng, name):
    frame = pd.DataFrame({name: np.arange(1, 29), "heat": rng.uniform(20, 80, 28)})
    data = make_dataset(frame.assign(y=np.sqrt(frame[name]) + frame["heat"] / 40 + rng.normal(0, 0.1, 28)))
    assert (data.schema.names, data.ordered) == ([name, "heat"], False)


@pytest.mark.parametrize("name", ["Replicate", "n", "Mesure"])
def test_a_counter_of_repeats_is_no_input_and_a_factor_of_1_2_3_is(rng, name):
    frame = design().loc[np.repeat(range(27), 3)].assign(**{name: [1, 2, 3] * 27})
    y = np.repeat(rng.normal(size=27), 3) + rng.normal(0, 0.1, 81)
    data = make_dataset(frame.assign(y=y))
    assert (data.schema.names, data.splitter.n_blocks) == (FACTORS, 27)
    layers = frame.rename(columns={name: "layers"})
    assert inputs(layers.assign(y=y + 0.2 * layers["layers"])) == [*FACTORS, "layers"]


@pytest.mark.parametrize(
    ("made", "left"),
    [
        (lambda r: r.mean(axis=1).round(1), []),
        (lambda r: r.sum(axis=1), []),
        (lambda r: r["a"] + r["c"], ["b"]),
        (lambda r: r["c"] - r["a"], ["b"]),
        (lambda r: (1.8 * r["b"] + 32).round(1), ["a", "c"]),
        (lambda r: r.mean(axis=1).round(2).mask(r.index == 3, 99), []),
        (lambda r: r.mean(axis=1) + np.sin(r.index), ["a", "b", "c"]),
    ],
)
def test_columns_that_reproduce_the_target_are_left_out(rng, made, left):
    readings = pd.DataFrame(rng.normal(50, 5, (40, 3)).round(1), columns=list("abc"))
    assert inputs(free(rng).join(readings).assign(y=made(readings))) == FACTORS + left


def test_the_only_input_stays_even_if_it_reproduces_the_target(rng):
    assert inputs(free(rng)[["heat"]].assign(y=lambda frame: 2 * frame["heat"])) == ["heat"]


@pytest.mark.parametrize("name", ["warp_predicted", "Predicted", "warp (calc.)", "预测值", "FITS"])
def test_earlier_predictions_and_their_errors_are_neither_target_nor_input(rng, name):
    frame = free(rng).assign(warp=rng.normal(2, 0.3, 40))
    frame[name] = frame["warp"] + rng.normal(0, 0.1, 40)
    frame["Error %"] = 100 * (frame[name] / frame["warp"] - 1).abs()
    schema = make_dataset(frame).schema
    assert (schema.target, schema.names) == ("warp", FACTORS)


def test_fewfits_own_columns_count_only_together(rng):
    table = free(rng).assign(y=rng.random(40))
    proposed = free(rng, 6).assign(**{name: rng.random(6) for name in ("prediction", "lower", "upper")})
    pasted = pd.concat([table, proposed.assign(in_range=True, expected_improvement=rng.random(6))])
    schema = make_dataset(pasted).schema
    assert (schema.target, schema.names) == ("y", FACTORS)
    assert inputs(table.rename(columns={"heat": "lower", "feed": "upper"})) == ["lower", "upper", "dwell"]


@pytest.mark.parametrize("parts", [2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_a_mixtures_parts_are_not_taken_for_results_of_each_other(parts, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame((100 * rng.dirichlet([3] * parts, 40)).round(), columns=list("abc")[:parts])
    frame["heat"] = rng.uniform(0, 3, 40).round(2)
    frame["y"] = frame["a"] + 10 * frame["heat"] + rng.normal(0, 1, 40)
    assert prepare(frame, Stated()).doubts == []
    with_result = frame.assign(mass=frame["y"] + rng.normal(0, 3, 40))
    assert make_dataset(with_result, target="y").schema.names == list(frame)[:-1]
