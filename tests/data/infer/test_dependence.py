"""Which rows share a fold, on simulated tables whose target has no relation to the inputs."""

import json
import shlex
from itertools import product

import numpy as np
import pandas as pd
import pytest
from prepared import make_dataset
from reports import without_report
from scipy.signal import lfilter

from fewfit import InputError, compare

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # notes that nobody collects

BATCH = np.repeat(np.arange(24), 5)


def table(X, y):
    return pd.DataFrame(X).round(3).add_prefix("x").assign(y=y)


def batches(rng, batch=BATCH, inputs=3):
    X = rng.uniform(0, 10, (batch.max() + 1, inputs))[batch] + rng.normal(0, 0.04, (len(batch), inputs))
    return table(X, rng.normal(size=batch.max() + 1)[batch] + rng.normal(0, 0.05, len(batch)))


def recipes(rng):
    X = np.c_[rng.uniform(0, 10, (24, 3))[BATCH], np.tile([3, 7, 14, 28, 90], 24)]
    return table(X, rng.normal(size=24)[BATCH] + rng.normal(0, 0.05, 120))


def log(rng):
    values = lfilter([1], [1, -0.95], rng.normal(size=(240, 5)), axis=0)
    return table(values[:, :4], values[:, 4])


def same_groups(found, expected):
    return np.array_equal(pd.factorize(found)[0], pd.factorize(expected)[0])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("make", [batches, recipes])
def test_groups_are_found_in_any_order_of_rows(make, seed):
    rng = np.random.default_rng(seed)
    order = rng.permutation(120) if seed else np.arange(120)
    data = make_dataset(make(rng).iloc[order])
    assert same_groups(data.groups, BATCH[order])
    assert not data.ordered


def test_near_repeats_are_found_beside_a_free_input_and_in_a_long_table():
    rng = np.random.default_rng(0)
    assert same_groups(make_dataset(batches(rng).assign(damp=rng.random(120)), target="y").groups, BATCH)
    many = np.repeat(np.arange(900), 4)
    assert same_groups(make_dataset(batches(rng, many, inputs=6)).groups, many)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Batch No", BATCH + 101),
        ("lot", [f"L{n}" for n in BATCH]),
        ("Colada", [f"C{n}" for n in BATCH]),
        ("k", BATCH),
    ],
)
def test_a_repeating_id_is_the_group_and_no_input(name, cells):
    frame = batches(np.random.default_rng(0))
    frame.insert(0, name, cells)
    data = make_dataset(frame)
    assert (data.group, data.schema.names) == ((name,), ["x0", "x1", "x2"])


def test_an_amount_in_a_recipe_is_no_id():
    frame = recipes(np.random.default_rng(0))
    data = make_dataset(frame.assign(x0=(100 * frame["x0"] + 300).round()))
    assert (data.group, data.schema.names) == (("x0", "x1", "x2"), ["x0", "x1", "x2", "x3"])


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_a_table_that_fills_its_grid_is_neither_grouped_nor_ordered(jitter):
    X = np.array(list(product(range(0, 50, 10), range(0, 40, 10), range(12))), float)
    X += np.random.default_rng(0).normal(0, jitter, X.shape)
    data = make_dataset(table(X, X @ [1, 0.3, 0.1]))
    assert (data.structure.grouping, data.ordered) == (None, False)


@pytest.mark.parametrize("by", ["x0", "y"])
def test_sorting_does_not_make_a_log(by):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 1)) + rng.normal(0, 0.2, (200, 3))
    assert not make_dataset(table(X, np.sin(X[:, 0]) + X[:, 1]).sort_values(by)).ordered


DAYS = pd.date_range("2023-11-01", periods=240)


@pytest.mark.parametrize(
    "times",
    [
        {},
        {"year": DAYS.year, "month": DAYS.month, "day": DAYS.day},
        {"年": DAYS.year, "月": DAYS.month, "日": DAYS.day},
        {"elapsed (s)": 30.5 * np.arange(240)},
        {"Date": DAYS[np.arange(240) // 24], "Hour": np.arange(240) % 24},
    ],
)
def test_a_log_is_ordered_and_its_time_is_no_input(times):
    frame = log(np.random.default_rng(0))
    data = make_dataset(pd.DataFrame(times, index=frame.index).join(frame))
    assert (data.ordered, data.structure.time) == (True, next(iter(times), None))
    assert data.schema.names == ["x0", "x1", "x2", "x3"]


def test_a_shuffled_log_is_put_back_in_order():
    frame = log(np.random.default_rng(0)).assign(when=DAYS)
    assert np.array_equal(make_dataset(frame.sample(frac=1, random_state=0)).y, frame["y"])


@pytest.mark.parametrize(
    ("make", "used"),
    [(batches, (False, "near-repeats")), (recipes, (False, ["x0", "x1", "x2"])), (log, (True, None))],
)
def test_no_skill_is_claimed_and_the_command_holds_no_guess(make, used, run, tmp_path, few_trees):
    make(np.random.default_rng(1)).to_csv("data.csv", index=False)
    assert run("fit", "data.csv", "--models", "ridge", "--out", "first")[0] == 0
    results = json.loads((tmp_path / "first/results.json").read_bytes())
    assert (results["data"]["ordered"], results["data"]["group"]) == used
    assert results["models"]["extra-trees"]["r2"] < 0.2
    assert results["verdict"]["grade"] == "unreliable"
    words = shlex.split(results["command"])
    assert not {"--inputs", "--ordered", "--group"} & set(words)
    with without_report():
        assert run(*words[1:], "--out", "again")[0] == 0
    assert (tmp_path / "first/predictions.csv").read_text() == (
        tmp_path / "again/predictions.csv"
    ).read_text()
    optimistic = compare("data.csv", models="ridge", independent=True).results["extra-trees"].scores.r2
    assert optimistic > results["models"]["extra-trees"]["r2"] + 0.3


def test_independent_rows_have_no_group():
    with pytest.raises(InputError, match="cannot go with"):
        make_dataset(batches(np.random.default_rng(0)), independent=True, group="x0")
