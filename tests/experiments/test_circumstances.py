"""What the next runs say of the things that they do not choose."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from designs import in_blocks, with_notes
from numpy.testing import assert_allclose

import fewfit

pytestmark = [pytest.mark.usefixtures("few_trees"), pytest.mark.filterwarnings("ignore::UserWarning")]


def fitted(table, **options):
    return fewfit.compare(table, "y", models="quadratic", **options).model


def proposed(model, **options):
    answer = fewfit.optimize(model, maximize=True, explore=3, **options)
    return answer.settings, " ".join(map(str, answer.notes))


@pytest.fixture(scope="module")
def blocked():
    return fitted(in_blocks())


def test_a_new_block_has_the_figures_of_a_run_in_no_known_block(blocked):
    runs, said = proposed(blocked, require="y >= 17")
    assert set(runs["Block"]) == {"4"}
    assert "new block" in said and "held" not in said
    expected = blocked.predict(runs[["a", "b"]], above=17)
    figures = ["prediction", "lower", "upper"]
    assert_allclose(runs[figures], expected[figures])
    assert runs["in_range"].all()
    # In the first block it would be certain, and in the last impossible.
    assert runs["chance_in_spec"].between(0.5, 0.95).all()


def test_a_fixed_block_is_kept(blocked):
    runs, said = proposed(blocked, fix={"Block": 3})
    assert set(runs["Block"]) == {"3"} and "new block" not in said
    assert_allclose(runs["prediction"], blocked.predict(runs[["Block", "a", "b"]])["prediction"])


def test_the_run_to_beat_may_be_in_any_block():
    table = in_blocks().assign(y=lambda runs: runs.eval("5 * a + 3 * b - 4 * Block"))
    table["y"] += np.random.default_rng(0).normal(0, 0.05, len(table))
    table = table.query("not (Block == 1 and a == 1 and b == 1)")
    runs, said = proposed(fitted(pd.concat([table, table[:2]]), block="Block"))
    assert runs["expected_improvement"].max() < 0.5  # the first block's best is 3 under the corner
    assert "outside the search" not in said


def test_candidates_go_into_the_new_block(blocked):
    listed = pd.DataFrame(product([1], [0.4, 0.6], [-0.5]), columns=["Block", "a", "b"])
    runs, _said = proposed(blocked, candidates=listed)
    assert set(runs["Block"]) == {"4"} and set(runs["a"]) <= {0.4, 0.6}


@pytest.mark.parametrize(
    ("labels", "following"),
    [
        (["101", "102", "103"], "104"),
        (["B07", "B08", "B09"], "B10"),
        (["第1天", "第2天", "第4天"], "第5天"),
        (["Ann", "Bob", "Cy"], None),
        (["Jan 31", "Feb 1", "Feb 2"], None),
    ],
)
def test_only_numbered_blocks_are_counted_on(labels, following):
    table = in_blocks().assign(Block=np.repeat(labels, 9))
    runs, said = proposed(fitted(table, block="Block"))
    assert set(runs["Block"]) == {following}
    assert ("left empty" in said) == (following is None)


@pytest.mark.parametrize(
    ("answer", "fix", "cell"),
    [
        ({}, {}, ""),
        ({"measured": "operator note"}, {}, ""),
        ({"measured": "operator note"}, {"Operator note": "ok"}, "ok"),
    ],
)
def test_an_input_that_is_only_assumed_is_left_empty(answer, fix, cell):
    runs, said = proposed(fitted(with_notes(), **answer), fix=fix)
    assert set(runs["operator note"].fillna("")) == {cell}
    assert ("fill in as you do each run: operator note." in said) == (not cell)
    assert "`ranges`" not in said  # a category takes none


def test_a_constant_setting_is_carried_on_but_no_date_or_remark():
    table = with_notes().assign(**{"operator note": "ok"})
    table.insert(0, "pressure", 5)
    table.insert(0, "date", "2025-01-06")
    runs, _said = proposed(fitted(table))
    assert set(runs["pressure"]) == {"5"} and runs[["date", "operator note"]].isna().all(axis=None)
    later = fitted(pd.concat([table, runs[list(table)].assign(y=15.0)]))
    assert later.schema.names == ["a", "b"]


@pytest.mark.parametrize("table", [in_blocks(), with_notes()], ids=["blocks", "notes"])
def test_such_runs_await_their_results(table, tmp_path):
    first, _said = proposed(fitted(table))
    fitted(pd.concat([table, first[list(table)]])).save(tmp_path / "m.fewfit")
    second, said = proposed(fewfit.load(tmp_path / "m.fewfit"))
    assert f"not proposed again: {len(first)}." in said
    assert first.merge(second, on=["a", "b"]).empty
