from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import fewfit
from fewfit._utils.threads import serial_math
from fewfit.data import Structure
from fewfit.data.infer.design import find_mixture
from fewfit.models.uncertainty.region import Region


@pytest.fixture(autouse=True)
def one_thread():
    """As in a study. On matrices this small, BLAS threads only wait for each other."""
    with serial_math():
        yield


def with_categories(rng, rows):
    machine = np.eye(5)[rng.choice(5, rows, p=[0.4, 0.3, 0.15, 0.1, 0.05])]
    return np.c_[rng.normal(size=(rows, 3)), machine, np.full(rows, 7.0)]


def spectra(rng, rows):
    bands = np.random.default_rng(0).normal(size=(3, 60))
    return rng.normal(size=(rows, 3)) @ bands + 0.03 * rng.normal(size=(rows, 60))


@pytest.mark.parametrize(
    ("draw", "rows", "repeats"),
    [
        (lambda rng, n: rng.normal(size=(n, 1)), 40, 40),
        (lambda rng, n: rng.normal(size=(n, 8)), 40, 40),
        (lambda rng, n: rng.normal(size=(n, 400)), 40, 2),
        (lambda rng, n: rng.lognormal(size=(n, 400)), 40, 3),
        (lambda rng, n: rng.poisson(np.geomspace(0.02, 20, 400), (n, 400)) * 1.0, 40, 3),
        (lambda rng, n: rng.lognormal(size=(n, 5)), 100, 20),
        (lambda rng, n: 1e8 + rng.uniform(size=(n, 4)), 60, 20),
        (lambda rng, n: rng.integers(1, 5, (n, 6)) * 1.0, 40, 10),
        (lambda rng, n: rng.normal(size=(n, 3)), 5000, 1),
        (with_categories, 60, 20),
        (spectra, 60, 10),
    ],
)
def test_ordinary_unseen_rows_are_in_range(draw, rows, repeats):
    rng = np.random.default_rng(1)
    inside = []
    for _ in range(repeats):
        Z, new = draw(rng, rows), draw(rng, 300)
        varies = np.ptp(Z, axis=0) > 0  # a study leaves out the other columns
        inside.append(Region.fit(Z[:, varies]).contains(new[:, varies]))
    assert np.mean(inside) > 0.945


@pytest.mark.parametrize(
    ("shape", "new", "others"),
    [
        (lambda t: (t, t), (0.4, -0.4), 8),
        (lambda t: (t, t**2), (0, 0.7), 0),
        (lambda t: (np.cos(np.pi * t), np.sin(np.pi * t)), (0, 0), 0),
        (lambda t: (3 * np.sign(t) + t, t[::-1]), (0, 0), 0),
        (lambda t: (t, t[::-1]), (1.4, 0), 8),
    ],
    ids=["line", "curve", "ring", "hole", "beyond"],
)
def test_new_combinations_are_out_of_range(shape, new, others):
    rng = np.random.default_rng(0)
    pair = np.column_stack(shape(rng.uniform(-1, 1, 120))) + 0.02 * rng.normal(size=(120, 2))
    Z = np.c_[pair, rng.normal(size=(120, others))]
    region = Region.fit(Z)
    assert region.contains(Z).all()
    Z[:, :2] = new
    assert not region.contains(Z).any()


def test_a_mixture_must_keep_its_sum():
    rng = np.random.default_rng(0)
    region, new = Region.fit(100 * rng.dirichlet([5] * 5, 80)), 100 * rng.dirichlet([5] * 5, 100)
    assert region.contains(new).mean() > 0.9
    assert not region.contains(0.9 * new).any()


