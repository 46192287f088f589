import numpy as np
import pytest

from fewfit.messages import InputError
from fewfit.models.uncertainty.error_model import ErrorModel


def draw(rng, rows, noise=lambda Z: 1.0):
    """Inputs, targets, and predictions that know all but the noise."""
    Z = rng.uniform(-1, 1, (rows, 3))
    return Z, 5 * Z[:, 0] + noise(Z) * rng.normal(size=rows), 5 * Z[:, 0]


def coverage(interval, Z, y, prediction, level=0.9):
    lower, upper = interval.around(Z, prediction).interval(level)
    return np.mean((lower <= y) & (y <= upper))


def width(interval, Z, prediction):
    return np.diff(interval.around(Z, prediction).interval(), axis=0)[0]


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("noise", [lambda Z: 1.0, lambda Z: np.exp(2 * Z[:, 1])])
def test_coverage_is_the_level(noise, ordered):
    rng, levels, found = np.random.default_rng(0), [0.5, 0.9], []
    for _ in range(500):
        interval, new = ErrorModel.fit(*draw(rng, 40, noise), ordered), draw(rng, 100, noise)
        found.append([coverage(interval, *new, level) for level in levels])
    assert np.mean(found, axis=0) == pytest.approx(levels, abs=0.025)


@pytest.mark.parametrize("noisy_input", [0, 1])
def test_intervals_are_wider_where_errors_are_larger(noisy_input):
    rng = np.random.default_rng(0)
    interval = ErrorModel.fit(*draw(rng, 400, lambda Z: np.where(Z[:, noisy_input] > 0, 1, 0.1)))
    Z, _, prediction = draw(rng, 500)
    widths, side = width(interval, Z, prediction), Z[:, noisy_input]
    assert widths[side > 0.5].mean() > 1.5 * widths[side < -0.5].mean()


@pytest.mark.parametrize("noisy_input", [0, 1])
def test_steeply_growing_noise_gets_nearly_the_true_widths(noisy_input):
    rng, ratios = np.random.default_rng(0), []
    for _ in range(20):
        interval = ErrorModel.fit(*draw(rng, 200, lambda Z: np.exp(2 * Z[:, noisy_input])))
        Z, _, prediction = draw(rng, 200)
        true = 2 * 1.645 * np.exp(2 * Z[:, noisy_input])
        ratios.append(width(interval, Z, prediction).mean() / true.mean())
    assert np.mean(ratios) == pytest.approx(1, abs=0.15)


@pytest.mark.filterwarnings("error")
def test_intervals_widen_away_from_the_data_and_stay_finite():
    interval = ErrorModel.fit(*draw(np.random.default_rng(0), 100))
    near, far, absurd = width(interval, np.array([[0, 0, 0], [0, 4, 0], [0, 1e300, 0]]), np.zeros(3))
    assert 1.5 * near < far < absurd < np.inf


@pytest.mark.parametrize("sharing", ["alone", "repeat", "group", "period"])
def test_a_rows_own_error_does_not_change_its_spread(sharing):
    Z, y, prediction = draw(np.random.default_rng(0), 50)
    rows, groups = [49] if sharing == "alone" else [48, 49], None
    if sharing == "repeat":
        Z[48] = Z[49]
    if sharing == "group":
        groups = np.arange(50) // 2
    spreads = []
    for error in (1, 1e6):
        y[rows] = prediction[rows] + error
        spreads.append(ErrorModel.calibrated(Z, y, prediction, sharing == "period", groups)[1][rows])
    assert spreads[1] == pytest.approx(spreads[0])


def test_ordered_spreads_use_no_later_error():
    Z, y, prediction = draw(np.random.default_rng(0), 50)
    before = ErrorModel.calibrated(Z, y, prediction, True, None)[1]
    y[30:] += 1e4
    assert ErrorModel.calibrated(Z, y, prediction, True, None)[1][:40] == pytest.approx(before[:40])


def test_skewed_errors_give_each_side_its_share_of_the_misses():
    rng, misses = np.random.default_rng(0), []
    for _ in range(30):
        Z, errors = rng.uniform(-1, 1, (1300, 2)), rng.gamma(3, size=1300) - 2.67
        found = ErrorModel.fit(Z[:300], errors[:300], np.zeros(300)).around(Z[300:], np.zeros(1000))
        lower, upper = found.interval()
        assert found.chance_over(upper) == pytest.approx(0.05)
        assert found.chance_under(lower) == pytest.approx(0.05)
        misses.append([np.mean(errors[300:] < lower), np.mean(errors[300:] > upper)])
    assert np.mean(misses, axis=0) == pytest.approx([0.05, 0.05], abs=0.02)


def test_untested_rows_are_ignored():
    Z, y, prediction = draw(np.random.default_rng(0), 60)
    expected = ErrorModel.fit(Z[20:], y[20:], prediction[20:]).shape.scores
    prediction[:20] = np.nan
    assert ErrorModel.fit(Z, y, prediction).shape.scores == pytest.approx(expected)


def test_too_few_rows_are_named_and_still_give_bounds():
    Z, y, prediction = draw(np.random.default_rng(0), 6)
    interval = ErrorModel.fit(Z, y, prediction).shape
    assert interval.max_level == 6 / 7
    assert interval.shortfall(0.8) is None
    assert "needs 9 tested rows and this model has 6" in str(interval.shortfall(0.9))
    assert interval.multiplier(0.9) == interval.scores.max()


@pytest.mark.parametrize("level", [0, 1, 90, float("nan")])
def test_a_bad_level_is_refused(level):
    with pytest.raises(InputError, match="between 0 and 1"):
        ErrorModel.fit(*draw(np.random.default_rng(0), 20)).shape.multiplier(level)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [1, 30])
def test_a_perfect_model_of_a_constant_has_no_width(rows):
    ones = np.ones(rows)
    assert (width(ErrorModel.fit(np.ones((rows, 2)), ones, ones), np.ones((rows, 2)), ones) == 0).all()


def test_a_long_wide_table_gives_small_arrays():
    rng = np.random.default_rng(0)
    y = rng.normal(size=30_000)
    interval = ErrorModel.fit(rng.normal(size=(30_000, 30)), y, np.zeros(30_000))
    assert interval.difficulty.anchors.size + interval.shape.scores.size <= 20_000
    assert (
        0.87 < coverage(interval, rng.normal(size=(2000, 30)), rng.normal(size=2000), np.zeros(2000)) < 0.93
    )


@pytest.mark.parametrize("shared", [0.0, 1.0])
def test_coverage_is_the_level_on_new_groups_whether_or_not_a_group_errs_together(shared):
    rng, groups, found = np.random.default_rng(0), np.arange(72) // 6, []
    for _ in range(400):
        Z, y, prediction = draw(rng, 72, lambda Z: 1 - shared)
        y += shared * rng.normal(size=12)[groups]
        found.append(coverage(ErrorModel.fit(Z, y, prediction, groups=groups), *draw(rng, 100)))
    assert np.mean(found) == pytest.approx(0.9, abs=0.015)