@pytest.mark.parametrize("levels", [(2, 2, 2, 2, 2), (3, 3, 3), (3, 20)])
def test_a_designed_grid_covers_the_settings_between_its_levels_and_no_more(levels):
    grid = np.array(list(product(*(np.linspace(10, 20, count) for count in levels))))
    region = Region.fit(np.repeat(grid, 2, axis=0))
    between = np.random.default_rng(0).uniform(10, 20, (200, len(levels)))
    assert region.contains(between).all()
    between[:, 0] = 20.5
    assert not region.contains(between).any()


@pytest.mark.parametrize("levels", [200 * 1.26 ** np.arange(21), [1, 2, 5, 10, 100]])
@pytest.mark.parametrize("repeats", [1, 3])
def test_settings_between_uneven_levels_are_in_range(levels, repeats):
    region = Region.fit(np.repeat(levels, repeats)[:, None] * 1.0)
    assert region.contains(np.linspace(levels[0], levels[-1], 50)[:, None]).all()
    assert not region.contains(np.array([[1.3 * levels[-1]]])).any()


@pytest.mark.parametrize("lean", [False, True])
def test_a_log_may_go_on_drifting_but_may_not_jump(lean):
    rng = np.random.default_rng(0)
    log = rng.normal(size=(500, 3)) + np.outer(np.arange(500), [0.05, 0, 0])
    region = Region.fit(log[:300], Structure(ordered=True), lean=lean)
    assert region.contains(log[300:]).mean() > 0.95
    assert not region.contains(log[300:] + np.array([0, 15, 0])).any()


def test_a_drifting_log_must_keep_the_relations_of_its_inputs():
    rng = np.random.default_rng(0)
    flow = rng.normal(size=500)
    log = np.c_[np.arange(500) / 20 + rng.normal(size=500), flow, flow + 0.05 * rng.normal(size=500)]
    region = Region.fit(log[:300], Structure(ordered=True))
    assert region.contains(log[300:]).mean() > 0.95
    assert not region.contains(log[300:] + np.array([0, 1, -1])).any()


def test_spectra_have_narrow_margins_though_they_are_wide():
    rng = np.random.default_rng(0)
    Z = spectra(rng, 30)
    region = Region.fit(Z)
    assert (region.ceiling < region.high + 0.3 * np.ptp(Z, axis=0)).all()


def test_a_foreign_peak_in_a_spectrum_is_out_of_range():
    rng, channels = np.random.default_rng(0), np.linspace(0, 1, 100)
    *own, foreign = np.exp(-(((channels - np.c_[[0.3, 0.45, 0.7, 0.33]]) / np.c_[[0.06] * 3 + [0.03]]) ** 2))
    Z = rng.random((230, 3)) @ own + rng.normal(0, 0.003, (230, 100))
    region = Region.fit(Z[:30])
    assert region.contains(Z[30:]).mean() > 0.95
    assert region.contains(Z[30:] + 0.15 * foreign).mean() < 0.05


def test_a_wide_tables_margin_follows_its_tails():
    rng = np.random.default_rng(0)
    tables, new = rng.random((10, 30, 300)), rng.random((100, 300))
    tables[0, 3, 7] = 15
    regions = list(map(Region.fit, tables))
    assert np.mean([each.contains(new) for each in regions]) > 0.95
    assert not np.any([each.contains(np.c_[np.full(100, 1.8), new[:, 1:]]) for each in regions])


def test_rows_that_are_alike_in_time_or_in_a_group_do_not_vouch_for_each_other():
    rng, groups = np.random.default_rng(0), np.arange(600) // 10
    later, new_groups = [], []
    for _ in range(8):
        slow = lfilter([1], [1, -0.97], rng.normal(size=(1100, 5)), axis=0)[100:]
        later.append(Region.fit(slow[:600], Structure(ordered=True)).contains(slow[600:]))
        lots = rng.normal(size=(60, 5))[groups] + 0.05 * rng.normal(size=(600, 5))
        new_groups.append(Region.fit(lots, groups=groups).contains(rng.normal(size=(200, 5))))
    assert np.mean(later) > 0.93
    assert np.mean(new_groups) > 0.93


def test_one_mistyped_row_does_not_widen_the_region():
    rng = np.random.default_rng(0)
    t = rng.uniform(size=60)
    Z = np.c_[t, t + 0.01 * rng.normal(size=60), rng.uniform(size=60)]
    Z[0, 2] = 1000
    assert Region.fit(Z).contains(np.array([[0.5, 0.5, 0.5], [0.2, 0.8, 0.5], [2, 2, 0.5]])).tolist() == [
        1,
        0,
        0,
    ]


def test_units_do_not_matter():
    rng = np.random.default_rng(0)
    Z, new = rng.normal(size=(60, 3)), 2 * rng.normal(size=(300, 3))
    scale, shift = np.array([1e-9, 1, 1e6]), np.array([0, 1e8, -5])
    inside = Region.fit(Z).contains(new)
    assert 0.2 < inside.mean() < 0.9
    assert (Region.fit(Z * scale + shift).contains(new * scale + shift) == inside).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [1, 2, 3, 7])
def test_tiny_tables_and_constant_columns(rows):
    Z = np.c_[np.arange(rows) * 1.5, np.full(rows, 0.1)]
    region = Region.fit(Z)
    assert region.contains(Z).all()
    assert not region.contains(np.array([[0, 0.11], [1e300, 0.1]])).any()
    assert region.contains(Z[:0]).shape == (0,)


@pytest.mark.parametrize("count", [2, 3])
def test_a_category_is_out_of_range_at_numbers_that_only_others_were_run_at(count):
    rng = np.random.default_rng(0)

    def runs(kind, band):
        flags = np.eye(count)[kind][:, int(count == 2) :]
        return np.c_[flags, 50 * band + rng.uniform(0, 40, len(kind))]

    kind, new = np.arange(60) % count, np.arange(300) % count
    structure = Structure(categories=(tuple(range(1 if count == 2 else count)),))
    region = Region.fit(runs(kind, kind), structure)
    assert region.contains(runs(new, new)).mean() > 0.9
    assert region.contains(runs(new, (new + 1) % count)).mean() < 0.05


def test_only_an_input_that_wanders_gets_a_logs_wide_margin():
    rng = np.random.default_rng(0)
    Z = np.c_[rng.uniform(size=300), rng.normal(size=300).cumsum()]
    region = Region.fit(Z, Structure(ordered=True))
    steady, wandering = (region.ceiling - region.high) / np.ptp(Z, axis=0)
    assert steady < 0.15 and wandering > 0.8


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("inputs", [27, 50])
def test_a_mixture_among_many_inputs_keeps_its_total(inputs, few_trees):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(0, 10, (130, inputs))).add_prefix("x")
    X[parts := ["x4", "x5", "x6", "x7"]] = (100 * rng.dirichlet([30, 30, 30, 0.4], 130)).round(3)
    X.loc[[X["x5"][:30].idxmin(), X["x5"][:30].idxmax()], "x5"] = np.nan
    model = fewfit.compare(X[:30], X["x4"][:30].rename("y") + rng.normal(size=30), models="ridge").model
    assert model.predict(X[30:])["in_range"].mean() > 0.8
    (total,) = model.predictor.region.limits
    assert not total.excess(X[30:].to_numpy(), None).any()
    assert not model.predict(X[30:].assign(**0.9 * X[parts]))["in_range"].any()
    best = fewfit.optimize(model, maximize=True).settings
    assert best[parts].sum(axis=1).tolist() == pytest.approx([100] * len(best))


@pytest.mark.parametrize("rows", [8, 30])
def test_many_unrelated_inputs_hold_no_mixture(rows):
    rng = np.random.default_rng(0)
    blanks = np.where(rng.random((rows, 500)) < 0.1, np.nan, 0)
    assert not any(find_mixture(low + rng.random((rows, 500))) for low in (0, 1, 100, blanks, 5 + blanks))
